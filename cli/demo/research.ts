// The demo's research steps: a screen, the analysis of one stock, and a question on a proposal.
import type { ScreenView } from "../../domain/research/company-views.ts";
import type { ProposalQuestion } from "../../domain/research/question.ts";
import type { TickerAnalysis } from "../../domain/research/ticker-analysis.ts";
import { readJson, toIdParameter, type Client } from "../client.ts";
import { followJob } from "../jobs.ts";

export interface DemoResearch {
  screen: ScreenView;
  analysis: TickerAnalysis;
  question: ProposalQuestion;
}

/** The user's own prices come without fundamentals, so their screen uses prices alone. */
export async function runDemoResearch(
  client: Client,
  watchlist: string[],
  proposalId: string,
  hasFundamentals: boolean,
): Promise<DemoResearch> {
  const where = hasFundamentals ? ["netMargin > 0", "priceToEarnings < 60"] : ["price > 0"];
  await readJson(
    client.universes.$post({
      json: {
        name: "demo",
        content: ["ticker,start_date,end_date", ...watchlist.map((ticker) => `${ticker},2000-01-03,`)].join("\n"),
      },
    }),
  );
  const screen = await readJson(client.screen.$post({ json: { universe: "demo", where, sort: "change30 desc" } }));
  const ticker = screen.rows[0]?.ticker ?? (watchlist[0] as string);
  const [startedAnalysis, startedQuestion] = await Promise.all([
    readJson(client["ticker-analyses"].$post({ json: { ticker }, header: {} })),
    readJson(
      client.proposals[":id"].questions.$post({
        ...toIdParameter(proposalId),
        json: { question: "Why these?" },
        header: {},
      }),
    ),
  ]);
  return {
    screen,
    analysis: await followJob((waitMs) =>
      readJson(client["ticker-analyses"][":id"].$get({ ...toIdParameter(startedAnalysis.id), query: { waitMs } })),
    ),
    question: await followJob((waitMs) =>
      readJson(client.questions[":id"].$get({ ...toIdParameter(startedQuestion.id), query: { waitMs } })),
    ),
  };
}
