// The figures that research tools report, that a screen filters on, and that a model's reasoning is checked against.

/** `money` is a total in whole currency units, `price` is an amount per share, and 0.25 as a `fraction` is 25%. */
export type MetricUnit = "money" | "price" | "fraction" | "multiple" | "count" | "level";

interface MetricDefinition {
  label: string;
  unit: MetricUnit;
}

/** Amounts that accumulate over a period: a quarter, a year or the trailing twelve months. */
export const FLOW_METRICS = {
  revenue: { label: "revenue", unit: "money" },
  grossProfit: { label: "gross profit", unit: "money" },
  operatingIncome: { label: "operating income", unit: "money" },
  netIncome: { label: "net income", unit: "money" },
  epsDiluted: { label: "diluted EPS", unit: "price" },
  operatingCashFlow: { label: "operating cash flow", unit: "money" },
  capitalExpenditure: { label: "capital expenditure", unit: "money" },
  freeCashFlow: { label: "free cash flow", unit: "money" },
  buybacks: { label: "buybacks", unit: "money" },
  dividendsPaid: { label: "dividends paid", unit: "money" },
} as const satisfies Record<string, MetricDefinition>;

export const BALANCE_METRICS = {
  cash: { label: "cash and short-term investments", unit: "money" },
  debt: { label: "debt", unit: "money" },
  equity: { label: "equity", unit: "money" },
  assets: { label: "assets", unit: "money" },
  sharesOutstanding: { label: "shares outstanding", unit: "count" },
} as const satisfies Record<string, MetricDefinition>;

export const RATIO_METRICS = {
  revenueGrowth: { label: "revenue growth", unit: "fraction" },
  netIncomeGrowth: { label: "net income growth", unit: "fraction" },
  epsGrowth: { label: "EPS growth", unit: "fraction" },
  grossMargin: { label: "gross margin", unit: "fraction" },
  operatingMargin: { label: "operating margin", unit: "fraction" },
  netMargin: { label: "net margin", unit: "fraction" },
  freeCashFlowMargin: { label: "free cash flow margin", unit: "fraction" },
  returnOnEquity: { label: "return on equity", unit: "fraction" },
  returnOnAssets: { label: "return on assets", unit: "fraction" },
  returnOnInvestedCapital: { label: "return on invested capital", unit: "fraction" },
  debtToEquity: { label: "debt to equity", unit: "multiple" },
} as const satisfies Record<string, MetricDefinition>;

export const VALUATION_METRICS = {
  marketCap: { label: "market cap", unit: "money" },
  enterpriseValue: { label: "enterprise value", unit: "money" },
  priceToEarnings: { label: "P/E", unit: "multiple" },
  priceToSales: { label: "P/S", unit: "multiple" },
  priceToBook: { label: "P/B", unit: "multiple" },
  freeCashFlowYield: { label: "free cash flow yield", unit: "fraction" },
} as const satisfies Record<string, MetricDefinition>;

export const FUNDAMENTAL_METRICS = { ...FLOW_METRICS, ...BALANCE_METRICS, ...RATIO_METRICS, ...VALUATION_METRICS };
export type FlowMetric = keyof typeof FLOW_METRICS;
export type FundamentalMetric = keyof typeof FUNDAMENTAL_METRICS;

/** Days are trading days. */
export const PRICE_METRICS = {
  price: { label: "price", unit: "price" },
  change1: { label: "1-day change", unit: "fraction" },
  change5: { label: "5-day change", unit: "fraction" },
  change30: { label: "30-day change", unit: "fraction" },
  return12Months: { label: "12-month return", unit: "fraction" },
  high52Weeks: { label: "52-week high", unit: "price" },
  low52Weeks: { label: "52-week low", unit: "price" },
  rsi14: { label: "RSI-14", unit: "level" },
  average20: { label: "20-day average", unit: "price" },
  average50: { label: "50-day average", unit: "price" },
  average200: { label: "200-day average", unit: "price" },
  volatility: { label: "annualized volatility", unit: "fraction" },
  volumeRatio: { label: "volume against its 20-day average", unit: "multiple" },
  dividendYield: { label: "dividend yield", unit: "fraction" },
} as const satisfies Record<string, MetricDefinition>;

export const SCREEN_FIELDS = { ...FUNDAMENTAL_METRICS, ...PRICE_METRICS };
export type ScreenField = keyof typeof SCREEN_FIELDS;

const EVENT_METRICS = {
  epsEstimate: { label: "EPS estimate", unit: "price" },
  revenueEstimate: { label: "revenue estimate", unit: "money" },
  epsSurprise: { label: "EPS surprise", unit: "fraction" },
  shortInterest: { label: "short interest", unit: "fraction" },
  daysToCover: { label: "days to cover", unit: "level" },
  insiderShares: { label: "shares in an insider trade", unit: "count" },
  insiderValue: { label: "value of an insider trade", unit: "money" },
} as const satisfies Record<string, MetricDefinition>;

const POSITION_METRICS = {
  quantity: { label: "quantity", unit: "count" },
  amount: { label: "amount", unit: "money" },
  weight: { label: "weight", unit: "fraction" },
  averageCost: { label: "average cost", unit: "price" },
  gain: { label: "gain", unit: "fraction" },
  stop: { label: "stop", unit: "price" },
  target: { label: "target", unit: "price" },
} as const satisfies Record<string, MetricDefinition>;

export const METRICS = {
  ...FUNDAMENTAL_METRICS,
  ...PRICE_METRICS,
  ...EVENT_METRICS,
  ...POSITION_METRICS,
};
export type MetricId = keyof typeof METRICS;

export function listMetricIds<Metrics extends Partial<typeof METRICS>>(metrics: Metrics): (keyof Metrics & MetricId)[] {
  return Object.keys(metrics) as (keyof Metrics & MetricId)[];
}
