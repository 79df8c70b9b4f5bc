// Stores the calls of research tools.
import { and, asc, eq, getTableColumns, inArray, sql } from "drizzle-orm";
import type { ToolCallLog, ToolCallSummary } from "../../domain/research/tool-call.ts";
import type { Db } from "../database.ts";
import { toolCalls } from "../schema/deliberation.ts";

export type ToolCallRow = typeof toolCalls.$inferSelect;

const { deliberationId: _deliberationId, sequence: _sequence, role: _role, ...logColumns } = getTableColumns(toolCalls);
const { output: _output, facts: _facts, filing: _filing, ...summaryColumns } = logColumns;
const CALL_ORDER = [
  // The calls of one response start together, so they are listed in the model's order.
  sql`min(${toolCalls.startedAt}) over (partition by ${toolCalls.deliberationId}, ${toolCalls.step}, ${toolCalls.round})`,
  asc(toolCalls.step),
  asc(toolCalls.sequence),
];

/** Returns the stored row, which is an earlier one if another attempt has already stored this call. */
export async function saveToolCall(db: Db, row: Omit<ToolCallRow, "startedAt">): Promise<ToolCallRow> {
  // The database's clock also dates model calls, so a log can order the two kinds.
  const startedAt = sql`now() - ${row.latencyMs} * interval '1 millisecond'`;
  const [stored] = await db
    .insert(toolCalls)
    .values({ ...row, startedAt })
    .onConflictDoUpdate({ target: [toolCalls.deliberationId, toolCalls.id], set: { id: row.id } })
    .returning();
  return stored as ToolCallRow;
}

export function listRoleToolCalls(db: Db, deliberationId: string, role: string): Promise<ToolCallRow[]> {
  return db
    .select()
    .from(toolCalls)
    .where(and(eq(toolCalls.deliberationId, deliberationId), eq(toolCalls.role, role)));
}

export async function listToolCalls(db: Db, deliberationId: string): Promise<ToolCallSummary[]> {
  const rows = await db
    .select(summaryColumns)
    .from(toolCalls)
    .where(eq(toolCalls.deliberationId, deliberationId))
    .orderBy(...CALL_ORDER);
  return rows.map((row) => ({ ...row, startedAt: row.startedAt.toISOString() }));
}

export async function listToolCallLogs(db: Db, deliberationIds: readonly string[]): Promise<ToolCallLog[]> {
  const rows = await db
    .select(logColumns)
    .from(toolCalls)
    .where(inArray(toolCalls.deliberationId, deliberationIds))
    .orderBy(...CALL_ORDER);
  return rows.map((row) => ({ ...row, startedAt: row.startedAt.toISOString() }));
}
