// Scores one filing's brief. The judge's instructions are a prompt and not a skill, so skill versions cannot change
// them.
import { toSingleLine } from "../../domain/core/text.ts";
import type { Findings } from "../../domain/filings/brief.ts";
import { formatEvidence } from "../../domain/filings/evidence.ts";
import {
  buildFailedScore,
  judgementSchema,
  computeScore,
  type Judgement,
  type Score,
} from "../../domain/filings/score.ts";
import type { GroundTruth } from "../../domain/filings/ground-truth.ts";
import { estimateTokens } from "../../domain/llm/cost.ts";
import { formatPrompt, UnusableAnswer } from "../../domain/llm/model.ts";
import { generateObject, wrapInTag, type ModelClientFactory } from "../llm/generate-object.ts";
import { runPipeline, type Pipeline } from "./pipeline.ts";

const toFivePointScore = (fraction: number): number => 1 + Math.round(4 * fraction);

/** Scores `Findings` from counts of citations, points and contradictions. It does not assess truth or relevance. */
function createMockJudgement({ extraction, analysis, brief }: Findings): Judgement {
  const points = [...analysis.trends, ...analysis.risks, ...brief.bullCase, ...brief.bearCase, ...brief.reasons];
  const uncitedCount = points.filter(({ lines }) => lines.length === 0).length + extraction.withheld.length;
  const bullPointCount = brief.bullCase.length;
  const bearPointCount = brief.bearCase.length;
  const {
    totalRevenue,
    costOfRevenue,
    grossProfit,
    totalAssets,
    totalLiabilities,
    cashAndEquivalents,
    longTermDebt,
    netMargin,
  } = extraction;
  const isPartLarger = (part: string | null, whole: string | null): boolean =>
    part !== null && whole !== null && Number(part) > Number(whole);
  const contradictionCount = [
    isPartLarger(grossProfit, totalRevenue),
    isPartLarger(cashAndEquivalents, totalAssets),
    isPartLarger(longTermDebt, totalLiabilities),
    grossProfit !== null &&
      costOfRevenue !== null &&
      Math.abs((Number(grossProfit) + Number(costOfRevenue)) / Number(totalRevenue) - 1) > 0.02,
    brief.rating === "positive" && (bullPointCount === 0 || Number(netMargin) < 0),
    brief.rating === "negative" && bearPointCount === 0,
  ].filter(Boolean).length;
  return {
    critique: `Uncited or withheld claims: ${uncitedCount}. Bull points: ${bullPointCount}. Bear points: ${bearPointCount}. Contradictions: ${contradictionCount}.`,
    citation: toFivePointScore(
      points.length === 0 ? 0 : 1 - uncitedCount / (points.length + extraction.withheld.length),
    ),
    balance: toFivePointScore(Math.min(bullPointCount, bearPointCount) / Math.max(1, bullPointCount, bearPointCount)),
    consistency: Math.max(1, 5 - 2 * contradictionCount),
  };
}

/**
 * Reports each call's tokens to `addTokens`. Stored answers count too, so that a score does not depend on the cache.
 */
function addTokenCounter(pipeline: Pipeline, addTokens: (tokens: number) => void): Pipeline {
  return {
    ...pipeline,
    async createClient(role, key) {
      const client = await pipeline.createClient(role, key);
      return {
        ...client,
        async call(part, request) {
          const answer = await client.call(part, request);
          const { usage, text } = answer.reply;
          addTokens(
            usage
              ? usage.inputTokens + usage.outputTokens
              : estimateTokens(formatPrompt(request.prompt) + text, "typical"),
          );
          return answer;
        },
      };
    },
  };
}

const catchUnusableAnswer = (error: unknown): UnusableAnswer | Promise<never> =>
  error instanceof UnusableAnswer ? error : Promise.reject(error);

/** Retries once after an unusable answer. Answers are cached by prompt, so the retry's prompt includes `attempt`. */
async function requestJudgement(
  judge: ModelClientFactory,
  evidence: Pipeline["evidence"],
  findings: Findings,
  attempt: number,
): Promise<Judgement> {
  const shared = [`${judge.prompts("filing")}\n\n${wrapInTag("evidence", formatEvidence(evidence))}`];
  const task = `${wrapInTag("work", findings)}\n\n${judge.prompts("judge")}`;
  const requestScores = (text: string): Promise<Judgement> =>
    generateObject(judge, "judge", { shared, task: text }, judgementSchema, () => createMockJudgement(findings));
  const firstAttempt = await requestScores(task).catch(catchUnusableAnswer);
  const judgement =
    firstAttempt instanceof UnusableAnswer
      ? await requestScores(`${task}\n\n${wrapInTag("retry", String(attempt))}`)
      : firstAttempt;
  return { ...judgement, critique: toSingleLine(judgement.critique, 600) };
}

/** An `UnusableAnswer` from the pipeline scores zero. Any other error is unrelated to the skills, and is rethrown. */
export async function scoreFiling(
  pipeline: Pipeline,
  judge: ModelClientFactory,
  groundTruth: GroundTruth,
  attempt: number,
): Promise<Score> {
  const { evidence } = pipeline;
  let tokens = 0;
  const findings = await runPipeline(addTokenCounter(pipeline, (tokenCount) => (tokens += tokenCount))).catch(
    catchUnusableAnswer,
  );
  if (findings instanceof UnusableAnswer) return buildFailedScore(toSingleLine(findings.message, 500));
  const judgement = await requestJudgement(judge, evidence, findings, attempt);
  return computeScore({ evidence, truth: groundTruth }, { extraction: findings.extraction, judgement, tokens });
}
