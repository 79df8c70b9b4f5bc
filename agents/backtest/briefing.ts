// Renders a snapshot as the brief for one backtest cell.
import type { Arm, Config } from "../../domain/backtest/config.ts";
import { NEWS_DAYS, type Snapshot } from "../../domain/backtest/snapshot.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Briefing, BriefSection, Plan, ResearchSetup } from "../../domain/deliberation/deliberation.ts";
import { scoreSentiment } from "../../domain/market/news.ts";
import type { Statement } from "../../domain/market/statements.ts";
import type { Technicals } from "../../domain/market/technicals.ts";
import { formatLevel, formatCompact } from "../../domain/research/format.ts";
import { describeTechnicals, TECHNICALS_LEGEND } from "../market/technicals.ts";
import { extractCallFacts, type CallFacts } from "./mock.ts";

const DAYS_BETWEEN_CLOSES = 10;
const SPAN_LABELS = { year: "Year to", quarter: "Quarter to", balance: "Balance on" };

function formatSampledCloses({ bars }: Snapshot): string {
  let closes = "";
  for (let index = (bars.length - 1) % DAYS_BETWEEN_CLOSES; index < bars.length; index += DAYS_BETWEEN_CLOSES) {
    closes += ` ${formatLevel(bars[index]?.close ?? NaN)}`;
  }
  return closes;
}

function describeStatement({ span, end, figures }: Statement): string {
  const formattedFigures = Object.entries(figures).map(
    ([metric, value]) => `${metric} ${metric === "diluted EPS" ? value.toFixed(2) : formatCompact(value)}`,
  );
  return `- ${SPAN_LABELS[span]} ${end}: ${formattedFigures.join(", ")}`;
}

function buildSections(snapshot: Snapshot, technicals: Technicals): BriefSection[] {
  const { news, statements } = snapshot;
  const legend = technicals.forecast ? TECHNICALS_LEGEND : "Days are trading days.";
  const closes = `Every ${DAYS_BETWEEN_CLOSES}th close, oldest first:${formatSampledCloses(snapshot)}`;
  const sections = [
    { id: "technicals", text: `## Technicals\n${legend}\n- ${describeTechnicals(technicals)}\n- ${closes}` },
  ];
  if (news.length > 0) {
    const lines = news.map(
      ({ at, title, publisher }) =>
        `- ${at.slice(0, 10)} "${toSingleLine(title, 200)}"${publisher && ` (${toSingleLine(publisher, 40)})`}`,
    );
    sections.push({ id: "news", text: [`## Headlines of the last ${NEWS_DAYS} days`, ...lines].join("\n") });
  }
  if (statements?.length) {
    sections.push({
      id: "fundamentals",
      text: ["## Statements as filed, in dollars", ...statements.map(describeStatement)].join("\n"),
    });
  }
  return sections;
}

/** Builds the briefing from `snapshot`. It includes no portfolio, memory or search results, and its tools read its date. */
export function buildBriefing(
  snapshot: Snapshot,
  allTechnicals: Technicals,
  config: Config,
  arm: Arm,
  research?: ResearchSetup,
): { briefing: Briefing<CallFacts>; plan: Plan } {
  const { ticker, date, news } = snapshot;
  const technicals = arm.forecast ? allTechnicals : { ...allTechnicals, forecast: null };
  const usesSentiment = arm.sentiment && news.length > 0;
  const sentiment = usesSentiment ? scoreSentiment(news) : 0;
  const core =
    `## Strategy\n${config.strategy}\n\n## The call\n` +
    `A BUY is held for ${config.horizon} days from the next open, pays ${config.costBps} basis points, and is measured against ${config.benchmark}. ` +
    `${config.short ? "A SELL goes short on the same terms, and a HOLD stays" : "A SELL or a HOLD stays"} in cash.\n` +
    `The ticker is ${ticker}, and the date is ${date}, after the close.\n` +
    `Sentiment: ${usesSentiment ? `${sentiment.toFixed(2)} from -1 to 1, by counting words in the headlines` : "neutral, by assumption"}.`;
  const sections = buildSections(snapshot, technicals);
  return {
    briefing: {
      question: "call",
      core,
      sections,
      facts: extractCallFacts(technicals, sentiment),
      research: research && { ...research, scope: { ...research.scope, date } },
    },
    plan: {
      mode: arm.mode,
      rounds: arm.rounds,
      includeNeutral: arm.includeNeutral,
      sections: sections.map(({ id }) => id),
    },
  };
}
