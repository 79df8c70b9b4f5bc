// Invented sources for tests of the figure check.
import type { Fact } from "../../domain/research/fact.ts";
import type { EvidenceSource } from "../../domain/research/figure-check.ts";
import type { MetricId } from "../../domain/research/metrics.ts";

export const FILING = { form: "10-K", filedOn: "2024-11-01", accession: "0000000001-24-000001", url: null };

export function listFacts(ticker: string, values: Partial<Record<MetricId, number>>, rest: Partial<Fact> = {}): Fact[] {
  return Object.entries(values).map(([metric, value]) => ({ ticker, metric: metric as MetricId, value, ...rest }));
}

const date = "2024-09-28";
const QUARTERS: [string, number, number][] = [
  ["2025-01-26", 48.2e9, 1.1],
  ["2024-10-27", 43.0e9, 0.95],
  ["2024-07-28", 37.1e9, 0.81],
  ["2024-04-28", 31.7e9, 0.74],
  ["2024-01-28", 27.4e9, 0.58],
];
const LATEST_YEAR = { revenue: 160e9, netIncome: 88e9, epsDiluted: 3.6, freeCashFlow: 74.25e9 };

/** Tool results about ACME, whose fiscal 2025 ended in January 2025, and about two other companies. */
export const MULTI_PERIOD_SOURCES: EvidenceSource[] = [
  {
    id: "agent-1",
    ticker: "ACME",
    text: "",
    facts: [
      ...listFacts(
        "ACME",
        {
          ...LATEST_YEAR,
          revenueGrowth: 1.133,
          netMargin: 0.55,
          returnOnEquity: 0.98,
          capitalExpenditure: 4.1e9,
          buybacks: 40.3e9,
          dividendsPaid: 0.91e9,
        },
        { span: "ttm", date: "2025-01-26" },
      ),
      ...listFacts("ACME", { cash: 52.4e9, debt: 9.1e9 }, { date: "2025-01-26" }),
      ...listFacts("ACME", { priceToEarnings: 39.4, priceToBook: 31.2 }),
      ...QUARTERS.flatMap(([date, revenue, epsDiluted]) =>
        listFacts("ACME", { revenue, epsDiluted, freeCashFlow: revenue * 0.4 }, { span: "quarter", date }),
      ),
      ...listFacts("ACME", LATEST_YEAR, { span: "year", date: "2025-01-26" }),
      ...listFacts(
        "ACME",
        { revenue: 75e9, netIncome: 36.5e9, epsDiluted: 1.47 },
        { span: "year", date: "2024-01-28" },
      ),
      ...listFacts("ACME", { revenue: 33e9, netIncome: 5.2e9 }, { span: "year", date: "2023-01-29" }),
    ],
  },
  {
    id: "agent-2",
    ticker: "ACME",
    text: "Closes: 2025-01-22 171.30, 2025-03-11 126.45, 2025-03-14 141.84.",
    facts: listFacts("ACME", { price: 141.84 }, { date: "2025-03-14" }),
  },
  {
    id: "agent-3",
    ticker: "JPM",
    text: "",
    facts: listFacts("JPM", { priceToEarnings: 12.6, priceToBook: 2.1, returnOnEquity: 0.163 }),
  },
  {
    id: "agent-4",
    ticker: "MSFT",
    text: "",
    facts: [
      ...listFacts(
        "MSFT",
        { revenue: 270e9, capitalExpenditure: 51.3e9, revenueGrowth: 0.141 },
        { span: "ttm", date: "2024-12-31" },
      ),
      ...listFacts("MSFT", { revenue: 250e9 }, { span: "year", date: "2024-06-30" }),
    ],
  },
  {
    id: "brief",
    text: "Buy companies with revenue growth above 25% and a 30% operating margin. Sell if gross margin falls below 60%.",
    facts: [],
  },
];

export const SOURCES: EvidenceSource[] = [
  {
    id: "order",
    text: "",
    facts: listFacts("ACME", { quantity: 40, amount: 9_096, weight: 0.091, stop: 209, target: 265, price: 227.4 }),
  },
  {
    id: "agent-1",
    ticker: "ACME",
    text: "",
    facts: [
      ...listFacts(
        "ACME",
        {
          revenue: 391.035e9,
          netIncome: 93.736e9,
          operatingIncome: 123.2e9,
          epsDiluted: 6.08,
          operatingCashFlow: 118.3e9,
          capitalExpenditure: 9.447e9,
          freeCashFlow: 98.8e9,
          buybacks: 94.9e9,
          revenueGrowth: 0.0202,
          epsGrowth: -0.008,
          grossMargin: 0.4621,
          operatingMargin: 0.3151,
          netMargin: 0.2397,
          returnOnEquity: 1.574,
          returnOnInvestedCapital: 0.583,
        },
        { span: "year", date, filing: FILING },
      ),
      ...listFacts(
        "ACME",
        { revenue: 383.285e9, netIncome: 96.995e9, grossMargin: 0.4413, freeCashFlow: 86.1e9 },
        { span: "year", date: "2023-09-30", filing: FILING },
      ),
      ...listFacts("ACME", { revenue: 94.93e9, revenueGrowth: 0.0607 }, { span: "quarter", date, filing: FILING }),
      ...listFacts(
        "ACME",
        { cash: 65.17e9, debt: 106.6e9, sharesOutstanding: 15.12e9, debtToEquity: 1.87 },
        { date, filing: FILING },
      ),
      ...listFacts("ACME", {
        marketCap: 3.438e12,
        priceToEarnings: 37.4,
        priceToSales: 8.79,
        freeCashFlowYield: 0.0287,
      }),
    ],
  },
  {
    id: "agent-2",
    ticker: "ACME",
    filing: FILING,
    facts: [],
    text: `Net sales by category (in millions):
Services net sales | 96,169 | 85,200
Greater China net sales decreased 8% during 2024.
Research and development expense was $31.4 billion. The Company had approximately 164,000 employees.`,
  },
  {
    id: "brief",
    text: `Strategy: buy companies with a return on equity above 15% and a P/E under 40. No position may exceed 12%.
- VIX: 16.14
- 10-year Treasury yield: 4.28%
- ACME: 2024-11-02 "Acme wins a $2.5 billion defense contract" (Wire)
- MSFT: close 415.20, P/E 34.20`,
    facts: [
      ...listFacts("ACME", {
        price: 227.4,
        change1: -0.031,
        change5: 0.018,
        change30: -0.052,
        return12Months: 0.284,
        high52Weeks: 260.1,
        low52Weeks: 164.08,
        rsi14: 42.3,
        average50: 231.9,
        average200: 214.6,
        volatility: 0.226,
        dividendYield: 0.0044,
        shortInterest: 0.012,
        epsEstimate: 2.35,
        priceToEarnings: 37.4,
      }),
      ...listFacts("MSFT", { price: 415.2, priceToEarnings: 34.2, netMargin: 0.356, revenueGrowth: 0.157 }),
      ...listFacts("RIVN", { price: 11.3, freeCashFlow: -1.21e9, netIncome: -4.75e9, grossMargin: -0.24 }),
    ],
  },
];
