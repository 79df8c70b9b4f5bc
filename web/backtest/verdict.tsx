// The cards that state an arm's verdict, and the difference between the arms of a pair.
import type { ReactNode } from "react";
import type { ArmResult, PairedResult } from "../../domain/backtest/report.ts";
import type { Interval } from "../../domain/core/statistics.ts";
import { formatCost, formatQuantity, formatPercent } from "../format.ts";
import { Badge, Card, Change, Facts } from "../kit/components.tsx";
import { IntervalBar } from "../kit/drawings.tsx";
import { describePair, formatWholePercent, removeCliReferences } from "./labels.ts";

/** Draws the intervals on a shared axis. */
function Intervals({ items }: { items: [label: string, interval: Interval | null][] }): ReactNode {
  const intervals = items.flatMap(([label, interval]) => (interval ? [{ label, interval }] : []));
  const maxMagnitude = Math.max(
    1e-4,
    ...intervals.flatMap(({ interval }) => Object.values(interval).map((value) => Math.abs(value ?? 0))),
  );
  return intervals.map(({ label, interval }) => (
    <div className="estimate" key={label}>
      <span>
        {label}
        <small>
          {formatPercent(interval.mean)} a window
          {interval.low !== null && ` (95%: ${formatPercent(interval.low)} to ${formatPercent(interval.high ?? 0)})`}
        </small>
      </span>
      <IntervalBar interval={interval} maxMagnitude={maxMagnitude} />
    </div>
  ));
}

export function Verdict({
  title,
  arm: { verdict, summary },
  benchmark,
}: {
  title: string;
  arm: ArmResult;
  benchmark: string;
}): ReactNode {
  const { vsHolding, vsBenchmark, windows, hitRate, deflatedSharpe } = verdict.evidence;
  const ungraded = Object.entries(summary.cells).filter(([status, cellCount]) => status !== "graded" && cellCount > 0);
  return (
    <Card title={title} aside={<Badge word={verdict.code} />}>
      <p className="lead">{removeCliReferences(verdict.text)}</p>
      <Intervals
        items={[
          ["Against holding", vsHolding],
          [`Against ${benchmark}`, vsBenchmark],
        ]}
      />
      <Facts
        facts={[
          ["Windows", windows],
          [
            "Graded calls",
            formatQuantity(summary.cells.graded),
            ungraded.map(([status, cellCount]) => `${cellCount} ${status}`).join(", "),
          ],
          ["Hit rate", formatWholePercent(hitRate)],
          ["Set-ups tried", verdict.trials],
          ["Deflated Sharpe", formatWholePercent(deflatedSharpe)],
          ["Cost", formatCost(summary.costUsd)],
        ]}
      />
    </Card>
  );
}

export function Comparison({ armA, paired }: { armA: ArmResult; paired: PairedResult }): ReactNode {
  const returnA = armA.summary.cumulativeReturn;
  const returnB = paired.armB.summary.cumulativeReturn;
  const differencePoints = 100 * (returnB - returnA);
  return (
    <Card title={describePair(paired)}>
      <p className="lead">{paired.text}</p>
      <Facts
        large
        facts={[
          ["Return of A", <Change key="A" by={returnA} />, paired.values[0]],
          ["Return of B", <Change key="B" by={returnB} />, paired.values[1]],
          [
            "B less A",
            <Change key="difference" by={differencePoints}>
              {differencePoints.toLocaleString("en-US", {
                signDisplay: "exceptZero",
                minimumFractionDigits: 1,
                maximumFractionDigits: 1,
              })}
            </Change>,
            "percentage points",
          ],
        ]}
      />
      <Intervals items={[["B less A, in one window", paired.difference]]} />
      <Facts
        facts={[
          ["Paired calls", formatQuantity(paired.cells)],
          ["Cost of B less A", formatCost(paired.costDifferenceUsd)],
        ]}
      />
    </Card>
  );
}
