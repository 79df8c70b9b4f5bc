// Reads the latest version of each reported figure from a company's filings, per share of one date.
import { addDays, type IsoDate } from "../core/dates.ts";
import { USD } from "../market/currency.ts";
import { computeSplitRatio, type Split } from "../market/series.ts";
import { getPeriodKey, listFiledReports, type FiledReport, type ReportedFact } from "./filed-reports.ts";
import type { FilerFacts } from "./filer-facts.ts";
import { isYearApart, sumValues, type PeriodValue, type SourcedValue } from "./periods.ts";
import { isShareSplit, listShareSplits } from "./share-splits.ts";
import {
  BALANCE_TAGS,
  COVER_TAGS,
  FLOW_TAGS,
  SHARE_TAGS,
  type BalanceItem,
  type FlowItem,
  type TagSum,
} from "./xbrl-tags.ts";

export interface DatedValue extends SourcedValue {
  date: IsoDate;
}

export type BalanceSheet = Partial<Record<BalanceItem, SourcedValue>>;

/** The figures of one company, from either source, before anything is derived from them. */
export interface ReportedFigures {
  source: "sec" | "yahoo";
  currency: string;
  /** The end of the latest period that has revenue or net income. */
  periodEnd: IsoDate;
  fiscalYearEnds: IsoDate[];
  flows: Partial<Record<FlowItem, PeriodValue[]>>;
  balanceSheets: Record<IsoDate, BalanceSheet>;
  shares: (DatedValue & { isAverage?: boolean }) | undefined;
  /** The market value in USD of the shares that insiders do not hold, from the cover of the latest 10-K. */
  publicFloat?: DatedValue | undefined;
}

/** Covers three fiscal years that end up to 16 months before the date. */
export const REPORTED_HISTORY_DAYS = 4 * 365;
/** If the diluted average exceeds a share count by a factor in this range, the count omits a share class. */
const OMITTED_CLASS_FACTOR = { min: 1.5, max: 100 };

export function findLatestPeriodEnd(flows: ReportedFigures["flows"]): IsoDate | undefined {
  return [...(flows.revenue ?? []), ...(flows.netIncome ?? [])]
    .map(({ end }) => end)
    .sort()
    .at(-1);
}

/** Returns the most frequent currency among the statements of the latest report that has any. */
function findReportingCurrency(reports: readonly FiledReport[]): string | undefined {
  for (const { factsByTag } of reports.toReversed()) {
    const amounts = [...factsByTag]
      .flatMap(([tag, facts]) => (tag === COVER_TAGS.publicFloat ? [] : facts))
      .filter(({ unit }) => !unit.endsWith("shares"));
    const [mostFrequent] = [...Map.groupBy(amounts, ({ unit }) => unit)].sort((a, b) => b[1].length - a[1].length);
    if (mostFrequent) return mostFrequent[0];
  }
  return undefined;
}

function readTagSum({ factsByTag }: FiledReport, tagSum: TagSum, unit: string): PeriodValue[] {
  const [firstFacts = [], ...otherLists] = [tagSum]
    .flat()
    .map((tag) => (factsByTag.get(tag) ?? []).filter((fact) => fact.unit === unit));
  return firstFacts.flatMap((fact) => {
    const { start, end } = fact;
    const others = otherLists.flatMap(
      (facts) => facts.find((other) => other.start === start && other.end === end) ?? [],
    );
    return start !== null && others.length === otherLists.length ? { ...sumValues([fact, ...others]), start, end } : [];
  });
}

/**
 * Each report contributes only the first of `tagSums` that it uses for its latest period, so that a related tag in its
 * notes overrides nothing. A later report replaces the periods that it restates.
 */
function readFlow(reports: readonly FiledReport[], tagSums: readonly TagSum[], unit: string): PeriodValue[] {
  const latestByPeriod = new Map<string, PeriodValue>();
  for (const report of reports) {
    let selected: PeriodValue[] = [];
    let selectedEnd = "";
    for (const tagSum of tagSums) {
      const periods = readTagSum(report, tagSum, unit);
      const lastEnd = periods.reduce((latest, { end }) => (end > latest ? end : latest), "");
      if (lastEnd <= selectedEnd) continue;
      selected = periods;
      selectedEnd = lastEnd;
    }
    for (const period of selected) latestByPeriod.set(getPeriodKey(period), period);
  }
  return [...latestByPeriod.values()];
}

function listTagFacts(reports: readonly FiledReport[], tag: string, unit: string): ReportedFact[] {
  return reports.flatMap(({ factsByTag }) => factsByTag.get(tag) ?? []).filter((fact) => fact.unit === unit);
}

function readBalanceSheets(reports: readonly FiledReport[], currency: string): Record<IsoDate, BalanceSheet> {
  const balanceSheets: Record<IsoDate, BalanceSheet> = {};
  for (const item of Object.keys(BALANCE_TAGS) as BalanceItem[]) {
    for (const tag of BALANCE_TAGS[item].toReversed()) {
      for (const { start, end, value, filing } of listTagFacts(reports, tag, currency))
        if (start === null) (balanceSheets[end] ??= {})[item] = { value, filing };
    }
  }
  return balanceSheets;
}

/** Returns the count on the latest cover page, or else on the balance sheet, or else the diluted average. */
function readShareCount(
  reports: readonly FiledReport[],
  periodEnd: IsoDate,
  getSplitRatio: (since: IsoDate) => number,
): ReportedFigures["shares"] {
  const listCurrentFacts = (tag: string): ReportedFact[] =>
    listTagFacts(reports, tag, "shares")
      .filter(({ end, value }) => end >= periodEnd && value > 0)
      .sort(
        (first, second) => first.end.localeCompare(second.end) || (first.start ?? "").localeCompare(second.start ?? ""),
      );
  const toCount = ({ value, end, filing }: ReportedFact, since = filing.filedOn): DatedValue => ({
    value: Math.round(value * getSplitRatio(since)),
    date: end,
    filing,
  });
  const coverFacts = listCurrentFacts(COVER_TAGS.shares);
  const cover = coverFacts.at(-1);
  // A cover page may have one fact for each share class.
  const classCounts = coverFacts.filter(({ end, filing }) => end === cover?.end && filing === cover.filing);
  const outstanding = listCurrentFacts(SHARE_TAGS.outstanding).at(-1);
  const averageFact = listCurrentFacts(SHARE_TAGS.dilutedAverage).at(-1);
  const average = averageFact && { ...toCount(averageFact), isAverage: true };
  const isComplete = ({ value }: DatedValue): boolean => {
    const factor = (average?.value ?? 0) / value;
    return factor < OMITTED_CLASS_FACTOR.min || factor > OMITTED_CLASS_FACTOR.max;
  };
  // Statements are restated for a split before their filing date, but a cover page's count is as of its own date.
  const counts = [
    cover && toCount({ ...cover, value: sumValues(classCounts).value }, cover.end),
    outstanding && toCount(outstanding),
  ];
  return counts.find((count) => count && isComplete(count)) ?? average;
}

/** `filers` must have only filings known on `date`. Returns undefined if none has recent revenue or net income. */
export function readReportedFigures(
  filers: readonly FilerFacts[],
  priceSplits: readonly Split[],
  date: IsoDate,
): ReportedFigures | undefined {
  const reports = listFiledReports(filers, addDays(date, -REPORTED_HISTORY_DAYS));
  const currency = findReportingCurrency(reports);
  if (currency === undefined) return undefined;
  const flows: ReportedFigures["flows"] = {};
  for (const item of Object.keys(FLOW_TAGS) as FlowItem[])
    flows[item] = readFlow(reports, FLOW_TAGS[item], item === "epsDiluted" ? `${currency}/shares` : currency);
  const periodEnd = findLatestPeriodEnd(flows);
  if (periodEnd === undefined) return undefined;
  const splits = listShareSplits(reports, priceSplits);
  const getSplitRatio = (since: IsoDate): number => computeSplitRatio(splits, since, date);
  for (const period of flows.epsDiluted ?? []) period.value /= getSplitRatio(period.filing?.filedOn ?? date);
  const fiscalYears = [...(flows.revenue ?? []), ...(flows.netIncome ?? [])].filter(
    ({ start, end, filing }) => filing?.form.startsWith("10-K") && isYearApart(start, end),
  );
  const publicFloat = listTagFacts(reports, COVER_TAGS.publicFloat, USD).at(-1);
  return {
    source: "sec",
    currency,
    periodEnd,
    fiscalYearEnds: [...new Set(fiscalYears.map(({ end }) => end))],
    flows,
    balanceSheets: readBalanceSheets(reports, currency),
    shares: readShareCount(reports, periodEnd, getSplitRatio),
    publicFloat: publicFloat && { value: publicFloat.value, date: publicFloat.end },
  };
}

/** Adjusts `figures`, which are per share of `since`, for the splits through `date`. */
export function adjustReportedFigures(
  figures: ReportedFigures,
  priceSplits: readonly Split[],
  since: IsoDate,
  date: IsoDate,
): ReportedFigures {
  const ratio = computeSplitRatio(priceSplits.filter(isShareSplit), since, date);
  const { flows, shares } = figures;
  return {
    ...figures,
    flows: { ...flows, epsDiluted: flows.epsDiluted?.map((period) => ({ ...period, value: period.value / ratio })) },
    shares: shares && { ...shares, value: Math.round(shares.value * ratio) },
  };
}
