// Requests a skill change from the proposer model. It has no tools, so the prompt that is built here is its only input.
import type { Score } from "../../domain/filings/score.ts";
import { STAGES } from "../../domain/filings/brief.ts";
import type { Skills } from "../../domain/filings/skills.ts";
import { proposedChangeSchema, type ProposedChange } from "../../domain/optimizer/candidate.ts";
import type { Experiment } from "../../domain/optimizer/optimization.ts";
import { generateObject, wrapInTag, type ModelClientFactory } from "../llm/generate-object.ts";

const MAX_HISTORY_EXPERIMENTS = 30;

/** Formats an experiment's outcome without its scores, so that held-out scores do not leak to the proposer. */
function formatHistoryLine({ number, skill, hypothesis, status, objection: rejectionReason }: Experiment): string {
  return `${number}. ${skill ?? "no skill"}: ${hypothesis} Outcome: ${status}. ${rejectionReason ?? ""}`.trim();
}

function formatFailureLines({ misses, judgement, crash, efficiency }: Score, index: number): string[] {
  const lines = [
    ...(crash === null ? [] : [`It crashed: ${crash}`]),
    ...misses.map(({ figure, why: reason }) => `${figure}: ${reason}.`),
    ...(judgement ? [`A reader's critique: ${judgement.critique.replace(/\$?\d[\d,.]*\d/g, "#")}`] : []),
    ...(crash === null && efficiency < 1 ? ["It used too many tokens."] : []),
  ];
  return [`Filing ${index + 1}`, ...lines.map((line) => `- ${line}`)];
}

/** `screeningScores` are the scores of `skills` on the screening companies. */
export function proposeChange(
  clientFactory: ModelClientFactory,
  skills: Skills,
  history: readonly Experiment[],
  screeningScores: readonly Score[],
): Promise<ProposedChange> {
  const task = [
    ...STAGES.map((stage) => wrapInTag(stage, skills[stage])),
    wrapInTag(
      "history",
      history.slice(-MAX_HISTORY_EXPERIMENTS).map(formatHistoryLine).join("\n") || "Nothing has been tried.",
    ),
    wrapInTag("failures", screeningScores.flatMap(formatFailureLines).join("\n")),
    clientFactory.prompts("proposer"),
  ].join("\n\n");
  return generateObject(clientFactory, "proposer", { shared: [], task }, proposedChangeSchema, () => {
    throw new Error("The mock model cannot propose a skill: the proposer role requires an LLM");
  });
}
