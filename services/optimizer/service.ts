// Starts the prompt optimizer, and reads its runs with their experiments.
import { z } from "zod";
import { listCases } from "../../db/filings/scores.ts";
import { loadVersion } from "../../db/filings/skills.ts";
import { toJobView, listJobs, loadJob, type JobRow } from "../../db/jobs.ts";
import { compareVersions, listExperiments } from "../../db/optimizer.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { listScorableCases, hasTruth, type Case } from "../../domain/filings/cases.ts";
import { getCommonFigureSet } from "../../domain/filings/figure-set.ts";
import { diffSkills } from "../../domain/filings/skills.ts";
import { MOCK } from "../../domain/llm/label.ts";
import { splitCases, MIN_COMPANIES } from "../../domain/optimizer/experiment.ts";
import {
  getBestVersionId,
  describeTestResult,
  optimizationHeadSchema,
  optimizationRequestSchema,
  type Experiment,
  type Optimization,
  type OptimizationInput,
} from "../../domain/optimizer/optimization.ts";
import { formatResultsTsv } from "../../domain/optimizer/results.ts";
import type { Dependencies } from "../dependencies.ts";
import { planCaseSet, resolveRequestModel } from "../filings/service.ts";
import { waitForJob, startJob } from "../jobs.ts";

type OptimizationHead = z.output<typeof optimizationHeadSchema>;

function toOptimizationHead(job: JobRow<OptimizationInput>): OptimizationHead {
  const { model, judge, proposer, versionId } = job.input;
  return { ...toJobView(job), model: model.name, judge: judge.name, proposer: proposer.name, baselineId: versionId };
}

const listCompanies = (cases: readonly Case[]): string[] => [...new Set(cases.map(({ company }) => company))].sort();

export function createOptimizerService(dependencies: Dependencies) {
  const { db } = dependencies;

  async function loadExperimentView(job: JobRow, experiment: Experiment): Promise<Optimization["experiments"][number]> {
    const { parentId, versionId } = experiment;
    const [before, after] = await Promise.all([loadVersion(db, parentId), loadVersion(db, versionId ?? parentId)]);
    // The stored status stays `running`, so that a resume continues the experiment.
    const status = experiment.status === "running" && job.status !== "running" ? "interrupted" : experiment.status;
    return { ...experiment, status, diff: diffSkills(before.skills, after.skills) };
  }

  async function loadOptimizationView(job: JobRow<OptimizationInput>): Promise<Optimization> {
    const [rows, experiments] = await Promise.all([listCases(db, job.id), listExperiments(db, job.id)]);
    const cases = listScorableCases(rows);
    const bestId = getBestVersionId(job.input.versionId, experiments);
    const splits = listCompanies(cases).length >= MIN_COMPANIES ? splitCases(cases) : undefined;
    const test =
      splits && job.status === "done"
        ? await compareVersions(db, job.id, splits.test, job.input.versionId, bestId)
        : null;
    return {
      ...toOptimizationHead(job),
      bestId,
      figureSet: getCommonFigureSet(rows),
      companies: Object.fromEntries(
        Object.entries(splits ?? {}).map(([split, casesInSplit]) => [split, listCompanies(casesInSplit)]),
      ),
      leftOut: rows
        .filter((row) => !hasTruth(row))
        .map(({ label, problem, skipReason }) => problem ?? skipReason ?? `${label} has no XBRL truth.`),
      experiments: await Promise.all(experiments.map((experiment) => loadExperimentView(job, experiment))),
      test,
      verdict: test && describeTestResult(test, bestId !== job.input.versionId),
    };
  }

  return {
    async startOptimization(
      request: z.output<typeof optimizationRequestSchema>,
      key: string,
    ): Promise<OptimizationHead> {
      const caseSet = await planCaseSet(dependencies, request);
      const { patience, maxExperiments, budgetUsd, proposer = caseSet.model.name } = request;
      if (caseSet.model.name === MOCK) {
        throw new DomainError(
          "invalid",
          "The mock model is rule-based and ignores skills, so it cannot be optimized. Name an LLM.",
          { code: "set-option", id: "model" },
        );
      }
      if (proposer === MOCK)
        throw new DomainError("invalid", "The mock cannot write a skill. Name an LLM as the proposer.", {
          code: "set-option",
          id: "proposer",
        });
      const input: OptimizationInput = {
        ...caseSet,
        proposer: resolveRequestModel(dependencies, "proposer", proposer),
        patience,
        maxExperiments,
      };
      const job = { key, request, input, maxCostUsd: budgetUsd };
      return toOptimizationHead(await startJob(dependencies, { kind: "optimization", ...job }));
    },

    listOptimizations: async (request: ListRequest): Promise<OptimizationHead[]> =>
      (await listJobs<OptimizationInput>(db, "optimization", request)).map(toOptimizationHead),

    exportResults: async (id: string): Promise<{ tsv: string }> => ({
      tsv: formatResultsTsv(await loadOptimizationView(await loadJob(db, id, "optimization"))),
    }),

    getOptimization: async (id: string, waitMs: number): Promise<Optimization> =>
      loadOptimizationView(await waitForJob(dependencies, id, waitMs, "optimization")),
  };
}
