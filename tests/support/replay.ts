// A service on imported prices whose market date each test sets, with portfolios that trade by hand.
import { processDuePortfolios } from "../../services/portfolio/account-events.ts";
import { startTestService } from "./service.ts";

export const WEEK = ["2025-03-03", "2025-03-04", "2025-03-05", "2025-03-06", "2025-03-07"];

/** A price file for `WEEK`. A number is a bar that does not move, an object overrides columns, and null is no row. */
export function buildWeekFile(days, shared = {}) {
  const rows = days.flatMap((day, index) => {
    if (day === null) return [];
    const { Close, ...columns } = typeof day === "number" ? { Close: day } : day;
    const prices = { Open: Close, High: Close, Low: Close, Close };
    return { Date: WEEK[index], ...prices, Volume: 1_000, Dividends: 0, "Stock Splits": 0, ...shared, ...columns };
  });
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join()).join("\n");
}

export async function startReplayService(env = {}) {
  let marketDate = WEEK[0];
  const service = await startTestService(env, { marketDate: () => marketDate });
  const setDate = (date) => void (marketDate = date);
  const placeTrade = (id, action, ticker, quantity, levels = {}) =>
    service.post(`/portfolios/${id}/trades`, { action, ticker, quantity, ...levels });
  return {
    ...service,
    setDate,
    trade: placeTrade,
    /** Returns the id of a portfolio of 10,000 that pays no fee and bought on the week's first day. */
    async openPosition(ticker, quantity, levels = {}, persona = {}) {
      setDate(WEEK[0]);
      const id = await service.add({ llm_provider: "mock", fee_rate: 0, ...persona });
      await placeTrade(id, "BUY", ticker, quantity, levels);
      return id;
    },
    async readOn(id, date = WEEK[4]) {
      setDate(date);
      await processDuePortfolios(service.dependencies);
      return service.get(`/portfolios/${id}`);
    },
    listEntries: async (id, kind) =>
      (await service.get(`/portfolios/${id}/ledger`)).filter((entry) => entry.kind === kind),
  };
}
