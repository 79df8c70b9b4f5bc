// The steps of the prompt optimizer: proposing, scoring and concluding experiments.
import Big from "big.js";
import { proposeChange } from "../../agents/optimizer/proposer.ts";
import { listCases, loadScores, listUnscoredFilings } from "../../db/filings/scores.ts";
import { loadVersion, saveVersion } from "../../db/filings/skills.ts";
import { loadJob, type JobRow } from "../../db/jobs.ts";
import { compareVersions, listExperiments, loadMeasuredCosts, saveExperiment } from "../../db/optimizer.ts";
import { CapExceededError } from "../../domain/core/errors.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { toSingleLine, stripControlCharacters } from "../../domain/core/text.ts";
import { listScorableCases, type Case } from "../../domain/filings/cases.ts";
import { deriveVersionId } from "../../domain/filings/skills.ts";
import { UnusableAnswer } from "../../domain/llm/model.ts";
import { validateCandidate } from "../../domain/optimizer/candidate.ts";
import { isImprovement, splitCases, type Split } from "../../domain/optimizer/experiment.ts";
import {
  getBestVersionId,
  findStopReason,
  type Experiment,
  type OptimizationInput,
} from "../../domain/optimizer/optimization.ts";
import { createModelClientFactory, type LlmDependencies } from "../llm.ts";

/** A safety factor on measured costs, because a candidate skill may be longer than the measured ones. */
const COST_MARGIN = "1.15";

interface OptimizerState {
  job: JobRow<OptimizationInput>;
  splits: Record<Split, Case[]>;
  companies: Parameters<typeof validateCandidate>[2];
  experiments: Experiment[];
  bestId: string;
}

async function loadOptimizerState({ db }: LlmDependencies, id: string): Promise<OptimizerState> {
  const [job, cases, experiments] = await Promise.all([
    loadJob<OptimizationInput>(db, id),
    listCases(db, id),
    listExperiments(db, id),
  ]);
  const companies = cases.flatMap(({ about }) => about ?? []);
  return {
    job,
    splits: splitCases(listScorableCases(cases)),
    companies,
    experiments,
    bestId: getBestVersionId(job.input.versionId, experiments),
  };
}

/** Estimates the total budget required for the cost so far, one more experiment and the final test set. */
async function estimateRequiredBudget({ db }: LlmDependencies, { job, splits, bestId }: OptimizerState): Promise<Big> {
  const [costs, unscoredFilings] = await Promise.all([
    loadMeasuredCosts(db, job.id),
    listUnscoredFilings(db, job.id, bestId, splits.validation),
  ]);
  const filingCount = splits.screen.length + splits.validation.length + unscoredFilings.length + 2 * splits.test.length;
  return Big(costs.filingUsd)
    .times(filingCount)
    .plus(costs.proposalUsd)
    .times(COST_MARGIN)
    .plus(costs.reservedUsd)
    .plus(job.costUsd);
}

async function createExperiment(
  dependencies: LlmDependencies,
  { job, splits, companies, experiments, bestId }: OptimizerState,
  signal: AbortSignal,
): Promise<Experiment> {
  const number = experiments.length + 1;
  const [{ skills }, scores] = await Promise.all([
    loadVersion(dependencies.db, bestId),
    loadScores(dependencies.db, job.id, bestId),
  ]);
  const rejected = {
    number,
    status: "rejected",
    parentId: bestId,
    versionId: null,
    screen: null,
    validation: null,
  } as const;
  try {
    const clientFactory = createModelClientFactory(
      dependencies,
      job,
      `experiment-${number}`,
      job.input.proposer,
      signal,
    );
    const change = await proposeChange(
      clientFactory,
      skills,
      experiments,
      splits.screen.flatMap(({ filingId }) => scores.get(filingId) ?? []),
    );
    const experimentFields = { ...rejected, skill: change.skill, hypothesis: toSingleLine(change.hypothesis, 400) };
    const candidateSkills = { ...skills, [change.skill]: stripControlCharacters(change.text).trim() };
    const isDuplicate = [job.input.versionId, ...experiments.map(({ versionId }) => versionId)].includes(
      deriveVersionId(candidateSkills),
    );
    const rejectionReason = isDuplicate
      ? "It has been tried already."
      : validateCandidate(skills[change.skill], candidateSkills[change.skill], companies);
    if (rejectionReason !== undefined) return { ...experimentFields, objection: rejectionReason };
    const versionId = await saveVersion(dependencies.db, {
      skills: candidateSkills,
      parentId: bestId,
      note: `${job.id}, experiment ${number}: ${experimentFields.hypothesis}`,
    });
    return { ...experimentFields, status: "running", versionId, objection: null };
  } catch (error) {
    if (!(error instanceof UnusableAnswer)) throw error;
    return { ...rejected, skill: null, hypothesis: "None.", objection: toSingleLine(error.message, 400) };
  }
}

export function createOptimizerSteps(dependencies: LlmDependencies) {
  const { db } = dependencies;
  return {
    async getVersionIds(id: string): Promise<{ baselineId: string; bestId: string }> {
      const { job, bestId } = await loadOptimizerState(dependencies, id);
      return { baselineId: job.input.versionId, bestId };
    },

    listUnscoredInSplit: async (id: string, split: Split, versionId: string): Promise<string[]> =>
      listUnscoredFilings(db, id, versionId, (await loadOptimizerState(dependencies, id)).splits[split]),

    /** Returns the number of the next experiment, or the reason to stop. */
    async planNextExperiment(id: string): Promise<{ number: number } | { stop: string }> {
      const state = await loadOptimizerState(dependencies, id);
      const { job, experiments, splits } = state;
      if (experiments.at(-1)?.status === "running") return { number: experiments.length };
      const [requiredBudget, baseline] = await Promise.all([
        estimateRequiredBudget(dependencies, state),
        loadScores(db, id, job.input.versionId),
      ]);
      // Once the test set has been used, a higher budget allows no further experiments.
      const isBudgetExhausted =
        requiredBudget.gt(job.maxCostUsd) || splits.test.some(({ filingId }) => baseline.has(filingId));
      if (isBudgetExhausted && experiments.length === 0) {
        throw new CapExceededError(
          `One experiment and the sealed test need a budget of about ${formatUsd(requiredBudget.round(2, Big.roundUp))}, at the costs measured so far.`,
        );
      }
      const stopReason =
        findStopReason(job.input, experiments) ??
        (isBudgetExhausted ? "The budget does not cover another experiment." : undefined);
      return stopReason === undefined ? { number: experiments.length + 1 } : { stop: stopReason };
    },

    /** Returns the candidate's version id, or null if the candidate is rejected before scoring. */
    async proposeExperiment(id: string, number: number, signal: AbortSignal): Promise<string | null> {
      const state = await loadOptimizerState(dependencies, id);
      const experiment = state.experiments[number - 1] ?? (await createExperiment(dependencies, state, signal));
      await saveExperiment(db, id, experiment);
      return experiment.versionId;
    },

    /** Compares the candidate with its parent, stores the outcome, and returns whether it passed. */
    async judgeExperiment(id: string, number: number, split: "screen" | "validation"): Promise<boolean> {
      const { splits, experiments } = await loadOptimizerState(dependencies, id);
      const experiment = experiments[number - 1] as Experiment;
      const comparison = await compareVersions(db, id, splits[split], experiment.parentId, experiment.versionId ?? "");
      if (!comparison) throw new Error(`Experiment ${number} lacks scores on the ${split} set`);
      const passed = isImprovement(split, comparison);
      const [passedStatus, failedStatus] =
        split === "screen" ? (["running", "screened-out"] as const) : (["kept", "discarded"] as const);
      await saveExperiment(db, id, {
        ...experiment,
        [split]: comparison,
        status: passed ? passedStatus : failedStatus,
      });
      return passed;
    },
  };
}
