// Fetches a company's statements from Yahoo's fundamentalsTimeSeries. They have no filing dates, so they are live only.
import { z } from "zod";
import { addDays, toUtcDate, type IsoDate } from "../../domain/core/dates.ts";
import { dateSchema } from "../../domain/core/schema.ts";
import {
  findLatestPeriodEnd,
  REPORTED_HISTORY_DAYS,
  type ReportedFigures,
} from "../../domain/research/reported-figures.ts";
import type { BalanceItem, FlowItem } from "../../domain/research/xbrl-tags.ts";
import { isUnknownSymbol, type CallYahoo } from "./client.ts";
import { optionalNumberSchema } from "./wire.ts";

/** `connectYahoo` replaces this host like any other. */
const ENDPOINT = "https://query1.finance.yahoo.com/ws/fundamentals-timeseries/v1/finance/timeseries";

/** Yahoo reports a payment as a negative amount, so its sign is -1. */
const FLOW_KEYS: Record<FlowItem, [key: string, sign: 1 | -1]> = {
  revenue: ["TotalRevenue", 1],
  costOfRevenue: ["CostOfRevenue", 1],
  grossProfit: ["GrossProfit", 1],
  operatingIncome: ["OperatingIncome", 1],
  pretaxIncome: ["PretaxIncome", 1],
  incomeTax: ["TaxProvision", 1],
  netIncome: ["NetIncome", 1],
  epsDiluted: ["DilutedEPS", 1],
  operatingCashFlow: ["OperatingCashFlow", 1],
  capitalExpenditure: ["CapitalExpenditure", -1],
  buybacks: ["RepurchaseOfCapitalStock", -1],
  dividendsPaid: ["CashDividendsPaid", -1],
};
const BALANCE_KEYS = {
  assets: "TotalAssets",
  equity: "StockholdersEquity",
  cashAndInvestments: "CashCashEquivalentsAndShortTermInvestments",
  cash: "CashAndCashEquivalents",
  noncurrentDebt: "LongTermDebt",
  currentDebt: "CurrentDebt",
} satisfies Partial<Record<BalanceItem, string>>;
const SHARES_KEY = "OrdinarySharesNumber";

const MONTHS_BY_PREFIX = { trailing: 12, annual: 12, quarterly: 3 };
const BALANCE_PREFIXES = ["annual", "quarterly"];
const SERIES_TYPES = [
  ...Object.values(FLOW_KEYS).flatMap(([key]) => Object.keys(MONTHS_BY_PREFIX).map((prefix) => prefix + key)),
  ...[...Object.values(BALANCE_KEYS), SHARES_KEY].flatMap((key) => BALANCE_PREFIXES.map((prefix) => prefix + key)),
];

const responseSchema = z.object({ timeseries: z.object({ result: z.array(z.record(z.string(), z.unknown())) }) });
const pointsSchema = z.array(
  z
    .object({
      asOfDate: dateSchema,
      periodType: z.string().optional(),
      currencyCode: z
        .string()
        .regex(/^[A-Za-z]{3}$/)
        .optional(),
      reportedValue: optionalNumberSchema,
    })
    .nullable(),
);

interface Point {
  end: IsoDate;
  value: number;
  currency: string | undefined;
}

/** Yahoo dates each period at the end of a month. */
function getPeriodStart(end: IsoDate, monthCount: number): IsoDate {
  return toUtcDate(Date.UTC(Number(end.slice(0, 4)), Number(end.slice(5, 7)) - monthCount, 1));
}

function parseTimeSeries(response: unknown): ReportedFigures | null {
  const { result } = responseSchema.parse(response).timeseries;
  const listPoints = (type: string): Point[] =>
    pointsSchema.parse(result.find((series) => type in series)?.[type] ?? []).flatMap((point) => {
      // A half-year in a quarterly series is not a quarter.
      if (!point || point.reportedValue === null || point.periodType === "6M") return [];
      return { end: point.asOfDate, value: point.reportedValue, currency: point.currencyCode };
    });
  const listDatedPoints = (key: string): Point[] =>
    BALANCE_PREFIXES.flatMap((prefix) => listPoints(prefix + key)).sort((a, b) => a.end.localeCompare(b.end));
  const currency = (listDatedPoints("NetIncome").at(-1) ?? listDatedPoints("TotalRevenue").at(-1))?.currency;
  const hasCurrency = (point: Point): boolean => point.currency === currency;

  const flows: ReportedFigures["flows"] = {};
  for (const item of Object.keys(FLOW_KEYS) as FlowItem[]) {
    const [key, sign] = FLOW_KEYS[item];
    flows[item] = Object.entries(MONTHS_BY_PREFIX).flatMap(([prefix, monthCount]) =>
      listPoints(prefix + key)
        .filter(hasCurrency)
        .map(({ end, value }) => ({ start: getPeriodStart(end, monthCount), end, value: sign * value })),
    );
  }
  const periodEnd = findLatestPeriodEnd(flows);
  if (currency === undefined || periodEnd === undefined) return null;
  const balanceSheets: ReportedFigures["balanceSheets"] = {};
  for (const [item, key] of Object.entries(BALANCE_KEYS) as [BalanceItem, string][])
    for (const { end, value } of listDatedPoints(key).filter(hasCurrency))
      (balanceSheets[end] ??= {})[item] = { value };
  const shares = listDatedPoints(SHARES_KEY).findLast(({ end, value }) => end >= periodEnd && value > 0);
  return {
    source: "yahoo",
    currency,
    periodEnd,
    fiscalYearEnds: [...listPoints("annualTotalRevenue"), ...listPoints("annualNetIncome")].map(({ end }) => end),
    flows,
    balanceSheets,
    shares: shares && { value: shares.value, date: shares.end },
  };
}

/**
 * Returns null if Yahoo has no statements, as for a fund. It reads the raw response, because the library's module drops
 * the currency and every zero, and needs a request for each period type.
 */
export async function fetchReportedFigures(
  callYahoo: CallYahoo,
  ticker: string,
  today: IsoDate,
): Promise<ReportedFigures | null> {
  const toEpochSeconds = (dayOffset: number): string => String(Date.parse(addDays(today, dayOffset)) / 1_000);
  const query = {
    period1: toEpochSeconds(-REPORTED_HISTORY_DAYS),
    period2: toEpochSeconds(1),
    type: SERIES_TYPES.join(),
  };
  try {
    const url = `${ENDPOINT}/${encodeURIComponent(ticker)}`;
    return parseTimeSeries(await callYahoo((yahoo, options): Promise<unknown> => yahoo._fetch(url, query, options)));
  } catch (error) {
    if (isUnknownSymbol(error)) return null;
    throw error;
  }
}
