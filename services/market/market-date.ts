// Moves the market date of imported prices, and processes the days in between for every portfolio.
import { findHomeState, saveHomeState } from "../../db/home-state.ts";
import { findLastStoredDay, listSeries } from "../../db/market/series.ts";
import { listPortfolios } from "../../db/portfolio/portfolios.ts";
import { addDays, findEarliestDate, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { getNextTradingDay } from "../../domain/market/calendar.ts";
import { getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import type { MarketDateView } from "../../domain/market/market-date.ts";
import { processDuePortfolios } from "../portfolio/account-events.ts";
import type { MarketDependencies } from "../portfolio/end-of-day.ts";

/** Guards against a mistyped date, because ledger processing cannot be reversed. */
const MAX_DAYS_PAST_PRICES = 31;

export interface MarketDateChange {
  date: IsoDate;
  previousDate: IsoDate;
}

export async function loadMarketDateView({ db, market }: MarketDependencies): Promise<MarketDateView> {
  const [{ date }, storedDate, lastDate, series, portfolios] = await Promise.all([
    market.getTime(),
    findHomeState(db, "marketDate"),
    findLastStoredDay(db, "files"),
    listSeries(db, "files"),
    listPortfolios(db, { archived: true }),
  ]);
  const calendars = new Set(series.map(({ ticker }) => getExchangeCalendar(ticker)));
  const processedDates = portfolios.flatMap(({ priceSource, lastProcessedDate }) =>
    priceSource === "files" ? (lastProcessedDate ?? []) : [],
  );
  return {
    source: market.source,
    date,
    followsLastDate: storedDate === undefined,
    firstDate: series.map(({ from }) => from).sort()[0] ?? null,
    lastDate: lastDate ?? null,
    nextTradingDate: findEarliestDate(...[...calendars].map((calendar) => getNextTradingDay(date, calendar))) ?? null,
    nextWeekDate: addDays(date, 7),
    lastProcessedDate: processedDates.sort().at(-1) ?? null,
  };
}

/** Sets the market date to `requested`. The value `latest` makes it track the last imported date. */
export async function advanceMarketDate(
  dependencies: MarketDependencies,
  requested: string,
): Promise<MarketDateChange> {
  const { db, market } = dependencies;
  if (market.source !== "files")
    throw new DomainError(
      "conflict",
      "Only imported prices have a market date to move. Restart with COUNCIL_MARKET=files.",
    );
  const [{ date: previousDate }, lastDay, portfolios] = await Promise.all([
    market.getTime(),
    findLastStoredDay(db, "files"),
    listPortfolios(db, { archived: true }),
  ]);
  if (lastDay === undefined)
    throw new DomainError("conflict", "No prices are imported, so there is no market date to move.");
  const date = requested === "latest" ? lastDay : requested;
  if (date > addDays(lastDay, MAX_DAYS_PAST_PRICES))
    throw new DomainError(
      "invalid",
      `The imported prices end on ${lastDay}, more than ${MAX_DAYS_PAST_PRICES} days before ${date}. Import later prices first.`,
    );
  const laterPortfolio = portfolios.find(
    ({ priceSource, lastProcessedDate }) => priceSource === "files" && (lastProcessedDate ?? "") > date,
  );
  if (laterPortfolio && date < previousDate)
    throw new DomainError(
      "conflict",
      `The market date cannot go back to ${date}: the ledger of ${laterPortfolio.persona.name} is processed through ${laterPortfolio.lastProcessedDate}.`,
    );
  await saveHomeState(db, "marketDate", requested === "latest" ? null : { date });
  await processDuePortfolios(dependencies);
  return { date, previousDate };
}
