// The results of a finished backtest. Every table and chart of a pair has both arms.
import type { ReactNode } from "react";
import type { ArmResult, Report } from "../../domain/backtest/report.ts";
import { formatSignedPercent } from "../format.ts";
import Chart from "../kit/chart.tsx";
import { Card, Change, Notes } from "../kit/components.tsx";
import { Table, type Column } from "../kit/table.tsx";
import { Calls } from "./calls.tsx";
import { formatWholePercent, removeCliReferences } from "./labels.ts";
import { Comparison, Verdict } from "./verdict.tsx";

/** `letter` is empty unless the backtest is paired. */
type NamedArm = ArmResult & { letter: string; label: string };

const SEGMENT_LABELS: Record<string, string> = {
  all: "All",
  tune: "Before the holdout",
  test: "Holdout",
  "before-cutoff": "Before the cutoff",
  "after-cutoff": "After the cutoff",
};

function listArms(report: Report): NamedArm[] {
  const { paired } = report;
  if (!paired) return [{ ...report, letter: "", label: "Agent" }];
  return [
    { ...report, letter: "A", label: `Arm A (${paired.values[0]})` },
    { ...paired.armB, letter: "B", label: `Arm B (${paired.values[1]})` },
  ];
}

interface ArmTableProps<Row> {
  title: string;
  arms: NamedArm[];
  getRows: (arm: ArmResult) => Row[];
  columns: Column<Row>[];
  emptyMessage?: string;
}

function ArmTable<Row>({ title, arms, getRows, columns, emptyMessage }: ArmTableProps<Row>): ReactNode {
  const armColumn: Column<{ letter: string }> = ["Arm", ({ letter }) => letter];
  return (
    <Card title={title}>
      <Table<Row & { letter: string }>
        label={title}
        rows={arms.flatMap((arm) => getRows(arm).map((row) => ({ ...row, letter: arm.letter })))}
        emptyMessage={emptyMessage}
        columns={arms.length > 1 ? [armColumn, ...columns] : columns}
      />
    </Card>
  );
}

function Baselines({ arms, benchmark }: { arms: NamedArm[]; benchmark: string }): ReactNode {
  // Failed calls are left out of the curves, so the arms can cover different days.
  const { equity, baselines, letter } = arms.reduce((longest, arm) =>
    arm.equity.dates.length > longest.equity.dates.length ? arm : longest,
  );
  const dates = [...new Set(arms.flatMap((arm) => arm.equity.dates))].sort();
  const alignCurve = (curveDates: string[], values: number[]): (number | null)[] => {
    const valuesByDate = new Map(curveDates.map((date, index) => [date, values[index]]));
    return dates.map((date) => valuesByDate.get(date) ?? null);
  };
  const strategies = [
    ...arms.map((arm, index) => ({
      label: arm.label,
      color: index === 0 ? "series-0" : "series-4",
      values: alignCurve(arm.equity.dates, arm.equity.agent),
      ...arm.summary,
    })),
    {
      label: "Buy and hold",
      color: "series-2",
      values: alignCurve(equity.dates, equity.buyAndHold),
      ...baselines.buyAndHold,
    },
    {
      label: "Momentum rule",
      color: "series-1",
      values: alignCurve(equity.dates, equity.momentum),
      ...baselines.momentum,
    },
    {
      label: benchmark,
      color: "benchmark",
      values: alignCurve(equity.dates, equity.benchmark),
      ...baselines.benchmark,
    },
  ];
  const hasUnequalCells = new Set(arms.map(({ summary }) => summary.cells.graded)).size > 1;
  return (
    <Card title="Against the baselines">
      {dates.length > 1 && (
        <Chart
          label="Return by day"
          dates={dates}
          lines={strategies}
          format={(growth) => formatSignedPercent(growth - 1)}
        />
      )}
      <Table
        label="Strategies"
        rows={[...strategies, ...(baselines.allBuy ? [{ label: "All BUY", ...baselines.allBuy }] : [])]}
        emptyMessage=""
        columns={[
          ["Strategy", ({ label }) => label],
          [">Return", (row) => <Change by={row.cumulativeReturn} />],
          [">Sharpe", ({ sharpe }) => sharpe?.toFixed(2)],
          [">Drawdown", ({ maxDrawdown }) => formatWholePercent(maxDrawdown)],
        ]}
      />
      {hasUnequalCells && <small>The arms have different graded calls. The baselines use those of arm {letter}.</small>}
    </Card>
  );
}

export function Results({ report }: { report: Report }): ReactNode {
  const { id, config, paired, warnings } = report;
  const arms = listArms(report);
  return (
    <>
      {paired && <Comparison armA={report} paired={paired} />}
      <div className={paired ? "columns even arms" : "stack"}>
        {arms.map((arm) => (
          <Verdict key={arm.letter} title={paired ? arm.label : "Verdict"} arm={arm} benchmark={config.benchmark} />
        ))}
      </div>
      <Notes notes={warnings.map(removeCliReferences)} />
      <div className="columns">
        <div className="stack">
          <Baselines arms={arms} benchmark={config.benchmark} />
          <Calls id={id} tickers={config.tickers} isPaired={paired !== null} />
        </div>
        <div className="stack">
          <ArmTable
            title="By ticker"
            arms={arms}
            getRows={({ byTicker }) => byTicker}
            columns={[
              ["Ticker", ({ ticker }) => ticker],
              [">Return", (row) => <Change by={row.cumulativeReturn} />],
              [">Buy and hold", (row) => <Change by={row.buyAndHoldReturn} />],
              [">Hit rate", ({ hitRate }) => formatWholePercent(hitRate)],
            ]}
          />
          <ArmTable
            title="Calibration"
            arms={arms}
            getRows={({ calibration }) => calibration}
            emptyMessage="It took no position."
            columns={[
              ["Confidence", ({ from, to }) => `${formatWholePercent(from)} to ${formatWholePercent(to)}`],
              [">Positions", ({ positions }) => positions],
              [">Hit rate", ({ hitRate }) => formatWholePercent(hitRate)],
            ]}
          />
          {arms.some(({ segments }) => segments.length > 1) && (
            <ArmTable
              title="Segments"
              arms={arms}
              getRows={({ segments }) => segments}
              columns={[
                ["Dates", ({ name }) => SEGMENT_LABELS[name] ?? name],
                [">Windows", ({ windows }) => windows],
                [">Against holding", ({ vsHolding }) => <Change by={vsHolding?.mean} />],
              ]}
            />
          )}
        </div>
      </div>
    </>
  );
}
