// Suggests the options of a new backtest from the current data and the personas.
import { listPricedTickers } from "../../db/market/series.ts";
import { listPortfolios } from "../../db/portfolio/portfolios.ts";
import { backtestRequestSchema } from "../../domain/backtest/config.ts";
import { getPersonaDefaults, type BacktestDefaults } from "../../domain/backtest/defaults.ts";
import { addDays } from "../../domain/core/dates.ts";
import type { Dependencies } from "../dependencies.ts";

const DEFAULT_SPAN_DAYS = 365;
const MAX_SUGGESTED_TICKERS = 3;

export async function loadBacktestDefaults({ db, market, benchmark }: Dependencies): Promise<BacktestDefaults> {
  const [{ date: end }, portfolios] = await Promise.all([market.getTime(), listPortfolios(db, { archived: false })]);
  const start = addDays(end, -DEFAULT_SPAN_DAYS);
  const importedTickers = market.source === "files" ? await listPricedTickers(db, "files", end) : [];
  const tickers = importedTickers.filter((ticker) => ticker !== benchmark).slice(0, MAX_SUGGESTED_TICKERS);
  const { step, seed, concurrency, model } = backtestRequestSchema.parse({ tickers: [benchmark], start, end });
  return {
    ...getPersonaDefaults(undefined),
    tickers,
    model,
    start,
    end,
    step,
    benchmark,
    source: market.source,
    seed,
    concurrency,
    personas: portfolios.map(({ id, persona }) => ({
      id,
      name: persona.name,
      tickers: persona.watchlist.length > 0 ? persona.watchlist : tickers,
      model: persona.model,
      ...getPersonaDefaults(persona),
    })),
  };
}
