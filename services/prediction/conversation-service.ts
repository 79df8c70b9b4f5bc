// Sends and reads the messages of Kalshi analyst conversations, and reads and updates the knowledge base.
import { deriveJobId, loadJob } from "../../db/jobs.ts";
import {
  clearConversation,
  listEvents,
  appendEvents,
  listConversationViews,
  findEvent,
  beginTurn,
  findOpenQuestion,
} from "../../db/prediction/conversations.ts";
import { listKnowledgeVersions, saveKnowledge } from "../../db/prediction/notes.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { hashValue } from "../../domain/core/hash.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import {
  USER,
  type Conversation,
  type ConversationJob,
  type NumberedEvent,
  type Knowledge,
} from "../../domain/prediction/conversation.ts";
import { EVENT_PAGE_SIZE } from "../../domain/prediction/labels.ts";
import type { TradingEnvironment } from "../../domain/prediction/proposal.ts";
import { buildJobOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { resolveUsableModel, launchJob } from "../jobs.ts";
import { trySignalRecheck } from "../workflows.ts";

export function createConversationService(dependencies: Dependencies) {
  const { db, changes, kalshi } = dependencies;
  const modelName = dependencies.defaultModels.KALSHI_MODEL;

  async function loadConversationView(id: string): Promise<Conversation> {
    const [conversation] = await listConversationViews(db, { id });
    if (!conversation) throw new DomainError("not-found", `There is no conversation ${id}.`);
    return conversation;
  }

  return {
    async getAnalyst(): Promise<{
      model: string;
      venue: TradingEnvironment;
      turnCapUsd: string;
      conversation: Conversation | null;
    }> {
      const [conversation = null] = await listConversationViews(db, { open: true });
      return { model: modelName, venue: kalshi.venue, turnCapUsd: kalshi.turnCapUsd, conversation };
    },

    async sendMessage(text: string, key: string): Promise<{ conversationId: string; turnId: string }> {
      const job = { id: deriveJobId("turn", key), requestHash: hashValue(text), maxCostUsd: kalshi.turnCapUsd };
      const [turn, ...summaryJobs] = await beginTurn(db, job, resolveUsableModel(dependencies, modelName), text);
      await Promise.all([turn, ...summaryJobs].map((pendingJob) => launchJob(dependencies, pendingJob)));
      return { conversationId: turn.input.conversationId, turnId: turn.id };
    },

    /** Returns the key of the question that `text` answered. */
    async answerQuestion(turnId: string, text: string): Promise<{ key: string }> {
      const turn = await loadJob<ConversationJob>(db, turnId, "turn");
      const key = turn.status === "running" ? await findOpenQuestion(db, turn.id) : undefined;
      if (key !== undefined) await appendEvents(db, turn, [{ type: "result", key, output: text, failed: false }]);
      if (key === undefined || (await findEvent(db, "result", key))?.output !== text)
        throw new DomainError("conflict", "The analyst is not waiting for an answer.");
      await trySignalRecheck(dependencies, buildJobOptions(turn).workflowId);
      return { key };
    },

    async clearConversation(): Promise<{ cleared: boolean }> {
      const summary = await clearConversation(db, resolveUsableModel(dependencies, modelName), kalshi.turnCapUsd);
      if (summary) await launchJob(dependencies, summary);
      return { cleared: summary !== undefined };
    },

    listConversations: (request: ListRequest): Promise<Conversation[]> => listConversationViews(db, request),

    /** Waits up to `waitMs` for an event whose number is above `after`. */
    listEvents: (
      id: string,
      { after, waitMs }: { after: number; waitMs: number },
    ): Promise<{ events: NumberedEvent[]; conversation: Conversation }> =>
      changes.watch(
        { id },
        waitMs,
        async () => ({
          events: await listEvents(db, id, after, EVENT_PAGE_SIZE),
          conversation: await loadConversationView(id),
        }),
        ({ events, conversation }) => events.length > 0 || conversation.clearedAt !== null,
      ),

    listKnowledge: (request: ListRequest): Promise<Knowledge[]> => listKnowledgeVersions(db, request),
    saveKnowledge: (version: { text: string; note: string }, key: string): Promise<Knowledge> =>
      saveKnowledge(db, { ...version, author: USER, cause: key }),
  };
}
