// Computes a company's fundamentals on a date: trailing figures, ratios, valuation, and recent quarters and years.
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import type { LookupResult } from "../market/market.ts";
import type { Series } from "../market/series.ts";
import type { FilingReference } from "./fact.ts";
import { FLOW_METRICS, listMetricIds, type FlowMetric, type FundamentalMetric } from "./metrics.ts";
import {
  findLatestFiling,
  findQuarter,
  findTrailingYear,
  isYearApart,
  sumValues,
  type SourcedValue,
} from "./periods.ts";
import type { BalanceSheet, ReportedFigures } from "./reported-figures.ts";
import {
  computeValuation,
  divideValues,
  findClose,
  findComparableClose,
  type Close,
  type Figure,
  type StatementFigures,
} from "./valuation.ts";
import type { FlowItem } from "./xbrl-tags.ts";

export type FlowFigures = Record<FlowMetric, Figure | null>;

export interface FiscalPeriod {
  periodEnd: IsoDate;
  figures: FlowFigures;
}

export interface Fundamentals {
  ticker: string;
  /** The date on which all of this was known. */
  date: IsoDate;
  source: ReportedFigures["source"];
  /** The currency of `figures`, which may differ from that of `close`. */
  currency: string;
  /** The end of the trailing twelve months, and the date of the balance sheet. */
  periodEnd: IsoDate;
  /** The latest filing that reports `periodEnd`. Null for Yahoo's figures. */
  filing: FilingReference | null;
  close: Close | null;
  /** A flow is for the trailing twelve months. A figure that is missing or meaningless is null. */
  figures: Record<FundamentalMetric, Figure | null>;
  /** Newest first. */
  quarters: FiscalPeriod[];
  years: FiscalPeriod[];
  /** Why every valuation metric is null. It is also among `notes`. */
  valuationProblem: string | null;
  notes: string[];
}

/** A fiscal year is the latest one until the next 10-K, which is due 15 months after its end, with an extension. */
export const MAX_PERIOD_AGE_DAYS = 480;
/** By this age, the next quarter's report is overdue. */
const MAX_QUARTER_AGE_DAYS = 200;
const QUARTER_COUNT = 5;
const YEAR_COUNT = 3;

function toFigure(value: SourcedValue | null | undefined, date: IsoDate, span?: Figure["span"]): Figure | null {
  return value ? { value: value.value, date, ...(span && { span }), filing: value.filing } : null;
}

function subtractValues(total: SourcedValue | undefined, part: SourcedValue | undefined): SourcedValue | undefined {
  return total && part && sumValues([total], [part]);
}

function computeFlows({ flows }: ReportedFigures, end: IsoDate, span: NonNullable<Figure["span"]>): FlowFigures {
  const findItem = (item: FlowItem): SourcedValue | undefined =>
    (span === "quarter" ? findQuarter : findTrailingYear)(flows[item] ?? [], end);
  const findMetric = (metric: FlowMetric): SourcedValue | undefined => {
    if (metric === "freeCashFlow") return subtractValues(findItem("operatingCashFlow"), findItem("capitalExpenditure"));
    if (metric !== "grossProfit") return findItem(metric);
    return findItem(metric) ?? subtractValues(findItem("revenue"), findItem("costOfRevenue"));
  };
  return Object.fromEntries(
    listMetricIds(FLOW_METRICS).map((metric) => [metric, toFigure(findMetric(metric), end, span)]),
  ) as FlowFigures;
}

/** Returns undefined without `required`. An absent `optional` item is one that the balance sheet does not have. */
function sumItems(
  required: SourcedValue | undefined,
  ...optional: (SourcedValue | undefined)[]
): SourcedValue | undefined {
  return required && sumValues([required, ...optional.filter((item) => item !== undefined)]);
}

/** Returns undefined if investments of `previousSheet` have no value in `sheet`, because their tag has changed. */
function computeCash(sheet: BalanceSheet, previousSheet: BalanceSheet): SourcedValue | undefined {
  const hasUnknownInvestments = !sheet.shortTermInvestments && Boolean(previousSheet.shortTermInvestments?.value);
  return (
    sheet.cashAndInvestments ?? (hasUnknownInvestments ? undefined : sumItems(sheet.cash, sheet.shortTermInvestments))
  );
}

/** Returns undefined if `sheet` has no long-term debt, which may be under a tag of the company's own. */
function computeDebt(sheet: BalanceSheet): SourcedValue | undefined {
  const { totalDebt, noncurrentDebt, longTermDebt, noncurrentNotes, currentDebt, currentLongTermDebt } = sheet;
  const borrowings = sheet.shortTermBorrowings ?? sheet.commercialPaper;
  const currentItems = currentDebt ? [currentDebt] : [currentLongTermDebt, borrowings];
  // A filer that reports `currentDebt` and no current portion uses `longTermDebt` for the noncurrent portion.
  const shortTermDebt = currentLongTermDebt ? borrowings : (currentDebt ?? borrowings);
  return (
    totalDebt ??
    sumItems(noncurrentDebt, ...currentItems) ??
    sumItems(longTermDebt, shortTermDebt) ??
    sumItems(noncurrentNotes, ...currentItems)
  );
}

function computeInvestedCapital(sheet: BalanceSheet): SourcedValue | undefined {
  const debt = computeDebt(sheet);
  return debt && sheet.equity && sumValues([debt, sheet.equity]);
}

/** Returns operating income after tax at the effective rate, or undefined if that rate is unknown or meaningless. */
function computeAfterTaxIncome({ flows, periodEnd }: ReportedFigures, income: Figure | null): SourcedValue | undefined {
  const pretaxIncome = findTrailingYear(flows.pretaxIncome ?? [], periodEnd);
  const incomeTax = findTrailingYear(flows.incomeTax ?? [], periodEnd);
  if (!income || !pretaxIncome || !incomeTax) return undefined;
  const taxRate = income.value > 0 ? Math.max(0, divideValues(incomeTax, pretaxIncome)?.value ?? 0) : 0;
  return taxRate < 1 ? { value: income.value * (1 - taxRate), filing: income.filing } : undefined;
}

function computeGrowth(current: Figure | null | undefined, previous: Figure | null | undefined): Figure | null {
  const ratio = divideValues(current, previous);
  if (!current || !previous || !ratio || !isYearApart(previous.date, current.date)) return null;
  return { ...current, value: ratio.value - 1, filing: ratio.filing };
}

function computeStatementFigures(
  reported: ReportedFigures,
  periodEnds: readonly IsoDate[],
  years: readonly FiscalPeriod[],
): StatementFigures {
  const { periodEnd, balanceSheets, shares } = reported;
  const previousEnd = periodEnds.find((end) => isYearApart(end, periodEnd));
  const flows = computeFlows(reported, periodEnd, "ttm");
  const previousFlows = previousEnd === undefined ? undefined : computeFlows(reported, previousEnd, "ttm");
  const sheet = balanceSheets[periodEnd] ?? {};
  const previousSheet = balanceSheets[previousEnd ?? ""] ?? {};
  const debt = computeDebt(sheet);

  // Yahoo has too few quarters for two trailing years, and so does a new filer. Growth is then that of the fiscal year.
  const computeMetricGrowth = (metric: FlowMetric): Figure | null =>
    flows[metric] && !previousFlows?.[metric]
      ? computeGrowth(years[0]?.figures[metric], years[1]?.figures[metric])
      : computeGrowth(flows[metric], previousFlows?.[metric]);
  const computeMargin = (metric: FlowMetric): Figure | null =>
    toFigure(divideValues(flows[metric], flows.revenue), periodEnd, "ttm");
  const computeReturn = (
    income: SourcedValue | null | undefined,
    getCapital: (balanceSheet: BalanceSheet) => SourcedValue | undefined,
  ): Figure | null => {
    const closing = getCapital(sheet);
    const opening = getCapital(previousSheet) ?? closing;
    if (!closing || !opening || closing.value <= 0 || opening.value <= 0) return null;
    const average = { value: (opening.value + closing.value) / 2, filing: closing.filing };
    return toFigure(divideValues(income, average), periodEnd, "ttm");
  };

  return {
    ...flows,
    cash: toFigure(computeCash(sheet, previousSheet), periodEnd),
    debt: toFigure(debt, periodEnd),
    equity: toFigure(sheet.equity, periodEnd),
    assets: toFigure(sheet.assets, periodEnd),
    sharesOutstanding: toFigure(shares, shares?.date ?? periodEnd),
    revenueGrowth: computeMetricGrowth("revenue"),
    netIncomeGrowth: computeMetricGrowth("netIncome"),
    epsGrowth: computeMetricGrowth("epsDiluted"),
    grossMargin: computeMargin("grossProfit"),
    operatingMargin: computeMargin("operatingIncome"),
    netMargin: computeMargin("netIncome"),
    freeCashFlowMargin: computeMargin("freeCashFlow"),
    returnOnEquity: computeReturn(flows.netIncome, ({ equity }) => equity),
    returnOnAssets: computeReturn(flows.netIncome, ({ assets }) => assets),
    returnOnInvestedCapital: computeReturn(
      computeAfterTaxIncome(reported, flows.operatingIncome),
      computeInvestedCapital,
    ),
    debtToEquity: toFigure(divideValues(debt, sheet.equity), periodEnd),
  };
}

function listFiscalPeriods(
  reported: ReportedFigures,
  periodEnds: readonly IsoDate[],
  span: "quarter" | "year",
): FiscalPeriod[] {
  return periodEnds
    .map((periodEnd) => ({ periodEnd, figures: computeFlows(reported, periodEnd, span) }))
    .filter(({ figures }) => figures.revenue ?? figures.netIncome);
}

/** `prices` must end by `date`. The result is missing if the latest period is older than `MAX_PERIOD_AGE_DAYS`. */
export function computeFundamentals(
  ticker: string,
  date: IsoDate,
  reported: ReportedFigures,
  prices: LookupResult<Series>,
): LookupResult<Fundamentals> {
  const { source, currency, periodEnd, flows, shares } = reported;
  const ageDays = countDaysBetween(periodEnd, date);
  if (ageDays > MAX_PERIOD_AGE_DAYS) return { missing: `its latest figures, to ${periodEnd}, are out of date` };
  const periods = [...(flows.revenue ?? []), ...(flows.netIncome ?? [])];
  const periodEnds = [...new Set(periods.map(({ end }) => end))].sort().reverse();
  const yearEnds = periodEnds.filter((end) => reported.fiscalYearEnds.includes(end)).slice(0, YEAR_COUNT);
  // A company with only annual reports may have stated some quarters years ago.
  const quarterEnds = periodEnds
    .slice(0, QUARTER_COUNT)
    .filter((end) => countDaysBetween(end, periodEnd) < QUARTER_COUNT * 92);
  const years = listFiscalPeriods(reported, yearEnds, "year");
  const figures = computeStatementFigures(reported, periodEnds, years);
  const comparableClose =
    prices.missing === undefined ? findComparableClose(prices.value, reported, figures.epsDiluted, date) : prices;
  const notes = [
    ageDays > MAX_QUARTER_AGE_DAYS && `The latest period ended ${ageDays} days before ${date}.`,
    shares?.isAverage && "The share count is the diluted average, because no total of all share classes is reported.",
    comparableClose.missing !== undefined && `There is no valuation: ${comparableClose.missing}.`,
  ];
  return {
    value: {
      ticker,
      date,
      source,
      currency,
      periodEnd,
      filing: findLatestFiling(periods.filter(({ end }) => end === periodEnd)) ?? null,
      close: (prices.value && findClose(prices.value, date).value) ?? null,
      figures: { ...figures, ...computeValuation(figures, comparableClose.value) },
      quarters: listFiscalPeriods(reported, quarterEnds, "quarter"),
      years,
      valuationProblem: comparableClose.missing ?? null,
      notes: notes.filter((note) => typeof note === "string"),
    },
  };
}

/** Returns the figures that are not null, each with its metric. */
export function listFigures(
  figures: Partial<Record<FundamentalMetric, Figure | null>>,
): (Figure & { metric: FundamentalMetric })[] {
  return (Object.entries(figures) as [FundamentalMetric, Figure | null][]).flatMap(([metric, figure]) =>
    figure ? { metric, ...figure } : [],
  );
}
