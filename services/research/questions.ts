// Asks the agent about its proposal. The agent sees its brief, its proposal, its tool results and the earlier questions.
// A question changes nothing in the proposal.
import { formatBlock } from "../../agents/portfolio/briefing.ts";
import type { PortfolioFacts } from "../../agents/portfolio/mock.ts";
import { formatProposalContext } from "../../agents/portfolio/proposal-context.ts";
import { replyAnswerSchema, type ReplyFacts } from "../../agents/research/reply.ts";
import type { Db } from "../../db/database.ts";
import { loadBriefEvidence } from "../../db/deliberation.ts";
import { getJobBudget, listJobs, toJobView, type JobRow } from "../../db/jobs.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { loadJobResults } from "../../db/research/jobs.ts";
import { loadProposal } from "../../db/review/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { truncateText } from "../../domain/core/text.ts";
import {
  getDecidingRole,
  listTurnNotes,
  type Deliberation,
  type Turn,
} from "../../domain/deliberation/deliberation.ts";
import type { Model } from "../../domain/llm/model.ts";
import { listLineFacts } from "../../domain/portfolio/proposal.ts";
import { createEvidenceBuilder } from "../../domain/research/evidence.ts";
import {
  replyResultSchema,
  type ProposalQuestion,
  type QuestionInput,
  type QuestionRequest,
  type ReplyResult,
} from "../../domain/research/question.ts";
import type { Dependencies } from "../dependencies.ts";
import { startJob, waitForJob } from "../jobs.ts";
import { loadProposalOrigin } from "../portfolio/proposal-origin.ts";
import { loadEvidenceInputs } from "./evidence.ts";

const MAX_LISTED_QUESTIONS = 100;
const MAX_HISTORY_QUESTIONS = 4;
const MAX_HISTORY_CHARS = 1_500;

type QuestionJob = JobRow<QuestionInput>;

async function loadQuestionViews(db: Db, jobs: QuestionJob[]): Promise<ProposalQuestion[]> {
  const results = await loadJobResults(
    db,
    jobs.map(({ id }) => id),
  );
  return jobs.map((job) => ({
    ...toJobView(job),
    ...job.input,
    ...replyResultSchema.optional().parse(results.get(job.id)),
  }));
}

/** Oldest first. */
async function listQuestions(db: Db, proposalId: string): Promise<ProposalQuestion[]> {
  const jobs = await listJobs<QuestionInput>(db, "question", { limit: MAX_LISTED_QUESTIONS }, { proposalId });
  return loadQuestionViews(db, jobs.toReversed());
}

function getDecidingModel({ cast, plan }: Deliberation): Model {
  return cast[getDecidingRole(plan.mode)] as Model;
}

export async function buildReplyDeliberation({ db }: Dependencies, job: QuestionJob): Promise<Deliberation> {
  const { proposalId, question } = job.input;
  const { proposal, deliberation, deliberationIds, toolCalls } = await loadProposalOrigin(db, proposalId);
  const [earlierQuestions, { facts, text }] = await Promise.all([
    listQuestions(db, proposalId),
    loadBriefEvidence(db, deliberation.id),
  ]);
  const { briefing, portfolioId } = deliberation;
  const model = getDecidingModel(deliberation);
  const exchanges = earlierQuestions
    .filter(({ answer }) => answer !== undefined)
    .slice(-MAX_HISTORY_QUESTIONS)
    .map((earlier) => truncateText(`Reviewer: ${earlier.question}\nYou: ${earlier.answer}`, MAX_HISTORY_CHARS));
  const core = [
    briefing.core,
    formatProposalContext(proposal, toolCalls, model.contextTokens),
    ...formatBlock("Earlier questions", exchanges),
    ...formatBlock("The reviewer's question", [question]),
  ].join("\n\n");
  const { value } = briefing.facts as PortfolioFacts;
  const replyFacts: ReplyFacts = {
    reasons: proposal.lines.map(({ action, ticker, reasoning }) => `${action} ${ticker}: ${reasoning}`),
  };
  const research = briefing.research && { ...briefing.research, idPrefix: "reply" };
  return {
    id: job.id,
    portfolioId,
    plan: { ...deliberation.plan, mode: "simple" },
    briefing: {
      question: "reply",
      core,
      sections: briefing.sections,
      facts: replyFacts,
      research,
      inheritedDeliberationIds: deliberationIds,
    },
    briefEvidence: { facts: [...facts, ...proposal.lines.flatMap((line) => listLineFacts(line, value))], text },
    cast: { agent: model },
    budget: getJobBudget(job),
  };
}

export async function buildReplyResult(
  { db }: Dependencies,
  job: QuestionJob,
  deliberation: Deliberation,
  turns: Map<string, Turn>,
  decision: Turn,
): Promise<ReplyResult> {
  const { answer, evidence: citedIds } = replyAnswerSchema.parse(JSON.parse(decision.text));
  const [{ lines }, inputs] = await Promise.all([
    loadProposal(db, job.input.proposalId),
    loadEvidenceInputs(db, deliberation),
  ]);
  const ticker = lines.length === 1 ? lines[0]?.ticker : undefined;
  return { answer, evidence: createEvidenceBuilder(inputs)(answer, ticker, citedIds), notes: listTurnNotes(turns) };
}

export function createQuestionService(dependencies: Dependencies) {
  const { db, catalog } = dependencies;
  const loadQuestionView = async (job: QuestionJob): Promise<ProposalQuestion> =>
    (await loadQuestionViews(db, [job]))[0] as ProposalQuestion;
  return {
    async askQuestion(proposalId: string, request: QuestionRequest, key: string): Promise<ProposalQuestion> {
      const { proposal, deliberation } = await loadProposalOrigin(db, proposalId);
      const { persona } = await loadPortfolio(db, proposal.portfolioId);
      const model = getDecidingModel(deliberation).name;
      const problems = catalog.validateModel(model, persona);
      if (problems.length > 0) throw new DomainError("invalid", problems);
      const input = { proposalId, question: request.question, model };
      const maxCostUsd = request.maxCostUsd ?? persona.maxCostPerRunUsd;
      return loadQuestionView(
        await startJob(dependencies, { kind: "question", key, request: { proposalId, ...request }, input, maxCostUsd }),
      );
    },

    listQuestions: async (proposalId: string): Promise<ProposalQuestion[]> =>
      listQuestions(db, (await loadProposal(db, proposalId)).id),

    getQuestion: async (id: string, waitMs: number): Promise<ProposalQuestion> =>
      loadQuestionView(await waitForJob(dependencies, id, waitMs, "question")),
  };
}
