// Loads Kalshi positions, the account summary and the scorecard.
import Big from "big.js";
import { listKalshiOrders, saveSettlements, loadSettlements, type KalshiOrderRow } from "../../db/prediction/orders.ts";
import { listEnvironmentProposals } from "../../db/prediction/proposals.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import { toCash, sumDecimals } from "../../domain/core/money.ts";
import {
  computePositions,
  listPositionDifferences,
  listPurchases,
  type KalshiAccount,
} from "../../domain/prediction/account.ts";
import {
  invertPrice,
  getOppositeSide,
  formatMarketTitle,
  type Holding,
  type Market,
} from "../../domain/prediction/market.ts";
import { formatLeg } from "../../domain/prediction/pricing.ts";
import { buildScorecard, type Scorecard } from "../../domain/prediction/scorecard.ts";
import type { KalshiSource } from "../../domain/prediction/source.ts";
import { listUnhedgedLegs } from "../../domain/prediction/unwind.ts";
import { getEffectiveStatus } from "../../domain/review/decision.ts";
import type { PredictionDependencies } from "./dependencies.ts";

interface Positions {
  orders: KalshiOrderRow[];
  account: Awaited<ReturnType<NonNullable<KalshiSource["fetchAccount"]>>> | undefined;
  settlements: Map<string, string>;
  markets: Market[];
  recordedPositions: ReturnType<typeof computePositions>;
  holdings: Holding[];
}

/** Fetches the `tickers` that have no stored settlement, and stores new settlements, which are final. */
async function loadSettlementState(
  { db, kalshi: { source, venue } }: PredictionDependencies,
  tickers: readonly string[],
): Promise<Pick<Positions, "settlements" | "markets">> {
  const settlements = await loadSettlements(db, venue);
  // An unreadable market is treated as unsettled, with no quote.
  const { markets } = await source.fetchMarkets(tickers.filter((ticker) => !settlements.has(ticker)));
  const newSettlements = markets.flatMap(({ ticker: market, settlementValue: value }) =>
    value === null ? [] : [{ venue, market, value }],
  );
  await saveSettlements(db, newSettlements);
  return {
    settlements: new Map([...settlements, ...newSettlements.map(({ market, value }) => [market, value] as const)]),
    markets,
  };
}

async function loadPositions(dependencies: PredictionDependencies): Promise<Positions> {
  const { source, venue } = dependencies.kalshi;
  const [orders, account] = await Promise.all([listKalshiOrders(dependencies.db, venue), source.fetchAccount?.()]);
  const purchases = listPurchases(orders);
  const tickers = [...purchases, ...(account?.held ?? [])].map(({ market }) => market);
  const { settlements, markets } = await loadSettlementState(dependencies, tickers);
  const recordedPositions = computePositions(purchases, settlements);
  // The exchange may list a position for a while after it has settled.
  const holdings = account?.held.filter(({ market }) => !settlements.has(market)) ?? recordedPositions.held;
  return { orders, account, settlements, markets, recordedPositions, holdings };
}

/**
 * Returns the holdings that count towards the limits, including positions and resting orders created directly at
 * Kalshi.
 */
export async function loadHoldings(dependencies: PredictionDependencies): Promise<Holding[]> {
  const { orders, account, holdings } = await loadPositions(dependencies);
  const ownClientIds = new Set(orders.map(({ intent }) => intent.clientId));
  const manualOrders = account?.resting.filter(({ clientId }) => !ownClientIds.has(clientId)) ?? [];
  // A resting order for one side sells the opposite side, so those contracts are reserved.
  const reservedHoldings = manualOrders.map(({ market, side, contracts, costUsd }) => ({
    market,
    side: getOppositeSide(side),
    contracts: Big(contracts).neg().toFixed(),
    costUsd,
  }));
  return [...holdings, ...reservedHoldings];
}

export async function readAccount(dependencies: PredictionDependencies): Promise<KalshiAccount> {
  const { venue, limits } = dependencies.kalshi;
  const [{ orders, account, settlements, markets, recordedPositions, holdings }, proposals] = await Promise.all([
    loadPositions(dependencies),
    listEnvironmentProposals(dependencies.db, venue),
  ]);
  const titles = new Map(proposals.flatMap(({ legs }) => legs.map(({ market, title }) => [market, title] as const)));
  const positions = holdings.map((holding) => {
    const market = markets.find(({ ticker }) => ticker === holding.market);
    const bid = (holding.side === "yes" ? market?.yesBid : market?.yesAsk && invertPrice(market.yesAsk)) ?? null;
    const title = titles.get(holding.market) ?? (market ? formatMarketTitle(market, undefined) : holding.market);
    return {
      ...holding,
      costUsd: toCash(holding.costUsd),
      title,
      bid,
      valueUsd: bid && toCash(Big(bid).times(holding.contracts)),
    };
  });
  const unhedgedWarnings = proposals
    .filter(({ status, unwinds }) => status === "half-done" && unwinds === null)
    .flatMap((proposal) => {
      const unhedgedLegs = listUnhedgedLegs(proposal, proposals, orders).filter(
        ({ market }) => !settlements.has(market),
      );
      return unhedgedLegs.length > 0
        ? [`${proposal.id} is half-done. To undo it: ${unhedgedLegs.map(formatLeg).join(", ")}.`]
        : [];
    });
  return {
    venue,
    balanceUsd: account?.balanceUsd ?? null,
    atRiskUsd: toCash(sumDecimals([...positions, ...(account?.resting ?? [])].map(({ costUsd }) => costUsd))),
    limitUsd: toCash(limits.totalUsd),
    realizedUsd: recordedPositions.realizedUsd,
    unreconciled: [
      ...orders
        .filter(({ state }) => state === "unknown")
        .map(
          ({ proposalId, intent }) =>
            `${proposalId}: it is not known yet whether the exchange took the order for ${intent.market}.`,
        ),
      ...orders
        .filter(({ state, note }) => state !== "done" && state !== "unknown" && note !== null)
        .map(({ proposalId, intent, note }) => `${proposalId}: the order for ${intent.market} is held up. ${note}`),
      ...unhedgedWarnings,
      ...listPositionDifferences(recordedPositions.held, holdings),
    ],
    positions,
  };
}

/**
 * Calls `readReport`. If Kalshi is unavailable, calls it again on stored orders and settlements only, and sets `outage`
 * to the error message. Limit checks must not use this, because the result omits positions created directly at Kalshi.
 */
export async function readWithOutageFallback<Report>(
  dependencies: PredictionDependencies,
  readReport: (dependencies: PredictionDependencies) => Promise<Report>,
): Promise<Report & { outage: string | null }> {
  const result = await catchDomainError(readReport(dependencies));
  if (!(result instanceof DomainError)) return { ...result, outage: null };
  if (result.kind !== "unavailable") throw result;
  const { kalshi } = dependencies;
  const source: KalshiSource = {
    ...kalshi.source,
    fetchAccount: undefined,
    fetchMarkets: () => Promise.resolve({ markets: [], skipped: [] }),
  };
  return { ...(await readReport({ ...dependencies, kalshi: { ...kalshi, source } })), outage: result.message };
}

export async function readScorecard(dependencies: PredictionDependencies): Promise<Scorecard> {
  const { db, kalshi, now } = dependencies;
  const [orders, proposals] = await Promise.all([
    listKalshiOrders(db, kalshi.venue),
    listEnvironmentProposals(db, kalshi.venue),
  ]);
  const { settlements } = await loadSettlementState(
    dependencies,
    proposals.flatMap(({ legs }) => legs.map(({ market }) => market)),
  );
  const rootIdById = new Map(proposals.map(({ id, unwinds }) => [id, unwinds ?? id]));
  const ordersByRoot = Map.groupBy(orders, ({ proposalId }) => rootIdById.get(proposalId));
  const recommended = proposals.flatMap((proposal) => {
    const { id, model, probability, legs } = proposal;
    return probability === null
      ? []
      : [
          {
            id,
            model,
            probability,
            legs,
            status: getEffectiveStatus(proposal, now()),
            purchases: listPurchases(ordersByRoot.get(id) ?? []),
          },
        ];
  });
  return buildScorecard(recommended, settlements);
}
