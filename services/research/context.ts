// The data sources of research on one date. For a past date, every source returns only what was known by its close.
import type { Db } from "../../db/database.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import type { Market } from "../../domain/market/market.ts";
import type { Edgar } from "../../providers/sec.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import type { HistoricalDataDependencies } from "../backtest/historical-data.ts";
import { createStoredMarket } from "../market/stored-market.ts";
import { createMarketView, type MarketView } from "../market/view.ts";

export interface ResearchContext {
  db: Db;
  now: () => Date;
  date: IsoDate;
  /** True if `date` is today on the live market. Only then may a source that knows only today be used. */
  isLive: boolean;
  /** Quotes and bars as of `date`. */
  market: Market;
  view: MarketView;
  /** Undefined without `SEC_USER_AGENT`, and when the network is off. The caller filters its answers by `date`. */
  edgar: Edgar | undefined;
  /** Defined only if `isLive`. */
  callYahoo: CallYahoo | undefined;
}

export interface ResearchDependencies extends HistoricalDataDependencies {
  market: Market;
}

export interface ResearchScope {
  /** Default: the market's date. */
  date?: IsoDate;
  /** Set by a backtest, which reads this source as of the close of `date`, even if that is today. */
  source?: Market["source"];
  /** Makes no network request. */
  offline?: boolean;
}

export async function createResearchContext(
  dependencies: ResearchDependencies,
  scope: ResearchScope = {},
): Promise<ResearchContext> {
  const { db, now, market } = dependencies;
  const date = scope.date ?? (await market.getTime()).date;
  const source = scope.source ?? market.source;
  const externalSources = scope.offline ? undefined : dependencies.externalSources;
  const isLive = source === "yahoo" && scope.source === undefined && date === toNewYorkDate(now());
  const refreshHistory = source === "yahoo" ? externalSources?.yahoo.getHistory : undefined;
  return {
    db,
    now,
    date,
    isLive,
    market: isLive ? market : createStoredMarket({ db, now, source, refreshHistory, findMarketDate: async () => date }),
    view: createMarketView(db, source, date),
    edgar: externalSources?.edgar,
    callYahoo: isLive ? externalSources?.callYahoo : undefined,
  };
}
