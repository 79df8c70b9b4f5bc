// The implementations of the tools on fundamentals.
import type { COMPANY_TOOLS } from "../../agents/research/company-tools.ts";
import { formatFundamentals } from "../../agents/research/fundamentals-text.ts";
import { formatScreen } from "../../agents/research/screen-text.ts";
import { parseScreenQuery } from "../../domain/research/screen.ts";
import type { ResearchContext } from "./context.ts";
import { loadTickerFundamentals } from "./fundamentals.ts";
import { runScreen, SCREEN_DOWNLOAD_TIMEOUT_MS } from "./screen.ts";
import type { ToolHandlers } from "./tool.ts";

export type ScreenContext = ResearchContext & { watchlist: string[]; universe?: string };

export const COMPANY_TOOL_HANDLERS: ToolHandlers<typeof COMPANY_TOOLS, ScreenContext> = {
  get_fundamentals: {
    run: async ({ ticker }, context) => formatFundamentals(await loadTickerFundamentals(context, ticker)),
  },
  screen_stocks: {
    async run({ where, sort, limit, universe, tickers = [] }, context) {
      const query = parseScreenQuery(where, sort);
      // Models often send an empty string or list for an argument that they mean to omit.
      const scope =
        universe || tickers.length > 0
          ? { tickers, universes: universe ? [universe] : [] }
          : { tickers: context.watchlist, universes: context.universe ? [context.universe] : [] };
      // On a past date the result must not depend on the speed of downloads, so there is no timeout.
      const timeoutMs = context.isLive ? SCREEN_DOWNLOAD_TIMEOUT_MS : undefined;
      return formatScreen(await runScreen(context, scope, query, timeoutMs), limit);
    },
  },
};
