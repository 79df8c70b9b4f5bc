// Reads portfolios and their ledgers, and applies the owner's trades, corrections and guidance.
import { randomUUID } from "node:crypto";
import { findLastStoredDay } from "../../db/market/series.ts";
import { addGuidance, removeGuidance, listStandingGuidance } from "../../db/portfolio/guidance.ts";
import { loadEntryPage, postEntries, loadPostings, loadEntries } from "../../db/portfolio/ledger.ts";
import { loadPersonaSource, listPortfolios, loadPortfolio, type Portfolio } from "../../db/portfolio/portfolios.ts";
import { findSchedule, listScheduleOccurrences, toScheduleView } from "../../db/portfolio/schedules.ts";
import { listOpenOrderViews } from "../../db/review/orders.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import { validatePriceSource } from "../../domain/portfolio/checks.ts";
import type { Correction } from "../../domain/portfolio/corrections.ts";
import { buildSplitPostings } from "../../domain/portfolio/end-of-day.ts";
import { resolveUntil, type Guidance } from "../../domain/portfolio/guidance.ts";
import { formatLedgerCsv } from "../../domain/portfolio/ledger-csv.ts";
import type { Overview } from "../../domain/portfolio/overview.ts";
import type { Comparison } from "../../domain/portfolio/performance.ts";
import { buildReflection, type Reflection } from "../../domain/portfolio/reflection.ts";
import { buildStateFile } from "../../domain/portfolio/state-file.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import type { PortfolioView } from "../../domain/portfolio/view.ts";
import type { Dependencies } from "../dependencies.ts";
import { loadProcessedPortfolio } from "./account-events.ts";
import { correctLedger } from "./corrections.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { placeManualTrade, type TradeRequest } from "./manual.ts";
import { buildOverview } from "./overview.ts";
import { comparePortfolio } from "./performance.ts";
import { loadPortfolioView, computePortfolioValuations, toPortfolioView, loadHoldingSplits } from "./valuation.ts";

const RECENT_OCCURRENCE_COUNT = 10;

export async function exportState(
  { db, market }: MarketDependencies,
  portfolio: Portfolio,
): Promise<Record<string, unknown>> {
  const { id, startingAmount, persona } = portfolio;
  const [{ date: today }, entries] = await Promise.all([market.getTime(), loadEntries(db, id)]);
  // The file is dated today, so it must include a split that the ledger does not have yet.
  const splits = await loadHoldingSplits(market, today, portfolio.lots);
  const isSameSource = validatePriceSource(portfolio, market.source) === undefined;
  const pendingSplits = isSameSource ? buildSplitPostings(portfolio, (ticker) => splits(ticker).value ?? []) : [];
  return buildStateFile([...entries, ...pendingSplits.map(({ entry }) => entry)], {
    startingAmount,
    currency: persona.currency,
    today,
  });
}

export function createPortfolioService(dependencies: Dependencies) {
  const { db, market, now } = dependencies;
  const loadView = async (id: string): Promise<PortfolioView> =>
    loadPortfolioView(dependencies, await loadPortfolio(db, id));

  async function listGuidance(id: string): Promise<Guidance[]> {
    await loadPortfolio(db, id);
    return listStandingGuidance(db, id, (await market.getTime()).date);
  }

  return {
    async listPortfolios(archived: boolean): Promise<PortfolioView[]> {
      const portfolios = await listPortfolios(db, { archived });
      const valuations = await computePortfolioValuations(dependencies, portfolios);
      return valuations.map((valuation, index) => toPortfolioView(portfolios[index] as Portfolio, valuation));
    },

    async getPortfolio(id: string) {
      const portfolio = await loadPortfolio(db, id);
      const [view, yaml, openOrders, row, slots, hasPrices] = await Promise.all([
        loadPortfolioView(dependencies, portfolio),
        loadPersonaSource(db, portfolio),
        listOpenOrderViews(db, id),
        findSchedule(db, id),
        listScheduleOccurrences(db, id, { limit: RECENT_OCCURRENCE_COUNT }),
        market.source !== "files" || findLastStoredDay(db, market.source).then((day) => day !== undefined),
      ]);
      const schedule = row ? toScheduleView(row, now()) : null;
      return { ...view, strategy: portfolio.persona.strategy, yaml, openOrders, schedule, slots, hasPrices };
    },

    getOverview: (): Promise<Overview> => buildOverview(dependencies),
    getPerformance: async (id: string): Promise<Comparison> =>
      comparePortfolio(dependencies, await loadPortfolio(db, id)),

    async getReflection(id: string): Promise<Reflection & { currency: string }> {
      const { currency } = (await loadPortfolio(db, id)).persona;
      return { ...buildReflection(await loadEntries(db, id), currency), currency };
    },

    listEntries: async (id: string, filter: Parameters<typeof loadEntryPage>[2]): ReturnType<typeof loadEntryPage> =>
      loadEntryPage(db, (await loadPortfolio(db, id)).id, filter),

    exportState: async (id: string): Promise<Record<string, unknown>> =>
      exportState(dependencies, await loadPortfolio(db, id)),

    async exportCsv(id: string): Promise<string> {
      const { currency } = (await loadPortfolio(db, id)).persona;
      const entries = (await loadPostings(db, id)).map(({ entry }) => entry);
      return formatLedgerCsv(entries, currency);
    },

    placeTrade: (id: string, request: TradeRequest, key: string): ReturnType<typeof placeManualTrade> =>
      placeManualTrade(dependencies, id, request, key),

    /** Activates the imported stops and targets of `tickers`, or of every holding. */
    async confirmStops(id: string, tickers: string[] | undefined): Promise<PortfolioView> {
      const [{ date }] = await Promise.all([market.getTime(), loadProcessedPortfolio(dependencies, id)]);
      await postEntries(db, id, ({ lots }) => {
        const notHeld = tickers?.filter((ticker) => !lots.some((lot) => lot.ticker === ticker)) ?? [];
        if (notHeld.length > 0) throw new DomainError("invalid", `${id} does not hold ${notHeld.join(", ")}.`);
        return listTickers(lots.filter(({ watched }) => watched === null))
          .filter((ticker) => tickers?.includes(ticker) ?? true)
          .map((ticker) => ({ cause: `confirm/${ticker}/${randomUUID()}`, entry: { kind: "CONFIRM", date, ticker } }));
      });
      return loadView(id);
    },

    async correctLedger(id: string, correction: Correction, key: string = randomUUID()): Promise<PortfolioView> {
      const requestId = deriveId("c", key, JSON.stringify(correction));
      await correctLedger(dependencies, await loadPortfolio(db, id), correction, requestId);
      return loadView(id);
    },

    listGuidance,

    async addGuidance(id: string, { text, until }: { text: string; until: string }, key: string): Promise<Guidance> {
      const [{ date }] = await Promise.all([market.getTime(), loadPortfolio(db, id)]);
      return addGuidance(db, id, { id: deriveId("g", id, key), text, until: resolveUntil(until, date) }, date);
    },

    async removeGuidance(id: string, guidanceId: string): Promise<Guidance[]> {
      await removeGuidance(db, id, guidanceId);
      return listGuidance(id);
    },
  };
}
