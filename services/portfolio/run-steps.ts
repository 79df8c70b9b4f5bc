// The steps of a run's workflow: preparing it, validating its decision and publishing the proposal.
import { dryRunDeliberation, removeTools } from "../../agents/deliberation/dry-run.ts";
import type { PortfolioFacts } from "../../agents/portfolio/mock.ts";
import { parseOrderRequests } from "../../agents/portfolio/question.ts";
import { raiseAlerts } from "../../db/alerts.ts";
import type { Db } from "../../db/database.ts";
import { findDeliberation, loadTurns, saveTurn } from "../../db/deliberation.ts";
import { markScopeCallsLost, findCapViolation, loadBudgetUsage } from "../../db/llm/budget.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { endRun, loadRun, saveBrief, type RunRow } from "../../db/portfolio/runs.ts";
import { listToolCallLogs } from "../../db/research/tool-calls.ts";
import { listOpenOrders } from "../../db/review/orders.ts";
import { findProposal, publishProposal, loadProposal, type NewProposal } from "../../db/review/proposals.ts";
import { DomainError, CapExceededError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import {
  listTurnNotes,
  type Decision,
  type Plan,
  type Turn,
  type Deliberation,
} from "../../domain/deliberation/deliberation.ts";
import { normalizeSources } from "../../domain/llm/answer.ts";
import { getBudgetMonth } from "../../domain/llm/spend.ts";
import { buildFailureAlert } from "../../domain/portfolio/alerts.ts";
import { computeAvailableBalance, buildProposalLines, listViolations } from "../../domain/portfolio/checks.ts";
import { computeExpiry, listLineFacts, type ProposalLine } from "../../domain/portfolio/proposal.ts";
import { deriveProposalId, type RunStatus } from "../../domain/portfolio/run.ts";
import { createEvidenceBuilder, type Evidence } from "../../domain/research/evidence.ts";
import { REVIEW_WORKFLOW, buildReviewOptions, getReviewWorkflowId } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { canSearchWithJson, type LlmDependencies } from "../llm.ts";
import { loadEvidenceInputs } from "../research/evidence.ts";
import { trySignalRecheck } from "../workflows.ts";
import { setUpRun } from "./brief.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { resolveSecurities } from "./resolve-securities.ts";

const CHECKS_STEP = "checks";
/** Stores the lines of the first decision as JSON, for comparison with the corrected ones. No model sees it. */
const CHECKED_LINES_STEP = "checks/lines";
const MAX_NOTED_VIOLATIONS = 10;

export type PublishResult = { proposalId: string; review: string | null };

function formatViolations(lines: readonly ProposalLine[]): string {
  const prices = lines.flatMap(({ ticker, listedName, price }) => {
    return price === null ? [] : [`${ticker}${listedName === null ? "" : ` (${listedName})`} ${price}`];
  });
  return [...listViolations(lines), `Real prices: ${prices.join(", ") || "none"}.`].join("\n");
}

function listCorrectionNotes({ turns, proposal }: ValidatedProposal, correctionError: string | null): string[] {
  if (correctionError !== null) return [`The model could not be asked to mend its lines: ${correctionError}`];
  const firstLines = JSON.parse(turns.get(CHECKED_LINES_STEP)?.text ?? "[]") as ProposalLine[];
  const isStillViolated = (ticker: string, code: string): boolean =>
    proposal.lines.some((line) => line.ticker === ticker && line.violations?.some((other) => other.code === code));
  const corrected = firstLines.map((line) => ({
    ...line,
    problems: (line.violations ?? []).flatMap(({ code, message }) =>
      isStillViolated(line.ticker, code) ? [] : message,
    ),
  }));
  const correctedViolations = listViolations(corrected).slice(0, MAX_NOTED_VIOLATIONS);
  return correctedViolations.length > 0
    ? [`The model was asked to mend its first answer, which had: ${correctedViolations.join(" ")}`]
    : [];
}

interface ValidatedProposal {
  proposal: Omit<NewProposal, "notes" | "createdAt" | "expiresAt" | "evidence" | "agentNotes">;
  run: RunRow;
  deliberation: Deliberation;
  agentNotes: string | null;
  citedIds: string[][];
  turns: Map<string, Turn>;
  proposalHours: number | undefined;
  isCorrectable: boolean;
  unreadableLines: string[];
}

async function validateDecision(
  dependencies: MarketDependencies,
  runId: string,
  { step, role }: Decision,
): Promise<ValidatedProposal> {
  const { db } = dependencies;
  const [run, turns, deliberation] = await Promise.all([
    loadRun(db, runId),
    loadTurns(db, runId),
    findDeliberation(db, runId),
  ]);
  const { rules, missing, portfolioId } = run;
  const decisionTurn = turns.get(step);
  const model = deliberation?.cast[role]?.name;
  if (!rules || !missing || !decisionTurn || !model) throw new Error(`Run ${runId} has not reached step ${step}`);
  const { summary, drafts: orderRequests, ...answer } = parseOrderRequests(decisionTurn.text);
  const [portfolio, openOrders, resolvedRequests] = await Promise.all([
    loadPortfolio(db, portfolioId, run.personaVersion),
    listOpenOrders(db, portfolioId),
    resolveSecurities(dependencies, orderRequests, rules.currency),
  ]);
  const lines = buildProposalLines(resolvedRequests, computeAvailableBalance(portfolio, openOrders), rules);
  const sources = normalizeSources([decisionTurn, ...turns.values()].flatMap((turn) => turn.sources));
  const status = lines.length > 0 ? "pending" : "empty";
  return {
    proposal: {
      id: deriveProposalId(runId),
      runId,
      portfolioId,
      status,
      model,
      priceSource: dependencies.market.source,
      summary,
      lines,
      rules,
      sources,
      missing,
      // The shadow account measures the agent without the reviewer, and has already executed the first proposal.
      shadowed: run.revises !== null,
    },
    run,
    deliberation,
    turns,
    ...answer,
    proposalHours: portfolio.persona.proposalHours,
    // A correction turn cannot fix a failed price source. The model would drop the line, and the failure would look
    // like a decision not to trade.
    isCorrectable: listViolations(lines).length > 0 && !resolvedRequests.some(({ sourceFailed }) => sourceFailed),
  };
}

async function buildLineEvidence(db: Db, { proposal, deliberation, citedIds }: ValidatedProposal): Promise<Evidence[]> {
  if (proposal.lines.length === 0) return [];
  const { value } = deliberation.briefing.facts as PortfolioFacts;
  const orderFacts = proposal.lines.flatMap((line) => listLineFacts(line, value));
  const buildEvidence = createEvidenceBuilder(await loadEvidenceInputs(db, deliberation), orderFacts);
  return proposal.lines.map(({ reasoning, ticker }, index) => buildEvidence(reasoning, ticker, citedIds[index] ?? []));
}

/** Throws if the model saw no price and none of its tools worked, because "no trades" would then hide an outage. */
async function assertInformedDecision(db: Db, { proposal, deliberation }: ValidatedProposal): Promise<void> {
  if (proposal.lines.length > 0 || (deliberation.briefing.facts as PortfolioFacts).candidates.length > 0) return;
  const toolCalls = await listToolCallLogs(db, [deliberation.id]);
  const failure = toolCalls.find(({ isSourceFailure }) => isSourceFailure);
  if (failure && toolCalls.every(({ failed }) => failed))
    throw new DomainError(
      "unavailable",
      `The model had no data, because every tool call failed. Start a new run once the source is back. ${failure.output}`,
    );
}

/** Returns the reviewer's note and the agent's feedback on a revision. Both are empty for any other run. */
async function describeRevision(
  db: Db,
  { revises, guidance }: RunRow,
): Promise<{ notes: string[]; feedback: string[] }> {
  if (revises === null) return { notes: [], feedback: [] };
  const { status, lines } = await loadProposal(db, revises);
  const orders =
    lines.map(({ action, quantity, ticker }) => `${action} ${quantity} ${ticker}`).join(", ") || "no trades";
  const warning =
    status === "approved" ? " That proposal was approved in the meantime, so these lines would come on top of it." : "";
  return {
    notes: [`This revises ${revises} (${orders}) after the comment "${guidance}".${warning}`],
    feedback: [`Asked to revise ${orders}: "${guidance}"`],
  };
}

/** Throws a `CapExceededError` before the first call if any step's reservation would exceed a cap. */
async function assertWithinCaps(dependencies: LlmDependencies, deliberation: Deliberation): Promise<void> {
  const { db, prompts, now, monthlyBudgetUsd } = dependencies;
  if (Object.values(deliberation.cast).every(({ rates }) => rates === null)) return;
  const [steps, usage] = await Promise.all([
    dryRunDeliberation(removeTools(deliberation), prompts, (model) => canSearchWithJson(dependencies, model), 0),
    loadBudgetUsage(db, getBudgetMonth(now()), deliberation.id),
  ]);
  for (const { step, atMostUsd: reservedUsd } of steps) {
    const violation = findCapViolation({ step, reservedUsd }, deliberation.budget, monthlyBudgetUsd, usage);
    if (violation !== undefined) throw new CapExceededError(violation);
  }
}

export function createRunSteps(dependencies: Dependencies) {
  const { db, market, temporal } = dependencies;

  async function publishValidatedProposal(
    validated: ValidatedProposal,
    correctionError: string | null,
  ): Promise<PublishResult> {
    const { proposal, proposalHours } = validated;
    const { id, runId, portfolioId, status } = proposal;
    const [{ now, date }, evidence, revision] = await Promise.all([
      market.getTime(),
      buildLineEvidence(db, validated),
      describeRevision(db, validated.run),
    ]);
    const timing = { createdAt: now, expiresAt: computeExpiry(now, proposalHours, proposal.rules.crypto) };
    const omissions = validated.unreadableLines.map(
      (line) => `This line could not be read, even after a repair turn, and is left out: ${line}`,
    );
    const notes = [
      ...revision.notes,
      ...listTurnNotes(validated.turns),
      ...omissions,
      ...listCorrectionNotes(validated, correctionError),
    ];
    const agentNotes = validated.agentNotes === null ? null : { date, text: validated.agentNotes };
    const supersededId = await publishProposal(
      db,
      { ...proposal, ...timing, notes, evidence, agentNotes },
      { date, texts: revision.feedback },
    );
    // The review workflow starts first, so that a client that sees the run end can signal it immediately.
    if (status === "pending") await temporal.workflow.start(REVIEW_WORKFLOW, buildReviewOptions(id, portfolioId));
    await endRun(db, runId, { status: "proposed", reason: null });
    if (supersededId) await trySignalRecheck(dependencies, getReviewWorkflowId(supersededId));
    return { proposalId: id, review: status === "pending" ? getReviewWorkflowId(id) : null };
  }

  return {
    async prepareBrief(runId: string): Promise<Plan> {
      const run = await loadRun(db, runId);
      if (run.rules === null) {
        const portfolio = await loadPortfolio(db, run.portfolioId, run.personaVersion);
        const { deliberation, outage, ...runColumns } = await setUpRun(dependencies, portfolio, run);
        // No line could pass validation, so a billed answer would look like a decision not to trade.
        if (outage !== undefined)
          throw new DomainError("unavailable", `No ticker has a price, so no model was called. ${outage}.`);
        await assertWithinCaps(dependencies, deliberation);
        if (await saveBrief(db, deliberation, runColumns)) return deliberation.plan;
      }
      return (await findDeliberation(db, runId))?.plan as Plan;
    },
    /** Publishes the decision if its lines pass the rules. Otherwise stores the violations as a turn, and returns its step. */
    async checkAndPublish(runId: string, decision: Decision): Promise<PublishResult | { problemsStep: string }> {
      const validated = await validateDecision(dependencies, runId, decision);
      await assertInformedDecision(db, validated);
      // On a retry after a crash, the proposal may already be published and its cash spent.
      if (!validated.isCorrectable || (await findProposal(db, validated.proposal.id)))
        return publishValidatedProposal(validated, null);
      const { lines } = validated.proposal;
      await saveTurn(db, runId, { step: CHECKED_LINES_STEP, text: JSON.stringify(lines), sources: [] });
      await saveTurn(db, runId, { step: CHECKS_STEP, text: formatViolations(lines), sources: [] });
      return { problemsStep: CHECKS_STEP };
    },
    publishWithViolations: async (
      runId: string,
      decision: Decision,
      correctionError: string | null,
    ): Promise<PublishResult> =>
      publishValidatedProposal(await validateDecision(dependencies, runId, decision), correctionError),
    async abandonRun(runId: string, status: RunStatus, reason: string): Promise<void> {
      await markScopeCallsLost(db, runId);
      await db.transaction(async (tx) => {
        await endRun(tx, runId, { status, reason: toSingleLine(reason, 2_000) });
        const endedRun = await loadRun(tx, runId);
        if (endedRun.status === "failed" || endedRun.status === "capped")
          await raiseAlerts(tx, [
            buildFailureAlert(endedRun.portfolioId, runId, endedRun.status, reason, endedRun.attempt),
          ]);
      });
    },
  };
}
