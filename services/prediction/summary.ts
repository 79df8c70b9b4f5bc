// Writes the summary that the next analyst conversation starts from.
import { generateText } from "../../agents/llm/conversation.ts";
import { wrapInTag } from "../../agents/llm/generate-object.ts";
import { formatTranscript, createFallbackSummary } from "../../agents/prediction/transcript.ts";
import { loadJob } from "../../db/jobs.ts";
import {
  setColumnIfNull,
  loadConversation,
  deriveSummaryJobId,
  listTranscriptRows,
  type ConversationRow,
} from "../../db/prediction/conversations.ts";
import { truncateText } from "../../domain/core/text.ts";
import type { ConversationJob } from "../../domain/prediction/conversation.ts";
import { createModelClientFactory, type LlmDependencies } from "../llm.ts";

const SUMMARY_WAIT_MS = 10_000;
const MAX_TRANSCRIPT_SIZE = 100_000;
const MAX_SUMMARY_CHARS = 4_000;

/** Waits up to `SUMMARY_WAIT_MS` for a running summary job. Falls back to the rule-based summary. */
export async function loadSummary({ db, changes }: LlmDependencies, { id, summary }: ConversationRow): Promise<string> {
  const jobId = deriveSummaryJobId(id);
  if (summary === null)
    await changes.watch(
      { id: jobId },
      SUMMARY_WAIT_MS,
      () => loadJob(db, jobId),
      ({ status }) => status !== "running",
    );
  return (await loadConversation(db, id)).summary ?? createFallbackSummary(await listTranscriptRows(db, id));
}

export function createSummarySteps(dependencies: LlmDependencies) {
  const { db, prompts } = dependencies;
  return {
    async summarizeConversation(id: string, signal: AbortSignal): Promise<void> {
      const job = await loadJob<ConversationJob>(db, id);
      const { conversationId, model } = job.input;
      const entries = await listTranscriptRows(db, conversationId);
      const transcript = wrapInTag(
        "transcript",
        formatTranscript(entries, Math.min(model.contextTokens, MAX_TRANSCRIPT_SIZE)),
      );
      const clientFactory = createModelClientFactory(dependencies, job, "summary", model, signal);
      const { value } = await generateText(await clientFactory.createClient("kalshi-summary", String(job.attempt)), {
        model,
        prompt: { shared: [], task: `${transcript}\n\n${prompts("kalshi-summary")}` },
        search: false,
        paused: [],
        getMockResponse: () => createFallbackSummary(entries),
      });
      await setColumnIfNull(db, conversationId, "summary", truncateText(value, MAX_SUMMARY_CHARS));
    },
  };
}
