// Compares the two arms of a paired backtest.
import Big from "big.js";
import { sum } from "simple-statistics";
import type { IsoDate } from "../core/dates.ts";
import { computeBootstrapInterval, type Interval } from "../core/statistics.ts";
import { formatCount } from "../core/text.ts";
import type { Config } from "./config.ts";
import { countDisjointWindows, type DecisionDate } from "./grid.ts";
import type { ArmResult, PairedResult } from "./report.ts";
import { computeBlockLength, describeInterval, isVerdictDate, MIN_VERDICT_WINDOWS } from "./verdict.ts";

/** The fields of a grading result that the comparison reads. */
interface ComparisonInput {
  config: Config;
  grid: readonly DecisionDate[];
  differences: { cells: Float64Array; net: Float64Array };
  identicalArmsReason: string | undefined;
  costsUsd: readonly string[];
}

/** For one date, `total` is the sum of B's net return minus A's over the `count` cells that both arms graded. */
type DateGroup = { date: IsoDate; total: number; count: number };

type ArmComparison = { windowCount: number; difference: Interval | null };

function computeArmDifference(groups: readonly DateGroup[], config: Config): ArmComparison {
  const windowCount = countDisjointWindows(
    groups.map(({ date }) => date),
    config.horizon,
  );
  return {
    windowCount,
    difference: computeBootstrapInterval(groups, computeBlockLength(config, groups.length, windowCount), config.seed),
  };
}

/** Chooses the winner only from verdict dates. On other dates, an arm may benefit from memorized training data. */
function describeArmDifference(
  groups: readonly DateGroup[],
  overall: ArmComparison,
  config: Config,
  [valueA, valueB]: readonly string[],
): string {
  if (config.fundamentals === "current") return "No winner can be named, since both arms looked ahead.";
  const verdictGroups = groups.filter(({ date }) => config.arms.every((arm) => isVerdictDate(date, config, arm)));
  const usesAllDates = verdictGroups.length === groups.length;
  const { windowCount, difference } = usesAllDates ? overall : computeArmDifference(verdictGroups, config);
  const scopeClause = usesAllDates
    ? ""
    : ` on the ${formatCount(verdictGroups.length, "date")} after any cutoff and holdout`;
  if (windowCount < MIN_VERDICT_WINDOWS)
    return `Too few windows to tell${scopeClause} (${windowCount} of ${MIN_VERDICT_WINDOWS}).`;
  const winner = (difference?.low ?? 0) > 0 ? valueB : (difference?.high ?? 0) < 0 ? valueA : undefined;
  return winner === undefined ? `No clear difference${scopeClause}.` : `${winner} did better${scopeClause}.`;
}

export function buildPairedResult(
  { config, grid, differences, identicalArmsReason, costsUsd }: ComparisonInput,
  { dimension, values }: NonNullable<Config["paired"]>,
  armB: ArmResult,
): PairedResult {
  const groups = grid
    .map(({ date }, index) => ({
      date,
      total: differences.net[index] as number,
      count: differences.cells[index] as number,
    }))
    .filter((group) => group.count > 0);
  const overall = computeArmDifference(groups, config);
  const [valueA, valueB] = values;
  const text =
    identicalArmsReason === undefined
      ? `${describeArmDifference(groups, overall, config, values)} With ${dimension} ${valueB} in place of ${valueA}, a window changes by ${describeInterval(overall.difference)}.`
      : `The arms are identical. ${identicalArmsReason}`;
  return {
    dimension,
    values,
    identical: identicalArmsReason !== undefined,
    text,
    cells: sum(groups.map((group) => group.count)),
    difference: overall.difference,
    costDifferenceUsd: Big(costsUsd[1] ?? 0)
      .minus(costsUsd[0] ?? 0)
      .toFixed(),
    armB,
  };
}
