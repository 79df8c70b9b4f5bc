// Fetches a Kalshi market together with its order book and fee rule.
import { DomainError } from "../../domain/core/errors.ts";
import { formatMarketTitle, type FeeRule, type Listing, type MarketEvent } from "../../domain/prediction/market.ts";
import type { KalshiSource } from "../../domain/prediction/source.ts";

export async function fetchFeeRule(source: KalshiSource, { seriesTicker, feeOverride }: MarketEvent): Promise<FeeRule> {
  return { ...(await source.fetchSeriesFees(seriesTicker)), ...feeOverride };
}

/**
 * Returns the listings in the order of `tickers`. Order books are fetched last and concurrently, to minimize time skew.
 */
export async function fetchListings(source: KalshiSource, tickers: readonly string[]): Promise<Listing[]> {
  const { markets, skipped } = await source.fetchMarkets(tickers);
  if (skipped.length > 0)
    throw new DomainError(
      "unavailable",
      skipped.map(({ market, reason }) => `Kalshi's ${market} cannot be read: ${reason}.`),
    );
  const events = await source.fetchEvents(markets.map(({ eventTicker }) => eventTicker));
  const partialListings = await Promise.all(
    tickers.map(async (ticker) => {
      const market = markets.find((candidate) => candidate.ticker === ticker);
      const event = events.find((candidate) => candidate.ticker === market?.eventTicker);
      if (!market || !event)
        throw new DomainError(
          "not-found",
          `Kalshi has no market ${ticker}. It may be an event's or a combination's ticker.`,
        );
      return { market, title: formatMarketTitle(market, event), fees: await fetchFeeRule(source, event) };
    }),
  );
  return Promise.all(
    partialListings.map(async (listing) => ({
      ...listing,
      book:
        listing.market.status === "active" ? await source.fetchOrderBook(listing.market.ticker) : { yes: [], no: [] },
    })),
  );
}

export async function fetchListing(source: KalshiSource, ticker: string): Promise<Listing> {
  return (await fetchListings(source, [ticker]))[0] as Listing;
}
