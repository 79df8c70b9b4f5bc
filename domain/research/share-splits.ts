// Determines the splits that apply to a company's per-share figures and share counts.
import { addDays } from "../core/dates.ts";
import { computeSplitRatio, type Split } from "../market/series.ts";
import { getPeriodKey, type FiledReport, type ReportedFact } from "./filed-reports.ts";
import { FLOW_TAGS, SHARE_TAGS } from "./xbrl-tags.ts";

/** A restated share count that changes by a smaller factor is not treated as a split. */
const MIN_INFERRED_RATIO = 1.2;
/** EPS is rounded to cents, so its restatement matches a split's ratio only within this factor. */
const EPS_TOLERANCE = 1.15;

/** Price sources also record a spin-off as a split, with a ratio such as 1.054. It changes no share count. */
export function isShareSplit({ ratio }: Split): boolean {
  return ratio < 1 || [100, 3, 8].some((factor) => Math.abs(ratio * factor - Math.round(ratio * factor)) < 0.001);
}

function isWithinFactor(ratio: number, factor: number): boolean {
  return ratio < factor && ratio > 1 / factor;
}

/** Removes the error of rounded share counts, as in 10.0016. */
function roundSplitRatio(ratio: number): number {
  return ratio < 1 ? 1 / roundSplitRatio(1 / ratio) : Number(ratio.toPrecision(3));
}

/** A period's diluted share count and EPS, as one report stated them. */
type PerShareFact = ReportedFact & { eps: number };

function listPerShareFacts({ factsByTag }: FiledReport): PerShareFact[] {
  const epsFacts = FLOW_TAGS.epsDiluted.flatMap((tag) => factsByTag.get(tag) ?? []);
  return (factsByTag.get(SHARE_TAGS.dilutedAverage) ?? []).flatMap((shares) => {
    const eps = epsFacts.find(({ start, end }) => start === shares.start && end === shares.end)?.value;
    return eps && shares.value > 0 ? { ...shares, eps } : [];
  });
}

/**
 * Returns the share splits of `priceSplits`, plus each split that they lack and that a report shows by restating a
 * period's share count and EPS in inverse proportion. A price file may have no splits, or start after one.
 */
export function listShareSplits(reports: readonly FiledReport[], priceSplits: readonly Split[]): Split[] {
  const splits = priceSplits.filter(isShareSplit);
  const computeUnexplainedRatio = (earlier: ReportedFact, later: ReportedFact): number =>
    later.value / earlier.value / computeSplitRatio(splits, earlier.filing.filedOn, later.filing.filedOn);
  const latestByPeriod = new Map<string, PerShareFact>();
  // One fact of each report since the last one that repeated a period. A split may precede any of these reports.
  let uncomparedFacts: PerShareFact[] = [];
  for (const report of reports) {
    const facts = listPerShareFacts(report);
    const restated = facts.findLast((fact) => latestByPeriod.has(getPeriodKey(fact)));
    const original = restated && latestByPeriod.get(getPeriodKey(restated));
    for (const fact of facts) latestByPeriod.set(getPeriodKey(fact), fact);
    if (!restated || !original) {
      uncomparedFacts.push(...facts.slice(-1));
      continue;
    }
    const ratio = computeUnexplainedRatio(original, restated);
    const isEpsRestated = isWithinFactor(
      (restated.eps * restated.value) / (original.eps * original.value),
      EPS_TOLERANCE,
    );
    if (isEpsRestated && !isWithinFactor(ratio, MIN_INFERRED_RATIO)) {
      const isAfterSplit = (fact: PerShareFact): boolean =>
        fact.filing.filedOn > original.filing.filedOn &&
        Math.log(computeUnexplainedRatio(original, fact)) / Math.log(ratio) > 0.5;
      const { filedOn } = (uncomparedFacts.find(isAfterSplit) ?? restated).filing;
      const previous = reports.findLast(({ filing }) => filing.filedOn < filedOn);
      if (previous) splits.push({ date: addDays(previous.filing.filedOn, 1), ratio: roundSplitRatio(ratio) });
    }
    uncomparedFacts = [];
  }
  return splits;
}
