// Display names and formatting of figures. The dashboard imports this module, so it imports no library.
import { MOCK } from "../llm/label.ts";
import type { FigureSet } from "./figure-set.ts";
import type { Amount, Ratio } from "./figures.ts";

type FigureName = Amount | Ratio | "freeCashFlow";

export const FIGURE_NAMES: Record<FigureName, string> = {
  totalRevenue: "Revenue",
  costOfRevenue: "Cost of revenue",
  grossProfit: "Gross profit",
  operatingIncome: "Operating income",
  netIncome: "Net income",
  epsDiluted: "Diluted EPS",
  cashAndEquivalents: "Cash and equivalents",
  totalAssets: "Total assets",
  longTermDebt: "Long-term debt",
  totalLiabilities: "Total liabilities",
  operatingCashFlow: "Operating cash flow",
  capitalExpenditure: "Capital expenditure",
  freeCashFlow: "Free cash flow",
  shareRepurchases: "Share repurchases",
  dilutedShares: "Average diluted shares",
  grossMargin: "Gross margin",
  operatingMargin: "Operating margin",
  netMargin: "Net margin",
  revenueGrowth: "Revenue growth",
};

const dollarFormat = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 3,
  minimumFractionDigits: 0,
});
const perShareFormat = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** Formats a number as a ratio, and a string as an amount. Large amounts are in millions, to match the filing. */
export function formatFigure(value: string | number, currency = "USD"): string {
  if (typeof value === "number") return `${(value * 100).toFixed(1)}%`;
  const inDollars = value.includes(".")
    ? perShareFormat.format(Number(value))
    : Math.abs(Number(value)) >= 1e6
      ? `${dollarFormat.format(Number(value) / 1e6)} million`
      : dollarFormat.format(Number(value));
  return currency === "USD" ? inDollars : `${inDollars.replace("$", "")} ${currency}`;
}

/** Formats the `value` of `figure`. A share count has no currency. */
export function formatFigureValue(figure: FigureName, value: string | number, currency?: string): string {
  return figure === "dilutedShares" ? formatFigure(value).replace("$", "") : formatFigure(value, currency);
}

/** Lists the figures that `extraction` covers, in display order. A brief of figure set 1 lacks some keys. */
export function listCoveredFigures(extraction: Partial<Record<FigureName, unknown>>): FigureName[] {
  return (Object.keys(FIGURE_NAMES) as FigureName[]).filter((figure) => extraction[figure] !== undefined);
}

/** Returns a warning if any of `jobs` was scored on figure set 1, or else null. */
export function describeFigureSets(...jobs: { figureSet: FigureSet }[]): string | null {
  return jobs.some(({ figureSet }) => figureSet === 1)
    ? "Scores of figure set 1 leave out cash flow, share repurchases and the share count, so do not compare them with scores of set 2."
    : null;
}

/** Returns what an evaluation's scores do not show if its `model` or its `judge` is the mock. */
export function listMockCaveats({ model, judge }: { model: string; judge: string }): string[] {
  return [
    model === MOCK && "These are the scores of rules, not of an LLM. Rules use no tokens, so their efficiency is full.",
    judge === MOCK && "Quality is a rule's count of citations, balance and contradictions, not an LLM's opinion.",
  ].filter((caveat) => caveat !== false);
}

/** Formats a `score` from 0 to 1 as points out of 100. */
export function formatPoints(score: number | null, signed = false): string {
  return score === null ? "-" : `${signed && score >= 0 ? "+" : ""}${(score * 100).toFixed(1)}`;
}
