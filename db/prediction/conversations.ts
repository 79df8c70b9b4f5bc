// Stores analyst conversations and their events.
import { and, asc, desc, eq, gt, inArray, isNotNull, isNull, lt, sql } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Model, Dialogue } from "../../domain/llm/model.ts";
import type {
  AnalystEvent,
  Conversation,
  ConversationJob,
  NumberedEvent,
} from "../../domain/prediction/conversation.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { createJob, deriveJobId, loadJob, resumeJob, type JobRow, type NewJob } from "../jobs.ts";
import { buildReadableJsonSql } from "../json.ts";
import { conversationEvents, conversations } from "../schema/prediction.ts";
import { buildWordFilter } from "../search.ts";

export type ConversationRow = typeof conversations.$inferSelect;
export type EventRow = typeof conversationEvents.$inferSelect;
type Turn = Pick<JobRow<ConversationJob>, "id" | "input">;

const CONVERSATION_JOBS_SQL = sql`jobs where kind in ('turn', 'summary') and ${buildReadableJsonSql("input")} ->> 'conversationId' = conversations.id`;

export async function listConversationViews(
  db: Db,
  { id, open, limit = 1, offset = 0, search }: { id?: string; open?: boolean } & Partial<ListRequest>,
): Promise<Conversation[]> {
  const { model, topic, summary, startedAt, clearedAt } = conversations;
  const costUsd = sql<string>`(select trim_scale(coalesce(sum(usd), 0)) from spending where scope in (select id from ${CONVERSATION_JOBS_SQL}))`;
  const runningTurnId = sql<
    string | null
  >`(select id from ${CONVERSATION_JOBS_SQL} and kind = 'turn' and status = 'running' limit 1)`;
  const rows = await db
    .select({ id: conversations.id, model, topic, summary, startedAt, clearedAt, costUsd, runningTurnId })
    .from(conversations)
    .where(
      and(
        id === undefined ? undefined : eq(conversations.id, id),
        open ? isNull(clearedAt) : undefined,
        buildWordFilter(search, [topic, summary, model]),
      ),
    )
    .orderBy(desc(startedAt))
    .limit(limit)
    .offset(offset);
  return rows.map((row) => ({
    ...row,
    startedAt: row.startedAt.toISOString(),
    clearedAt: row.clearedAt?.toISOString() ?? null,
  }));
}

export async function loadConversation(db: Db, id: string): Promise<ConversationRow> {
  const [row] = await db.select().from(conversations).where(eq(conversations.id, id));
  if (!row) throw new DomainError("not-found", `There is no conversation ${id}.`);
  return row;
}

export async function findPreviousConversation(db: Db, { id }: ConversationRow): Promise<ConversationRow | undefined> {
  const startedAt = sql`(select started_at from conversations where id = ${id})`;
  return (
    await db
      .select()
      .from(conversations)
      .where(lt(conversations.startedAt, startedAt))
      .orderBy(desc(conversations.startedAt))
      .limit(1)
  )[0];
}

/** Sets `column` to `text` only if it is null. */
export async function setColumnIfNull(
  db: Db,
  id: string,
  column: "instructions" | "summary",
  text: string,
): Promise<void> {
  await db
    .update(conversations)
    .set({ [column]: text })
    .where(and(eq(conversations.id, id), isNull(conversations[column])));
}

/** Stores `tools` unless the conversation already has a list, and returns the stored list. */
export async function pinTools(db: Db, id: string, tools: Dialogue["tools"]): Promise<Dialogue["tools"]> {
  await db
    .update(conversations)
    .set({ tools })
    .where(and(eq(conversations.id, id), isNull(conversations.tools)));
  return (await loadConversation(db, id)).tools ?? tools;
}

function buildEventKey(event: Pick<AnalystEvent, "type"> & { key?: string }, turnId: string): string {
  return `${event.type} ${event.key ?? turnId}`;
}

/**
 * Assigns sequence numbers to `events` and stores them in one transaction. The row lock makes the numbers commit in
 * order, so a reader that resumes from a number misses no event. Duplicates are ignored, and a `said` event replaces
 * the turn's deltas.
 */
export function appendEvents(
  db: Db,
  { id: turnId, input: { conversationId } }: Turn,
  events: readonly AnalystEvent[],
  answer?: EventRow["answer"],
): Promise<void> {
  return db.transaction(async (tx) => {
    const [counter] = await tx
      .update(conversations)
      .set({ lastNumber: sql`last_number + ${events.length}` })
      .where(eq(conversations.id, conversationId))
      .returning({ last: conversations.lastNumber });
    const rows = events.map((event, index) => ({
      conversationId,
      turnId,
      number: (counter?.last ?? 0) - events.length + index + 1,
      cause: event.type === "delta" ? null : buildEventKey(event, turnId),
      event,
      answer: event.type === "said" ? answer : null,
    }));
    if (events[0]?.type === "said")
      await tx
        .delete(conversationEvents)
        .where(and(eq(conversationEvents.turnId, turnId), isNull(conversationEvents.cause)));
    await tx.insert(conversationEvents).values(rows).onConflictDoNothing();
  });
}

export async function listEvents(
  db: Db,
  conversationId: string,
  after: number,
  limit: number,
): Promise<NumberedEvent[]> {
  const { number, turnId, event } = conversationEvents;
  const rows = await db
    .select({ number, turnId, event })
    .from(conversationEvents)
    .where(and(eq(conversationEvents.conversationId, conversationId), gt(number, after)))
    .orderBy(asc(number))
    .limit(limit);
  return rows.map(({ event: payload, ...row }) => ({ ...row, ...payload }));
}

/** Returns all events except deltas, oldest first. */
export function listTranscriptRows(db: Db, conversationId: string): Promise<EventRow[]> {
  return db
    .select()
    .from(conversationEvents)
    .where(and(eq(conversationEvents.conversationId, conversationId), isNotNull(conversationEvents.cause)))
    .orderBy(asc(conversationEvents.number));
}

export async function findEvent<Type extends AnalystEvent["type"]>(
  db: Db,
  type: Type,
  key: string,
): Promise<(AnalystEvent & { type: Type }) | undefined> {
  const [row] = await db
    .select({ event: conversationEvents.event })
    .from(conversationEvents)
    .where(eq(conversationEvents.cause, buildEventKey({ type, key }, "")));
  return row?.event as (AnalystEvent & { type: Type }) | undefined;
}

export async function findOpenQuestion(db: Db, turnId: string): Promise<string | undefined> {
  const rows = await db
    .select({ event: conversationEvents.event })
    .from(conversationEvents)
    .where(
      and(
        eq(conversationEvents.turnId, turnId),
        inArray(sql`${buildReadableJsonSql("event")} ->> 'type'`, ["question", "result"]),
      ),
    )
    .orderBy(desc(conversationEvents.number))
    .limit(1);
  return rows[0]?.event.type === "question" ? rows[0].event.key : undefined;
}

async function findIdleOpenConversation(tx: Db): Promise<Conversation | undefined> {
  const [conversation] = await listConversationViews(tx, { open: true });
  if (conversation?.runningTurnId)
    throw new DomainError(
      "conflict",
      `Analyst turn ${conversation.runningTurnId} is still running. Wait for it, or interrupt it.`,
    );
  return conversation;
}

/** Only the last turn of the open conversation can be resumed, because vendors reject a modified message history. */
export function resumeTurn(db: Db, id: string, maxCostUsd: string | undefined): Promise<JobRow> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "conversation");
    const turn = await loadJob<ConversationJob>(tx, id);
    if (turn.status === "running") return turn;
    const conversation = await findIdleOpenConversation(tx);
    if (!conversation || (await listTranscriptRows(tx, conversation.id)).at(-1)?.turnId !== id)
      throw new DomainError(
        "conflict",
        `Turn ${id} cannot be resumed: it is not the last turn of the open conversation. Send the analyst a new message instead.`,
      );
    await tx.delete(conversationEvents).where(eq(conversationEvents.cause, buildEventKey({ type: "end" }, id)));
    return resumeJob(tx, id, maxCostUsd);
  });
}

/** Sets `clearedAt` and creates the summary job in the same transaction, so that a crash cannot lose the summary. */
async function endConversation(tx: Db, { id }: Conversation, model: Model, maxCostUsd: string): Promise<JobRow> {
  await tx
    .update(conversations)
    .set({ clearedAt: sql`now()` })
    .where(eq(conversations.id, id));
  return createJob(tx, {
    id: deriveSummaryJobId(id),
    kind: "summary",
    input: { conversationId: id, model },
    requestHash: id,
    maxCostUsd,
  });
}

export function deriveSummaryJobId(conversationId: string): string {
  return deriveJobId("summary", conversationId);
}

export function clearConversation(db: Db, model: Model, maxCostUsd: string): Promise<JobRow | undefined> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "conversation");
    const conversation = await findIdleOpenConversation(tx);
    return conversation && endConversation(tx, conversation, model, maxCostUsd);
  });
}

/**
 * Returns the turn's job, followed by any summary job to start. If `model` differs from the open conversation's, a new
 * conversation starts, because stored responses are model-specific.
 */
export function beginTurn(
  db: Db,
  job: Omit<NewJob<unknown>, "kind" | "input">,
  model: Model,
  text: string,
): Promise<[JobRow<ConversationJob>, ...JobRow[]]> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "conversation");
    const insertJob = (conversationId: string): Promise<JobRow<ConversationJob>> =>
      createJob(tx, { ...job, kind: "turn", input: { conversationId, model } });
    if (await findEvent(tx, "user", job.id)) return [await insertJob("")];
    const conversation = await findIdleOpenConversation(tx);
    const summaryJobs =
      conversation && conversation.model !== model.name
        ? [await endConversation(tx, conversation, model, job.maxCostUsd)]
        : [];
    const id = conversation?.model === model.name ? conversation.id : deriveId("cv", job.id);
    await tx
      .insert(conversations)
      .values({ id, model: model.name, topic: toSingleLine(text, 200) })
      .onConflictDoNothing();
    const turn = await insertJob(id);
    await appendEvents(tx, turn, [{ type: "user", text }]);
    return [turn, ...summaryJobs];
  });
}

/** Returns the ids of summary jobs to retry: those that failed over 10 minutes ago, with fewer than 3 attempts. */
export async function listFailedSummaries(db: Db): Promise<string[]> {
  const { rows } = await db.execute<{ id: string }>(sql`
    select id from jobs where kind = 'summary' and status = 'failed' and attempt < 3 and ended_at < now() - interval '10 minutes'`);
  return rows.map(({ id }) => id);
}
