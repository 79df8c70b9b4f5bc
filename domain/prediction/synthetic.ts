// Synthetic Kalshi markets for the demo. Two events are mispriced, and every market trades once per second.
import Big from "big.js";
import { DAY_MS, toUtcDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { DEFAULT_FEES } from "./fees.ts";
import { toContractPrice, invertPrice, type Level, type Market, type MarketEvent } from "./market.ts";
import type { KalshiSource } from "./source.ts";

const SPREAD = "0.03";
const OPEN_DAYS = 7;
const TRADE_INTERVAL_MS = 1_000;

interface Series {
  ticker: string;
  title: string;
  exclusive: boolean;
  /** The first market resolves YES. */
  markets: [suffix: string, outcome: string, bid: string, floorStrike?: number][];
}

const SERIES: Series[] = [
  {
    ticker: "INVCUP",
    title: "Who wins the Harbour Cup? (invented)",
    exclusive: true,
    markets: [
      ["OTT", "Otters", "0.48"],
      ["HER", "Herons", "0.39"],
      ["FOX", "Foxes", "0.24"],
    ],
  },
  {
    ticker: "INVRAIN",
    title: "Rain in Port Ember (invented)",
    exclusive: false,
    markets: [
      ["10", "Above 10 mm", "0.52", 10],
      ["20", "Above 20 mm", "0.62", 20],
      ["30", "Above 30 mm", "0.15", 30],
    ],
  },
  {
    ticker: "INVMAYOR",
    title: "Next mayor of Port Ember (invented)",
    exclusive: true,
    markets: [
      ["BLU", "The Blue party", "0.45"],
      ["GRN", "The Green party", "0.35"],
    ],
  },
];

/** The event's ticker encodes its closing `day`, so the event can be regenerated and settled at any later time. */
function generateEvent(series: Series, day: string, now: Date): MarketEvent {
  const ticker = `${series.ticker}-${day.replaceAll("-", "")}`;
  const closeTime = `${day}T00:00:00Z`;
  const isClosed = now >= new Date(closeTime);
  const markets = series.markets.map(([suffix, outcome, bid, floorStrike], index): Market => ({
    ticker: `${ticker}-${suffix}`,
    eventTicker: ticker,
    outcome,
    title: null,
    status: isClosed ? "finalized" : "active",
    yesBid: isClosed ? null : bid,
    yesAsk: isClosed ? null : toContractPrice(Big(bid).plus(SPREAD)),
    lastPrice: bid,
    volume: String(9_000 - index * 2_500),
    volume24h: String(700 - index * 200),
    openInterest: String(4_000 - index * 1_000),
    closeTime,
    result: isClosed ? (index === 0 ? "yes" : "no") : null,
    settlementValue: isClosed ? String(Number(index === 0)) : null,
    strikeType: floorStrike === undefined ? null : "greater",
    floorStrike: floorStrike ?? null,
    capStrike: null,
    customStrike: null,
    rules: `If the outcome is "${outcome}", the market resolves to Yes.`,
    moreRules: "",
    priceRanges: [{ start: "0", end: "1", step: "0.01" }],
  }));
  return {
    ticker,
    seriesTicker: series.ticker,
    title: series.title,
    category: "Invented",
    mutuallyExclusive: series.exclusive,
    feeOverride: {},
    markets,
  };
}

export function createSyntheticKalshi(getNow: () => Date): KalshiSource {
  function findEvents(ticker: string): MarketEvent[] {
    const [, seriesTicker, ...dateParts] = /^(\w+)-(\d{4})(\d\d)(\d\d)/.exec(ticker) ?? [];
    return SERIES.filter((series) => series.ticker === seriesTicker).map((series) =>
      generateEvent(series, dateParts.join("-"), getNow()),
    );
  }
  const findMarkets = (ticker: string): Market[] =>
    findEvents(ticker).flatMap(({ markets }) => markets.filter((market) => market.ticker === ticker));
  function generateQuotedMarket(ticker: string): Market {
    const [market] = findMarkets(ticker);
    if (!market) throw new DomainError("not-found", `There is no invented market ${ticker}.`);
    return market;
  }
  const generateLevels = (bestPrice: string | null, size: number): Level[] =>
    bestPrice === null
      ? []
      : [0, 1, 2].map((step) => ({
          price: toContractPrice(Big(bestPrice).minus(step / 50)),
          count: String(size * (step + 1)),
        }));

  return {
    async *streamOpenEvents({ series, tickers } = {}) {
      const events = SERIES.map((definition) =>
        generateEvent(definition, toUtcDate(getNow().getTime() + OPEN_DAYS * DAY_MS), getNow()),
      );
      yield (
        tickers?.flatMap(findEvents) ?? events.filter(({ seriesTicker }) => seriesTicker === (series ?? seriesTicker))
      );
    },
    fetchEvents: async (tickers) => tickers.flatMap(findEvents),
    fetchMarkets: async (tickers) => ({ markets: tickers.flatMap(findMarkets), skipped: [] }),
    fetchSeriesFees: async () => DEFAULT_FEES,
    async fetchOrderBook(ticker) {
      const { yesBid, yesAsk, volume24h } = generateQuotedMarket(ticker);
      return {
        yes: generateLevels(yesBid, Number(volume24h) / 10),
        no: generateLevels(yesAsk && invertPrice(yesAsk), Number(volume24h) / 10),
      };
    },
    async fetchTrades(ticker, range) {
      const { yesBid, yesAsk } = generateQuotedMarket(ticker);
      const lastTradeIndex = Math.floor(getNow().getTime() / TRADE_INTERVAL_MS);
      const length =
        "since" in range
          ? Math.min(1_000, lastTradeIndex - Math.floor(range.since.getTime() / TRADE_INTERVAL_MS))
          : range.limit;
      return Array.from({ length: yesBid && yesAsk ? length : 0 }, (_, offset) => ({
        yesPrice: ((lastTradeIndex - offset) % 2 === 0 ? yesBid : yesAsk) ?? "",
        count: "30",
        at: new Date((lastTradeIndex - offset) * TRADE_INTERVAL_MS).toISOString(),
        block: false,
      }));
    },
  };
}
