// The public JSON of fundamentals and screens. Money is a decimal string, and a percentage is a fraction.
import { z } from "zod";
import { toPrice } from "../core/money.ts";
import { filingReferenceSchema, factSchema } from "./fact.ts";
import { listFigures, type FiscalPeriod, type Fundamentals } from "./fundamentals.ts";
import {
  FLOW_METRICS,
  FUNDAMENTAL_METRICS,
  listMetricIds,
  METRICS,
  SCREEN_FIELDS,
  type FlowMetric,
  type FundamentalMetric,
  type MetricId,
} from "./metrics.ts";
import { findLatestFiling } from "./periods.ts";
import { findFigure, isFundamentalMetric, type ScreenOutcome } from "./screen.ts";

const valueSchema = z.union([z.string(), z.number()]).nullable();
type MetricValue = z.infer<typeof valueSchema>;

const screenFieldSchema = z.enum(listMetricIds(SCREEN_FIELDS));
const valuesSchema = z.record(z.string(), valueSchema).meta({ description: "Keyed by metric. Null if missing" });

function isMoney(metric: MetricId): boolean {
  return METRICS[metric].unit === "money" || METRICS[metric].unit === "price";
}

function toMetricValue(metric: MetricId, value: number | undefined): MetricValue {
  if (value === undefined || !isMoney(metric)) return value ?? null;
  return METRICS[metric].unit === "price" ? toPrice(value) : String(BigInt(Math.round(value)));
}

type SummaryKey = `${FlowMetric}Ttm` | Exclude<FundamentalMetric, FlowMetric>;

function getSummaryKey(metric: FundamentalMetric): SummaryKey {
  return (metric in FLOW_METRICS ? `${metric}Ttm` : metric) as SummaryKey;
}

const summaryShape = {} as Record<SummaryKey, z.ZodType<MetricValue>>;
for (const metric of listMetricIds(FUNDAMENTAL_METRICS))
  summaryShape[getSummaryKey(metric)] = (isMoney(metric) ? z.string() : z.number()).nullable();

const periodSchema = z.object({
  periodEnd: z.string(),
  filing: filingReferenceSchema.nullable(),
  values: valuesSchema,
});

export const fundamentalsViewSchema = z
  .object({
    ticker: z.string(),
    date: z.string(),
    source: z.enum(["sec", "yahoo"]),
    currency: z.string(),
    periodEnd: z.string(),
    filedOn: z.string().nullable().meta({ description: "Null for Yahoo's figures" }),
    filing: filingReferenceSchema.nullable(),
    price: z.string().nullable().meta({ description: "The last close, in `priceCurrency`" }),
    priceDate: z.string().nullable(),
    priceCurrency: z.string().nullable(),
    ...summaryShape,
    figures: z
      .array(factSchema.omit({ ticker: true }).extend({ value: valueSchema }))
      .meta({ description: "Each figure that is not null, with its period and its filing" }),
    quarters: z.array(periodSchema),
    years: z.array(periodSchema),
    notes: z.array(z.string()),
  })
  .meta({ id: "Fundamentals" });
export type FundamentalsView = z.infer<typeof fundamentalsViewSchema>;

function toPeriodView({ periodEnd, figures }: FiscalPeriod): z.infer<typeof periodSchema> {
  const values = listMetricIds(FLOW_METRICS).map(
    (metric) => [metric, toMetricValue(metric, figures[metric]?.value)] as const,
  );
  const filing = findLatestFiling([figures.revenue ?? figures.netIncome]) ?? null;
  return { periodEnd, filing, values: Object.fromEntries(values) };
}

export function toFundamentalsView(fundamentals: Fundamentals): FundamentalsView {
  const { ticker, date, source, currency, periodEnd, filing, close, figures, quarters, years, notes } = fundamentals;
  const summary = listMetricIds(FUNDAMENTAL_METRICS).map((metric) => [
    getSummaryKey(metric),
    toMetricValue(metric, figures[metric]?.value),
  ]);
  return {
    ticker,
    date,
    source,
    currency,
    periodEnd,
    filedOn: filing?.filedOn ?? null,
    filing,
    price: close && toPrice(close.value),
    priceDate: close?.date ?? null,
    priceCurrency: close?.currency ?? null,
    ...(Object.fromEntries(summary) as Record<SummaryKey, MetricValue>),
    figures: listFigures(figures).map((figure) => ({ ...figure, value: toMetricValue(figure.metric, figure.value) })),
    quarters: quarters.map(toPeriodView),
    years: years.map(toPeriodView),
    notes,
  };
}

export const screenViewSchema = z
  .object({
    date: z.string(),
    fields: z.array(screenFieldSchema).meta({ description: "The keys of each row's `values`" }),
    sort: z.object({ field: screenFieldSchema, direction: z.enum(["asc", "desc"]) }).nullable(),
    memberCount: z.number(),
    matchCount: z.number().meta({ description: "Before `limit` is applied" }),
    pendingCount: z
      .number()
      .meta({ description: "Members in `noData` that are still downloading. Repeat the request" }),
    rows: z.array(
      z.object({
        ticker: z.string(),
        currency: z.string().nullable().meta({ description: "Of the fundamental figures" }),
        priceCurrency: z.string().nullable(),
        filing: filingReferenceSchema.nullable(),
        values: valuesSchema,
      }),
    ),
    noData: z.array(z.object({ ticker: z.string(), reason: z.string() })),
    notes: z.array(z.string()),
  })
  .meta({ id: "Screen" });
export type ScreenView = z.infer<typeof screenViewSchema>;

export function toScreenView({ query, matches, ...outcome }: ScreenOutcome, limit: number | undefined): ScreenView {
  const { fields, sort = null } = query;
  const hasFundamentals = fields.some(isFundamentalMetric);
  const rows = matches.slice(0, limit).map((company) => {
    const fundamentals = hasFundamentals ? company.fundamentals.value : undefined;
    return {
      ticker: company.ticker,
      currency: fundamentals?.currency ?? null,
      priceCurrency: company.prices.value?.currency ?? null,
      filing: fundamentals?.filing ?? null,
      values: Object.fromEntries(
        fields.map((field) => [field, toMetricValue(field, findFigure(company, field)?.value)]),
      ),
    };
  });
  return { ...outcome, fields, sort, matchCount: matches.length, rows };
}
