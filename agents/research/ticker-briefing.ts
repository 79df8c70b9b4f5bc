// Renders the brief for the analysis of one ticker.
import type { BriefEvidence, Briefing } from "../../domain/deliberation/deliberation.ts";
import type { MarketBrief, TickerBrief } from "../../domain/portfolio/brief.ts";
import { describeWatchlistTicker, formatBlock } from "../portfolio/briefing.ts";
import { buildMarketSections, listMarketFacts } from "../portfolio/market-sections.ts";
import type { RatingFacts } from "./rating.ts";

const MAX_ITEMS = 6;

export function buildTickerBriefing(
  brief: MarketBrief,
  strategy: string,
): { briefing: Briefing<RatingFacts>; briefEvidence: BriefEvidence } {
  const { date } = brief;
  const tickerBrief = brief.tickers[0] as TickerBrief;
  const { sections, missing } = buildMarketSections(brief, MAX_ITEMS);
  const core = [
    ...formatBlock("Strategy", [strategy]),
    ...formatBlock(`The stock to rate on ${date}`, [describeWatchlistTicker(tickerBrief)]),
    ...formatBlock(
      "Missing from this brief",
      missing.map((gap) => `- ${gap}`),
    ),
  ].join("\n\n");
  const figures = listMarketFacts(brief);
  return {
    briefing: { question: "rating", core, sections, facts: { ticker: tickerBrief.ticker, date, missing, figures } },
    briefEvidence: { facts: figures, text: [core, ...sections.map(({ text }) => text)].join("\n") },
  };
}
