// The `portfolio performance` command.
import Big from "big.js";
import { formatUsd } from "../../domain/core/money.ts";
import { formatCount, formatPercent, formatSignedPercent } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { Comparison, Result } from "../../domain/portfolio/performance.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { formatAmount, formatGrouped, joinParagraphs, renderTable, wrapText, type Output } from "../output.ts";

/** With fewer daily closes than this (about three months), the output warns about the sample size. */
const MIN_SAMPLE_DAYS = 60;

function buildResultRow(label: string, result: Result | null): (string | null | undefined)[] {
  if (!result) return [label, ...Array<null>(7).fill(null)];
  const { value, returnFraction, returnAfterBill, annualGrowth, sharpe, maxDrawdown, beta } = result;
  const returns = [returnFraction, returnAfterBill, annualGrowth].map((fraction) =>
    fraction === null ? null : formatSignedPercent(fraction),
  );
  return [label, formatGrouped(value), ...returns, sharpe?.toFixed(2), formatPercent(maxDrawdown), beta?.toFixed(2)];
}

function renderComparison(comparison: Comparison): string {
  const {
    portfolioId,
    model,
    currency,
    from,
    to,
    startingValue,
    user,
    agent,
    benchmark,
    lines,
    acceptanceRate,
    curve,
  } = comparison;
  const valueDifference = Big(user.value).minus(agent.value);
  const verdict = valueDifference.eq(0)
    ? "You are level with the agent alone."
    : `You are ${formatAmount(valueDifference.abs().toFixed(2), currency)} ${valueDifference.gt(0) ? "ahead of" : "behind"} the agent alone.`;
  const acceptanceText =
    acceptanceRate === null
      ? "No proposal has been decided yet."
      : `You accepted ${lines.accepted} of ${formatCount(lines.valid, "valid line")} (${formatPercent(acceptanceRate)}).`;
  const sampleSizeWarning =
    curve.length < MIN_SAMPLE_DAYS
      ? ` With ${formatCount(curve.length, "day")} of values, any difference may be luck.`
      : "";
  return joinParagraphs(
    `${portfolioId}, on ${formatModelLabel(model)}: ${from} to ${to}, from ${formatAmount(startingValue, currency)}`,
    renderTable(
      ["", ">Value", ">Return", ">After the bill", ">A year", ">Sharpe", ">Drawdown", ">Beta"],
      [
        buildResultRow("You", user),
        buildResultRow("The agent alone", agent),
        buildResultRow(comparison.benchmarkTicker, benchmark),
      ],
    ),
    wrapText(
      `${verdict} ${acceptanceText} Fees are paid in every row, and the model bill is ${formatUsd(comparison.modelBillUsd)}.${sampleSizeWarning}`,
    ),
    comparison.problems.map((problem) => wrapText(problem, "Note: ")).join("\n"),
  );
}

export async function showPerformance(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios[":id"].performance.$get(toIdParameter(id)));
  return { data, text: () => renderComparison(data) };
}
