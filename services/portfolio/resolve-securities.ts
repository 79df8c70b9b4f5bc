// Gets a quote for each proposed ticker, and verifies the company name that the model gave.
import { filterConfirmedNames } from "../../db/market/names.ts";
import { hasName, matchesListing } from "../../domain/market/company-name.ts";
import type { Market, Quote } from "../../domain/market/market.ts";
import type { ResolvedOrderRequest } from "../../domain/portfolio/checks.ts";
import type { OrderRequest, NameCheck } from "../../domain/portfolio/proposal.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import type { MarketDependencies } from "./end-of-day.ts";

async function checkName(
  market: Market,
  { name, ticker }: OrderRequest,
  quote: Quote | undefined,
): Promise<NameCheck | "search-failed"> {
  if (!quote || quote.names.length === 0) return "unverified";
  if (hasName(quote.names, name)) return "verified";
  // A `name` that is empty or equal to the ticker does not identify a company.
  if (name === "" || name.toUpperCase() === ticker) return "unverified";
  const searchResult = await market.searchListings(name);
  if (matchesListing(name, quote, searchResult.value ?? [])) return "verified";
  return searchResult.value ? "mismatch" : "search-failed";
}

/** Gets a quote in `currency` for each of `orderRequests`, and verifies that its company name matches its ticker. */
export async function resolveSecurities(
  { db, market }: MarketDependencies,
  orderRequests: readonly OrderRequest[],
  currency: string,
): Promise<ResolvedOrderRequest[]> {
  const quotes = await convertMarketCurrency(market, currency).getQuotes(listTickers(orderRequests));
  const checks = await Promise.all(
    orderRequests.map((orderRequest) => checkName(market, orderRequest, quotes(orderRequest.ticker).value)),
  );
  const confirmed = await filterConfirmedNames(
    db,
    orderRequests.filter((_, index) => checks[index] === "mismatch" || checks[index] === "search-failed"),
  );
  return orderRequests.map((orderRequest, index) => {
    const quote = quotes(orderRequest.ticker);
    const check = confirmed.includes(orderRequest) ? "confirmed" : (checks[index] ?? "unverified");
    const searchFailed = check === "search-failed";
    return {
      request: orderRequest,
      quote,
      nameCheck: searchFailed ? "mismatch" : check,
      sourceFailed: searchFailed || "failed" in quote,
    };
  });
}
