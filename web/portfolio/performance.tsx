// A portfolio's chart and its comparison with the benchmark.
import type { ReactNode } from "react";
import type { Comparison } from "../../domain/portfolio/performance.ts";
import { useInbox, useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCost, formatMoney, formatPercent } from "../format.ts";
import type { Line } from "../kit/chart.tsx";
import { Change, EmptyState, QueryBoundary, Notes } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";
import { LazyChart, PRICE_TABLES, type Portfolio } from "./shared.tsx";

function describeReview(
  { review: { gain, excludedTickers }, lines, currency }: Comparison,
  hasPendingProposal: boolean,
): string {
  if (hasPendingProposal)
    return "The agent alone has already taken the proposal that waits for you. Decide it to see whether your review has helped.";
  if (lines.valid === 0) return "You have not reviewed a proposed trade yet.";
  const amount = formatMoney(gain.replace("-", ""), currency);
  const verdict =
    Number(gain) === 0
      ? "Your review has made no difference so far."
      : Number(gain) > 0
        ? `Your review has helped: you are ${amount} ahead of the agent alone.`
        : `Your review has not helped: you are ${amount} behind the agent alone.`;
  return excludedTickers.length === 0
    ? verdict
    : `${verdict} This leaves out ${excludedTickers.join(", ")}, which you traded by hand.`;
}

export function Performance({ id, startingAmount }: Portfolio): ReactNode {
  const query = useRead(["performance", id], () => api.portfolios[":id"].performance.$get(toIdParameter(id)), {
    watch: [{ table: "portfolios", id }, "proposals", "runs", ...PRICE_TABLES],
  });
  const hasPendingProposal = useInbox().query.data?.some(({ portfolioId }) => portfolioId === id) ?? false;
  return (
    <QueryBoundary query={query}>
      {(comparison) => {
        const { curve, currency, user, agent, benchmark, benchmarkTicker, tradeDays } = comparison;
        const { acceptanceRate, modelBillUsd, problems, isImported, from, startingValue } = comparison;
        const buildLine = (label: string, color: string, field: "user" | "agent" | "benchmark"): Line => ({
          label,
          color,
          values: curve.map((day) => (day[field] === null ? null : Number(day[field]))),
        });
        const buildMarks = (label: string, color: string, days: string[]): Line => {
          const tradeDates = new Set(days);
          return {
            label,
            color,
            marks: true,
            values: curve.map((day) => (tradeDates.has(day.date) ? Number(day.user) : null)),
          };
        };
        const lines = [
          buildLine("You", "series-0", "user"),
          { ...buildLine("The agent alone", "series-1", "agent"), dashed: true },
          buildLine(benchmarkTicker, "benchmark", "benchmark"),
          buildMarks("Buys", "up", tradeDays.buys),
          { ...buildMarks("Sells", "down", tradeDays.sells), hollow: true },
        ];
        const results = [
          { name: "You", ...user },
          { name: "The agent alone", ...agent },
          ...(benchmark ? [{ name: benchmarkTicker, ...benchmark }] : []),
        ];
        return (
          <>
            {curve.length < 2 ? (
              <EmptyState>The chart starts the day after the first proposal.</EmptyState>
            ) : (
              <LazyChart
                height={260}
                label="Value by day"
                dates={curve.map(({ date }) => date)}
                lines={lines}
                format={(value) => formatMoney(Math.round(value), currency).replace(/\.00$/, "")}
              />
            )}
            <p className="notice">{describeReview(comparison, hasPendingProposal)}</p>
            <Table
              label="You, the agent alone and the benchmark"
              rows={results}
              emptyMessage=""
              columns={[
                ["Result", ({ name }) => name],
                [">Value~", ({ value }) => formatMoney(value, currency)],
                [isImported ? ">Since import" : ">Return", ({ returnFraction }) => <Change by={returnFraction} />],
                [">After the bill", ({ returnAfterBill }) => <Change by={returnAfterBill} />],
                [">Sharpe~", ({ sharpe }) => sharpe?.toFixed(2)],
                [">Drawdown~", ({ maxDrawdown }) => `${(maxDrawdown * 100).toFixed(1)}%`],
                [">Beta~", ({ beta }) => beta?.toFixed(2)],
              ]}
            />
            {isImported && (
              <p className="muted">
                The return at the top is on the {formatMoney(startingAmount, currency)} first invested, before the
                import. This table starts at the import, from {formatMoney(startingValue, currency)} on {from}.
              </p>
            )}
            <p className="muted">
              {acceptanceRate !== null && `You accepted ${formatPercent(acceptanceRate)} of its valid lines. `}The agent
              alone takes every valid proposed line unedited, pending ones too. The model bill is{" "}
              {formatCost(modelBillUsd)}.
            </p>
            <Notes notes={problems} />
          </>
        );
      }}
    </QueryBoundary>
  );
}
