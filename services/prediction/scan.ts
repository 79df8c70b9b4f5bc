// Scans Kalshi's open events for arbitrage.
import pLimit from "p-limit";
import { DomainError } from "../../domain/core/errors.ts";
import { hasKnownFees } from "../../domain/prediction/fees.ts";
import { assertAnyMarketRead } from "../../domain/prediction/gaps.ts";
import type { OrderBook, Skipped } from "../../domain/prediction/market.ts";
import {
  confirmArbitrage,
  findArbitrageCandidates,
  type Scan,
  type ArbitrageCandidate,
} from "../../domain/prediction/scanner.ts";
import type { EventFilter, KalshiSource } from "../../domain/prediction/source.ts";
import { UnexpectedResponseError } from "../../providers/kalshi/client.ts";
import { fetchFeeRule } from "./listings.ts";
import type { Kalshi } from "./dependencies.ts";

/** Limits the scan's duration: each candidate needs up to 10 order books, at 12 requests per second. */
const MAX_CANDIDATES = 40;
const CANDIDATE_CONCURRENCY = 2;

/** A missing or malformed book skips only its market. Any other failure fails the scan. */
function fetchOrderBook(source: KalshiSource, market: string): Promise<OrderBook | Skipped> {
  return source.fetchOrderBook(market).catch((error: unknown) => {
    if (error instanceof UnexpectedResponseError) return { market, reason: "its order book has an unexpected form" };
    if (error instanceof DomainError && error.kind === "not-found") return { market, reason: "it has no order book" };
    throw error;
  });
}

/** Selects candidates from listed prices, and then confirms them against the order books. */
export async function scanMarkets(
  { source, limits }: Kalshi,
  filter: EventFilter,
  signal?: AbortSignal,
): Promise<Scan> {
  const scan: Scan = { events: 0, markets: 0, unchecked: [], skipped: [], findings: [] };
  const candidates: ArbitrageCandidate[] = [];
  for await (const page of source.streamOpenEvents(filter)) {
    signal?.throwIfAborted();
    scan.events += page.length;
    scan.markets += page.flatMap(({ markets }) => markets).length;
    scan.skipped.push(...page.flatMap(({ skipped = [] }) => skipped));
    candidates.push(...page.flatMap(findArbitrageCandidates));
  }
  if (scan.events === 0 && (filter.series ?? filter.tickers))
    throw new DomainError("not-found", `Kalshi has no open event under ${filter.series ?? filter.tickers?.join()}.`);
  assertAnyMarketRead(scan.markets, scan.skipped, scan.events);
  const fetchedTickers = new Set<string>();
  const skippedByTicker = new Map<string, Skipped>();
  const unchecked = new Set(
    candidates
      .sort((a, b) => b.edge - a.edge)
      .splice(MAX_CANDIDATES)
      .map(({ event }) => event.ticker),
  );
  await pLimit(CANDIDATE_CONCURRENCY).map(candidates, async (candidate) => {
    signal?.throwIfAborted();
    const fees = await fetchFeeRule(source, candidate.event);
    if (!hasKnownFees(fees)) return void unchecked.add(candidate.event.ticker);
    const orderBooks = await Promise.all(
      candidate.legs.map(async ({ market: { ticker } }): Promise<OrderBook> => {
        const orderBook = await fetchOrderBook(source, ticker);
        if (!("reason" in orderBook)) return (fetchedTickers.add(ticker), orderBook);
        skippedByTicker.set(ticker, orderBook);
        // An empty order book excludes the leg, so the remaining legs must be profitable without it.
        return { yes: [], no: [] };
      }),
    );
    const finding = confirmArbitrage(candidate, orderBooks, fees, limits.orderContracts);
    if (finding) scan.findings.push(finding);
  });
  assertAnyMarketRead(fetchedTickers.size, [...skippedByTicker.values()]);
  return {
    ...scan,
    skipped: [...scan.skipped, ...skippedByTicker.values()],
    unchecked: [...unchecked],
    findings: scan.findings.sort((a, b) => Number(b.profitUsd) - Number(a.profitUsd)),
  };
}
