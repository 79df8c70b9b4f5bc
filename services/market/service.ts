// Imports and reads prices and news, and reviews the records that validation has held. Every change to the prices is
// followed by the processing of the portfolios that it affects.
import { listPriceIssues, decidePriceIssue, toIssueViews } from "../../db/market/issues.ts";
import { searchImportedListings } from "../../db/market/names.ts";
import { listSeries, loadSeries } from "../../db/market/series.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toPrice } from "../../domain/core/money.ts";
import type { MarketDateView } from "../../domain/market/market-date.ts";
import type { Market, SearchHit } from "../../domain/market/market.ts";
import type { PriceIssueView, Imported } from "../../domain/market/price-import.ts";
import type { SeriesView } from "../../domain/market/series-view.ts";
import type { Series } from "../../domain/market/series.ts";
import type { Dependencies } from "../dependencies.ts";
import { processDuePortfolios } from "../portfolio/account-events.ts";
import { tryStartEndOfDay } from "../workflows.ts";
import { advanceMarketDate, loadMarketDateView, type MarketDateChange } from "./market-date.ts";

const DEFAULT_YAHOO_DAYS = 365;

/** Formats values below 1 with up to six decimals, because old split-adjusted prices lose precision at four. */
function formatOptionalPrice(value: number): string {
  return Math.abs(value) >= 1 ? toPrice(value) : value.toFixed(6).replace(/0{1,4}$/, "");
}

function toSeriesView(
  { bars, dividends, issues = [], ...series }: Series,
  source: "files" | "yahoo",
  from: string,
  to: string,
): SeriesView {
  const isInRange = ({ date }: { date: string }): boolean => date >= from && date <= to;
  const formatNullable = (value: number | null): string | null => (value === null ? null : formatOptionalPrice(value));
  return {
    ...series,
    source,
    bars: bars.filter(isInRange).map(({ date, open, high, low, close, volume }) => {
      return {
        date,
        open: formatNullable(open),
        high: formatNullable(high),
        low: formatNullable(low),
        close: formatOptionalPrice(close),
        volume,
      };
    }),
    splits: series.splits.filter(isInRange),
    dividends: dividends
      .filter(isInRange)
      .map((dividend) => ({ ...dividend, amount: formatOptionalPrice(dividend.amount) })),
    issues: toIssueViews(
      source,
      series.ticker,
      issues.filter(({ date, endDate }) => endDate >= from && date <= to),
    ),
  };
}

export function createMarketService(dependencies: Dependencies) {
  const { db, market, benchmark } = dependencies;
  return {
    getStatus: async (): Promise<{ source: string; date: IsoDate; benchmark: string }> => ({
      source: market.source,
      date: (await market.getTime()).date,
      benchmark,
    }),

    listImportedSeries: (): ReturnType<typeof listSeries> => listSeries(db, "files"),

    /** Without `source`, returns the imported series if there is one, and otherwise Yahoo's. */
    async getSeries(
      ticker: string,
      { from, to = "9999-12-31", source }: { from?: IsoDate; to?: IsoDate; source?: Market["source"] },
    ): Promise<SeriesView> {
      const imported = source === "yahoo" ? undefined : (await loadSeries(db, "files", [ticker])).get(ticker);
      if (imported) return toSeriesView(imported, "files", from ?? "", to);
      if (source === "files" || market.source === "files") {
        const message =
          source === "yahoo" ? "Yahoo is off while COUNCIL_MARKET=files." : `No prices were imported for ${ticker}.`;
        throw new DomainError("not-found", message, { code: "list-prices" });
      }
      const start = from ?? addDays((await market.getTime()).date, -DEFAULT_YAHOO_DAYS);
      const lookup = (await market.getHistory([ticker], start))(ticker);
      if (lookup.missing !== undefined)
        throw new DomainError(lookup.failed ? "unavailable" : "not-found", `${ticker}: ${lookup.missing}.`);
      return toSeriesView(lookup.value, "yahoo", start, to);
    },

    async searchListings(text: string): Promise<SearchHit[]> {
      const lookup =
        market.source === "files"
          ? { value: await searchImportedListings(db, text) }
          : await market.searchListings(text);
      if (!lookup.value) throw new DomainError("unavailable", lookup.missing);
      return lookup.value;
    },

    async importPrices(readBody: () => Promise<ArrayBuffer>): Promise<{ imported: Imported[]; notes: string[] }> {
      const imported = await dependencies.importPrices(readBody);
      if (market.source !== "files")
        return {
          imported,
          notes: [
            "Runs use Yahoo's prices. To use these, switch the price source on the Prices page, or restart with COUNCIL_MARKET=files.",
          ],
        };
      await processDuePortfolios(dependencies, { isImport: true });
      return { imported, notes: [] };
    },

    importNews: dependencies.importNews,

    listPriceIssues: async (includeDecided: boolean): Promise<PriceIssueView[]> =>
      (await listPriceIssues(db)).filter(({ status }) => includeDecided || status === "held"),

    async decidePriceIssue(decision: Parameters<typeof decidePriceIssue>[1]): Promise<PriceIssueView[]> {
      const issues = await decidePriceIssue(db, decision, market.source);
      await processDuePortfolios(dependencies);
      return issues;
    },

    getMarketDate: (): Promise<MarketDateView> => loadMarketDateView(dependencies),

    async advanceMarketDate(date: string): Promise<MarketDateChange> {
      const change = await advanceMarketDate(dependencies, date);
      // This stores the shadow accounts' days, which each read would otherwise have to project.
      await tryStartEndOfDay(dependencies);
      return change;
    },
  };
}
