// One experiment at the default set size, through the real pipeline, scorer and decision, with no server.
import { scoreFiling } from "../../agents/filings/judge.ts";
import type { ModelClientFactory } from "../../agents/llm/generate-object.ts";
import { CURRENT_FIGURE_SET } from "../../domain/filings/figure-set.ts";
import { DEFAULT_TICKERS } from "../../domain/filings/filing.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { readFiling, type ParsedFiling } from "../../domain/filings/read-filing.ts";
import type { GroundTruth } from "../../domain/filings/ground-truth.ts";
import { NO_USAGE, formatPrompt } from "../../domain/llm/model.ts";
import { compareScores, DEFAULT_YEARS, isImprovement, splitCases } from "../../domain/optimizer/experiment.ts";
import { answerAsAnalyst } from "./fake-analyst.ts";

const splits = splitCases(
  DEFAULT_TICKERS.flatMap((company, index) =>
    Array.from({ length: DEFAULT_YEARS }, (_, back) => {
      const html = generateFiling({ ticker: company, company, year: 2025 - back, seed: index * 10 + back });
      return {
        filingId: `${company}${back}`,
        company,
        periodEnd: `${2025 - back}`,
        ...(readFiling([html]) as ParsedFiling),
      };
    }),
  ),
);

/** Tries adding `sentence` to the extractor's skill. The gain is the one on validation, if it got that far. */
async function tryChange(sentence: string, seed: number): Promise<{ kept: boolean; gain?: number }> {
  const asker: ModelClientFactory = {
    model: { name: "fake", rates: null, contextTokens: 100_000, maxOutputTokens: 1_000, maxSearches: 0 },
    prompts: () => "",
    createClient: async () => ({
      prompts: () => "",
      supportsSearchWithJson: false,
      call: async (_part, { prompt }) => ({
        raw: null,
        reply: { text: answerAsAnalyst(formatPrompt(prompt), { seed }), sources: [], usage: NO_USAGE, paused: false },
      }),
    }),
  };
  const scoreCase = async ({ evidence, truth }: ParsedFiling, extractor: string): Promise<number> =>
    (
      await scoreFiling(
        { ...asker, evidence, skills: { extractor, analyst: "", synthesizer: "" }, figureSet: CURRENT_FIGURE_SET },
        asker,
        truth as GroundTruth,
        1,
      )
    ).score;
  const compareVersions = async (split: "screen" | "validation") =>
    compareScores(
      await Promise.all(
        splits[split].map(async (item) => ({
          company: item.company,
          before: await scoreCase(item, "Read."),
          after: await scoreCase(item, `Read. ${sentence}`),
        })),
      ),
    );
  if (!isImprovement("screen", await compareVersions("screen"))) return { kept: false };
  const validation = await compareVersions("validation");
  return { kept: isImprovement("validation", validation), gain: validation.gain.mean };
}

export async function measureAcceptanceRate(
  sentence: string,
  trials: number,
  firstSeed = 1,
): Promise<{ share: number; meanGain: number }> {
  const results = [];
  for (let seed = firstSeed; seed < firstSeed + trials; seed++) results.push(await tryChange(sentence, seed));
  const gains = results.flatMap(({ gain }) => gain ?? []);
  return {
    share: results.filter(({ kept }) => kept).length / trials,
    meanGain: gains.reduce((total, gain) => total + gain) / gains.length,
  };
}
