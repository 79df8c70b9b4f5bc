// The handlers of the tools on filings, insiders and earnings, and the contexts in which each is offered.
import type { FILING_TOOLS } from "../../agents/research/filing-tools.ts";
import type { ResearchContext } from "./context.ts";
import { describeEarnings } from "./earnings.ts";
import { listFilings, readEarningsRelease, readFilingPage, searchFilings } from "./filing-documents.ts";
import type { FilingToolContext } from "./filing-text.ts";
import { describeInsiderTrades, findInsiderBuys } from "./insider-trades.ts";
import { listMarketMovers } from "./market-movers.ts";
import type { ToolHandlers } from "./tool.ts";

export type { FilingToolContext };

const hasEdgar = ({ edgar }: ResearchContext): boolean => edgar !== undefined;
const hasLiveYahoo = ({ callYahoo }: ResearchContext): boolean => callYahoo !== undefined;
const hasLiveEdgar = (context: ResearchContext): boolean => context.isLive && hasEdgar(context);
const hasAnySource = (context: ResearchContext): boolean => hasEdgar(context) || hasLiveYahoo(context);

export const FILING_TOOL_HANDLERS: ToolHandlers<typeof FILING_TOOLS, FilingToolContext> = {
  list_filings: { run: listFilings },
  read_filing: { run: readFilingPage },
  get_earnings_release: { isAvailable: hasEdgar, run: readEarningsRelease },
  get_insider_trades: { isAvailable: hasAnySource, run: describeInsiderTrades },
  get_earnings: { isAvailable: hasAnySource, run: describeEarnings },
  list_market_movers: { isAvailable: hasLiveYahoo, run: listMarketMovers },
  find_insider_buys: { isAvailable: hasLiveEdgar, run: (_input, context) => findInsiderBuys(context) },
  search_filings: { isAvailable: hasLiveEdgar, run: searchFilings },
};
