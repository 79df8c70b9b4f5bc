// The statistical test of whether an agent has an edge.
import { sum } from "simple-statistics";
import { z } from "zod";
import type { IsoDate } from "../core/dates.ts";
import { computeBootstrapInterval, computeDeflatedSharpe, intervalSchema, type Interval } from "../core/statistics.ts";
import { formatCount, formatPercent } from "../core/text.ts";
import { MOCK } from "../llm/label.ts";
import { isEarlierPolicy, type Arm, type Config } from "./config.ts";
import { countDisjointWindows } from "./grid.ts";
import { computeRatio } from "./aggregates.ts";

export const MIN_VERDICT_WINDOWS = 12;
const MIN_DEFLATED_SHARPE = 0.95;

/** The sums over one date's graded cells. */
export interface DateSums {
  date: IsoDate;
  cells: number;
  positions: number;
  hits: number;
  net: number;
  benchmark: number;
  held: number;
}

export const evidenceSchema = z.object({
  cells: z.number(),
  dates: z.number(),
  windows: z.number().meta({ description: "That do not overlap" }),
  positions: z.number(),
  positionWindows: z.number(),
  hitRate: z.number().nullable().meta({ description: "The share of positions with an alpha above 0" }),
  meanNetReturn: z.number().nullable(),
  vsBenchmark: intervalSchema
    .nullable()
    .meta({ description: "The mean alpha of all graded cells, with its 95% interval" }),
  vsHolding: intervalSchema.nullable(),
  deflatedSharpe: z
    .number()
    .nullable()
    .meta({ description: "A probability: the lower of those against the two baselines" }),
});
export type Evidence = z.infer<typeof evidenceSchema>;

export const verdictSchema = z.object({
  code: z.enum(["edge", "no-edge", "worse", "too-few", "contaminated"]),
  text: z.string(),
});
export type Verdict = z.infer<typeof verdictSchema>;

type BootstrapConfig = Pick<Config, "step" | "horizon" | "seed">;

/**
 * Returns a bootstrap block length of two windows, so that most of the correlation between overlapping windows is
 * within a block.
 */
export function computeBlockLength({ step, horizon }: BootstrapConfig, dateCount: number, windowCount: number): number {
  return 2 * Math.max(1, Math.min(Math.ceil(horizon / step), Math.ceil(dateCount / Math.max(1, windowCount))));
}

export function computeEvidence(rows: readonly DateSums[], config: BootstrapConfig, trials: number): Evidence {
  const sumRows = (column: Exclude<keyof DateSums, "date">): number => sum(rows.map((row) => row[column]));
  const countWindows = (selectedRows: readonly DateSums[]): number =>
    countDisjointWindows(
      selectedRows.map(({ date }) => date),
      config.horizon,
    );
  const windows = countWindows(rows);
  const [vsBenchmark, vsHolding] = (["benchmark", "held"] as const).map((baseline) => {
    const groups = rows.map((row) => ({ total: row.net - row[baseline], count: row.cells }));
    return {
      interval: computeBootstrapInterval(groups, computeBlockLength(config, rows.length, windows), config.seed),
      deflated: computeDeflatedSharpe(
        groups.map((group) => group.total / group.count),
        windows,
        trials,
      ),
    };
  });
  const deflatedSharpes = [vsBenchmark?.deflated, vsHolding?.deflated].filter((value) => typeof value === "number");
  return {
    cells: sumRows("cells"),
    dates: rows.length,
    windows,
    positions: sumRows("positions"),
    positionWindows: countWindows(rows.filter(({ positions }) => positions > 0)),
    hitRate: computeRatio(sumRows("hits"), sumRows("positions")),
    meanNetReturn: computeRatio(sumRows("net"), sumRows("cells")),
    vsBenchmark: vsBenchmark?.interval ?? null,
    vsHolding: vsHolding?.interval ?? null,
    deflatedSharpe: deflatedSharpes.length > 0 ? Math.min(...deflatedSharpes) : null,
  };
}

/** Whether `date` may be in the model's training data. A null `cutoff` is treated as later than every date. */
export function isBeforeTrainingCutoff({ model, cutoff }: Pick<Arm, "model" | "cutoff">, date: IsoDate): boolean {
  return model !== MOCK && (cutoff === null || date <= cutoff);
}

/** Whether the verdict uses `date`: it is on or after `holdout`, and after the training cutoff of `arm`. */
export function isVerdictDate(date: IsoDate, { holdout }: Pick<Config, "holdout">, arm: Arm): boolean {
  return date >= (holdout ?? "") && !isBeforeTrainingCutoff(arm, date);
}

/**
 * Returns the verdict that applies to `dates` regardless of the agent's answers, if there is one. It needs no model
 * call.
 */
export function findVerdictBlocker(
  dates: readonly IsoDate[],
  config: Pick<Config, "fundamentals" | "holdout" | "horizon">,
  arm: Arm,
): Verdict | undefined {
  if (config.fundamentals === "current") {
    return {
      code: "contaminated",
      text: "LOOK-AHEAD: the agent is shown today's fundamentals on past dates. No verdict is possible.",
    };
  }
  const testDates = dates.filter((date) => date >= (config.holdout ?? ""));
  const verdictDates = testDates.filter((date) => !isBeforeTrainingCutoff(arm, date));
  if (testDates.length > 0 && verdictDates.length === 0) {
    // `resultsHash` covers this text, so rewording it would fail the replay of stored manifests.
    const cutoffClause =
      arm.cutoff === null ? "is unknown (give it with --cutoff)" : `(${arm.cutoff}) is after every date`;
    return {
      code: "contaminated",
      text: `The training cutoff of ${arm.model} ${cutoffClause}, so it may remember what happened. No verdict is possible.`,
    };
  }
  const windowCount = countDisjointWindows(verdictDates, config.horizon);
  if (windowCount >= MIN_VERDICT_WINDOWS) return undefined;
  const scopeClause = [
    config.holdout && " in the test period",
    verdictDates.length < testDates.length && " after the model's training cutoff",
  ]
    .filter(Boolean)
    .join("");
  const text = `Too few to tell: ${formatCount(windowCount, "graded, non-overlapping window")}${scopeClause}, and a verdict takes ${MIN_VERDICT_WINDOWS}. Test a longer span, or a shorter horizon.`;
  return { code: "too-few", text };
}

export function describeInterval(interval: Interval | null): string {
  const formatSigned = (value: number): string => `${value > 0 ? "+" : ""}${formatPercent(value)}`;
  if (!interval) return "nothing graded";
  const { mean, low, high } = interval;
  return `${formatSigned(mean)} (${low === null || high === null ? "too few dates for an interval" : `95%: ${formatSigned(low)} to ${formatSigned(high)}`})`;
}

function listEdgeShortfalls(
  { vsBenchmark, vsHolding, positionWindows, deflatedSharpe: deflated }: Evidence,
  benchmark: string,
  trials: number,
): string[] {
  const isAboveZero = (interval: Interval | null): boolean => (interval?.low ?? 0) > 0;
  const describeShortfall = (interval: Interval | null, baseline: string): string | false =>
    !isAboveZero(interval) &&
    ((interval?.high ?? 0) < 0 ? `it did worse than ${baseline}` : `it is not clearly ahead of ${baseline}`);
  return [
    describeShortfall(vsBenchmark, benchmark),
    describeShortfall(vsHolding, "holding the same tickers"),
    positionWindows < MIN_VERDICT_WINDOWS &&
      `it took positions in only ${formatCount(positionWindows, "window")} of the ${MIN_VERDICT_WINDOWS} needed`,
    trials > 1 &&
      (deflated ?? 0) < MIN_DEFLATED_SHARPE &&
      `after ${trials} configurations tried, the deflated-Sharpe probability is ${(deflated ?? 0).toFixed(2)} of the ${MIN_DEFLATED_SHARPE} needed`,
  ].filter((reason) => reason !== false);
}

/**
 * Returns the interval of the excess return over buy-and-hold, which pays for one round trip in total instead of one
 * per window.
 */
function compareWithBuyAndHold(
  rows: readonly DateSums[],
  config: BootstrapConfig & Pick<Config, "costBps">,
  windowCount: number,
): Interval | null {
  const savedCost = (config.costBps / 10_000) * (1 - 1 / windowCount);
  const groups = rows.map(({ net, held, cells }) => ({ total: net - held - savedCost * cells, count: cells }));
  return computeBootstrapInterval(groups, computeBlockLength(config, rows.length, windowCount), config.seed);
}

/** Returns the first verdict that applies, in this order: contaminated, too-few, worse, edge, no-edge. */
export function computeVerdict(
  rows: readonly DateSums[],
  config: BootstrapConfig & Pick<Config, "fundamentals" | "holdout" | "benchmark" | "costBps" | "policyVersion">,
  arm: Arm,
  trials: number,
): { verdict: Verdict; evidence: Evidence } {
  const countedRows = rows.filter(({ date }) => isVerdictDate(date, config, arm));
  const evidence = computeEvidence(countedRows, config, trials);
  const blocker = findVerdictBlocker(
    rows.map(({ date }) => date),
    config,
    arm,
  );
  if (blocker) return { verdict: blocker, evidence };
  const { vsHolding, vsBenchmark, windows } = evidence;
  const vsBuyAndHold =
    isEarlierPolicy(config) || config.costBps === 0 ? undefined : compareWithBuyAndHold(countedRows, config, windows);
  const holdingTerms =
    vsBuyAndHold === undefined ? "" : ` with a round trip each, ${describeInterval(vsBuyAndHold)} against buy-and-hold`;
  const evidenceText = `Over ${windows} windows, it made ${describeInterval(vsHolding)} a window against holding the same tickers${holdingTerms}, and ${describeInterval(vsBenchmark)} against ${config.benchmark}.`;
  if ((vsHolding?.high ?? 0) < 0)
    return { verdict: { code: "worse", text: `Worse than holding the same tickers. ${evidenceText}` }, evidence };
  const reasons = listEdgeShortfalls(evidence, config.benchmark, trials);
  if (reasons.length === 0 && vsBuyAndHold !== undefined && (vsBuyAndHold?.low ?? 0) <= 0)
    reasons.push("it is not clearly ahead of buy-and-hold, which pays fewer fees");
  if (reasons.length > 0)
    return { verdict: { code: "no-edge", text: `No edge shown: ${reasons.join("; ")}. ${evidenceText}` }, evidence };
  return {
    verdict: {
      code: "edge",
      text: `An edge, on these dates: it beat both baselines by more than luck explains. ${evidenceText}`,
    },
    evidence,
  };
}
