// Builders for price files, trades and quotes.
import { describe } from "@jest/globals";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import { hasData } from "./data.ts";

export const describeWithData = hasData ? describe : describe.skip;

export const SEEDED = { seed: 20_270_102, numRuns: 200 };

/** A price file of closes, each also its day's open, high and low. */
export function buildPriceFile(closes: Record<string, number>, company?: string): string {
  const rows = Object.entries(closes).map(([date, close]) =>
    [date, close, close, close, close, 1_000, company ?? ""].join(),
  );
  return ["Date,Open,High,Low,Close,Volume,Company", ...rows].join("\n");
}

export function buildTrade(kind, date, quantity, price, rest = {}) {
  const defaults = {
    ticker: "ACME",
    name: "Acme",
    fee: "0.00",
    stopLossPrice: null,
    takeProfitPrice: null,
    reasoning: "",
  };
  return { ...defaults, kind, date, quantity: String(quantity), price: Number(price).toFixed(2), ...rest };
}

export function buildQuote(ticker, price, rest = {}) {
  const defaults = {
    currency: "USD",
    timeZone: "America/New_York",
    names: [],
    date: "2025-03-14",
    at: "",
    open: null,
    previousClose: null,
    stale: false,
  };
  return { ...defaults, ticker, price: Number(price).toFixed(2), ...rest };
}

export function generatePriceFiles(tickers: string[], from = "2022-01-03", to = "2024-12-31") {
  const generateWalk = (ticker, seed) =>
    generatePriceFile({ ticker, company: "", seed, from, to, firstPrice: 100, drift: 0.1, volatility: 0.3 });
  return Object.fromEntries(tickers.map((ticker, seed) => [`${ticker}.csv`, generateWalk(ticker, seed)]));
}
