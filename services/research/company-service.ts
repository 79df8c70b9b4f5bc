// Imports and reads fundamentals, and runs screens.
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import {
  toFundamentalsView,
  toScreenView,
  type FundamentalsView,
  type ScreenView,
} from "../../domain/research/company-views.ts";
import type { FactsImportResult } from "../../domain/research/facts-import.ts";
import type { ScreenRequest } from "../../domain/research/screen-request.ts";
import { parseScreenQuery } from "../../domain/research/screen.ts";
import type { Dependencies } from "../dependencies.ts";
import { createResearchContext, type ResearchContext } from "./context.ts";
import { importCompanyFacts } from "./facts-import.ts";
import { loadTickerFundamentals } from "./fundamentals.ts";
import { runScreen, SCREEN_DOWNLOAD_TIMEOUT_MS } from "./screen.ts";

const MIN_DATE = "1900-01-01";

/** `requestedDate` defaults to the market's date, and must not be after it. */
export async function createDatedContext(
  dependencies: Dependencies,
  requestedDate: IsoDate | undefined,
): Promise<ResearchContext> {
  const { date: marketDate } = await dependencies.market.getTime();
  const date = requestedDate ?? marketDate;
  const advice = { code: "set-option", id: "date" } as const;
  if (date > marketDate) throw new DomainError("invalid", `${date} is after the market's date, ${marketDate}.`, advice);
  if (date < MIN_DATE)
    throw new DomainError("invalid", `${date} is before the earliest supported date, ${MIN_DATE}.`, advice);
  return createResearchContext(dependencies, { date });
}

export function createCompanyService(dependencies: Dependencies) {
  const { db } = dependencies;

  return {
    /** `body` is a `FactsImport` as unparsed JSON. */
    importFundamentals: (body: ArrayBuffer): Promise<FactsImportResult> => importCompanyFacts(dependencies, body),

    async getFundamentals(ticker: string, date?: IsoDate): Promise<FundamentalsView> {
      const context = await createDatedContext(dependencies, date);
      const hints = context.edgar ? [] : ["Import its SEC companyfacts, or set SEC_USER_AGENT on the live market."];
      return toFundamentalsView(await loadTickerFundamentals(context, ticker, hints));
    },

    async runScreen({
      where,
      sort,
      limit,
      date,
      universe,
      tickers = [],
      portfolioId,
    }: ScreenRequest): Promise<ScreenView> {
      const query = parseScreenQuery(where, sort);
      const persona: { watchlist: string[]; universe?: string | null } =
        portfolioId === undefined ? { watchlist: [] } : (await loadPortfolio(db, portfolioId)).persona;
      const scope = {
        tickers: [...tickers, ...persona.watchlist],
        universes: [universe, persona.universe].filter((name) => typeof name === "string"),
      };
      return toScreenView(
        await runScreen(await createDatedContext(dependencies, date), scope, query, SCREEN_DOWNLOAD_TIMEOUT_MS),
        limit,
      );
    },
  };
}
