// Starts, previews, reads, cancels and resumes the runs of a persona.
import { findDeliberation } from "../../db/deliberation.ts";
import { listCallLogs, listCalls } from "../../db/llm/calls.ts";
import { assertActive, loadPortfolio, type Portfolio } from "../../db/portfolio/portfolios.ts";
import {
  toRunSummary,
  endRun,
  resumeRun,
  listRuns,
  loadRun,
  createRun,
  type RunRow,
  type NewRun,
} from "../../db/portfolio/runs.ts";
import { listToolCalls } from "../../db/research/tool-calls.ts";
import { findProposal, listProposals } from "../../db/review/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import { CANCELLED } from "../../domain/core/job.ts";
import type { Mode } from "../../domain/deliberation/deliberation.ts";
import type { CallLog } from "../../domain/llm/spend.ts";
import { validateModels, getRoleModel } from "../../domain/portfolio/persona.ts";
import {
  deriveProposalId,
  type RunStatus,
  type Run,
  type Preview,
  type RunSummary,
} from "../../domain/portfolio/run.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import { validateStillPending } from "../../domain/review/decision.ts";
import { getRunWorkflowId, RUN_WORKFLOW, buildRunOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { listCitableToolCalls } from "../research/evidence.ts";
import { loadProposalViews } from "../review/proposals.ts";
import { buildTemporalUrl, tryStartWorkflow, awaitLastAttempt, cancelWork } from "../workflows.ts";
import { previewRun } from "./preview.ts";
import { loadProposalOrigin } from "./proposal-origin.ts";

const LONG_POLL_MS = 25_000;

interface RunRequest {
  /** For this run only. */
  guidance?: string;
  /** Default: the persona's. */
  mode?: Mode;
}

export function createRunService(dependencies: Dependencies) {
  const { db, changes, catalog } = dependencies;

  async function loadRunView(id: string): Promise<Run> {
    // Read the run before its calls, so that an ended run is returned with all of them.
    const row = await loadRun(db, id);
    const run = toRunSummary(row);
    const hasEnded = run.status !== "running";
    const [calls, toolCalls, proposalRow] = await Promise.all([
      listCalls(db, id),
      listToolCalls(db, id),
      hasEnded ? findProposal(db, deriveProposalId(id)) : undefined,
    ]);
    const [proposal = null] = await loadProposalViews(dependencies, proposalRow ? [proposalRow] : []);
    const finishedCount = calls.filter(({ status }) => status !== "reserved").length + toolCalls.length;
    const revision = `${run.status}-${calls.length}-${finishedCount}`;
    return {
      ...run,
      calls,
      toolCalls,
      proposal,
      revision,
      temporalUrl: buildTemporalUrl(dependencies, getRunWorkflowId(id, row.attempt)),
    };
  }

  async function assertRunnable(
    portfolio: Portfolio,
    { mode, revises }: { mode: Mode; revises?: string | null },
  ): Promise<void> {
    const { persona } = portfolio;
    assertActive(portfolio);
    const revisingModel = revises && getRoleModel(persona, (await loadProposalOrigin(db, revises)).decidingRole);
    const problems = revisingModel
      ? catalog.validateModel(revisingModel, persona)
      : validateModels(persona, mode, catalog);
    if (problems.length > 0) throw new DomainError("invalid", problems);
  }

  async function launchRun(
    portfolio: Portfolio,
    run: Pick<NewRun, "id" | "mode" | "guidance" | "revises">,
  ): Promise<Run> {
    await assertRunnable(portfolio, run);
    const status = await createRun(db, { ...run, portfolioId: portfolio.id, personaVersion: portfolio.personaVersion });
    if (status === "running") await tryStartWorkflow(dependencies, RUN_WORKFLOW, buildRunOptions(run.id, portfolio.id));
    return loadRunView(run.id);
  }

  async function loadRunWithWorkflow(id: string): Promise<RunRow & { workflowId: string }> {
    const run = await loadRun(db, id);
    return { ...run, workflowId: getRunWorkflowId(id, run.attempt) };
  }

  return {
    async startRun(portfolioId: string, request: RunRequest, key: string): Promise<Run> {
      const portfolio = await loadPortfolio(db, portfolioId);
      const { guidance = null, mode = portfolio.persona.mode } = request;
      return launchRun(portfolio, { id: deriveId("r", portfolioId, key), mode, guidance });
    },

    /** Starts a run in which the deciding model alone reworks its proposal. The result supersedes that proposal. */
    async reviseProposal(proposalId: string, comment: string, key: string): Promise<Run> {
      const { proposal } = await loadProposalOrigin(db, proposalId);
      const id = deriveId("r", proposalId, key);
      const [latest] = await listProposals(db, { portfolioId: proposal.portfolioId, limit: 1 }, dependencies.now());
      const supersededReason =
        latest?.id === proposalId
          ? undefined
          : `${proposalId} is not the portfolio's latest decision, so it cannot be revised.`;
      const notPendingReason =
        proposal.status === "empty" ? supersededReason : validateStillPending(proposal, dependencies.now());
      // A repeated request finds the proposal superseded by its own revision.
      if (notPendingReason !== undefined && !(await findProposal(db, deriveProposalId(id))))
        throw new DomainError("conflict", notPendingReason);
      const portfolio = await loadPortfolio(db, proposal.portfolioId);
      return launchRun(portfolio, { id, mode: "simple", guidance: comment, revises: proposalId });
    },

    async previewRun(portfolioId: string, request: RunRequest): Promise<Preview> {
      const portfolio = await loadPortfolio(db, portfolioId);
      const { guidance = null, mode = portfolio.persona.mode } = request;
      return previewRun(dependencies, portfolio, { mode, guidance });
    },

    async listRuns(filter: Parameters<typeof listRuns>[1]): Promise<RunSummary[]> {
      if (filter.portfolioId !== undefined) await loadPortfolio(db, filter.portfolioId);
      return (await listRuns(db, filter)).map(toRunSummary);
    },

    /** Waits up to `LONG_POLL_MS` for the run to end, or for a revision other than `after`. */
    async getRun(id: string, { after, wait }: { after?: string; wait?: "end" }): Promise<Run> {
      const hasEnded = ({ status }: { status: RunStatus }): boolean => status !== "running";
      if (wait) await changes.watch({ table: "runs", id }, LONG_POLL_MS, () => loadRun(db, id), hasEnded);
      const isNew = (run: Run): boolean => wait !== undefined || run.revision !== after || hasEnded(run);
      return changes.watch({ id }, LONG_POLL_MS, () => loadRunView(id), isNew);
    },

    listCalls: async (id: string): Promise<CallLog[]> => listCallLogs(db, (await loadRun(db, id)).id),

    /** A revision's list starts with the calls of the runs that it revises, because its lines may cite them. */
    async listToolCalls(id: string): Promise<ToolCallLog[]> {
      const deliberation = await findDeliberation(db, (await loadRun(db, id)).id);
      return deliberation ? listCitableToolCalls(db, deliberation) : [];
    },

    async cancelRun(id: string): Promise<Run> {
      await cancelWork(dependencies, await loadRunWithWorkflow(id), () => endRun(db, id, CANCELLED));
      return loadRunView(id);
    },

    async resumeRun(id: string, maxCostUsd: string | undefined): Promise<Run> {
      const run = await loadRunWithWorkflow(id);
      await assertRunnable(await loadPortfolio(db, run.portfolioId, run.personaVersion), run);
      await awaitLastAttempt(dependencies, run);
      const { attempt } = await resumeRun(db, run, maxCostUsd);
      await tryStartWorkflow(dependencies, RUN_WORKFLOW, buildRunOptions(id, run.portfolioId, attempt));
      return loadRunView(id);
    },
  };
}
