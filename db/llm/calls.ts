// Queries for stored model calls and for spending.
import { and, asc, desc, eq, getTableColumns, sql, type SQL } from "drizzle-orm";
import type { Call, CallAnswer, CallLog, Spend, SpendRow } from "../../domain/llm/spend.ts";
import type { Db } from "../database.ts";
import { modelCalls } from "../schema/llm.ts";
import { loadBudgetUsage } from "./budget.ts";

const { prompt: _prompt, raw: _raw, text: _text, sources: _sources, ...summaryColumns } = getTableColumns(modelCalls);

type CallSummaryRow = Omit<typeof modelCalls.$inferSelect, "prompt" | "raw" | "text" | "sources">;

function toCall(row: CallSummaryRow): Call {
  const { step, part, role, model, status, error, reservedUsd, costUsd, latencyMs, inputTokens } = row;
  const usage =
    inputTokens === null
      ? null
      : {
          inputTokens,
          cachedTokens: row.cachedTokens ?? 0,
          cacheWriteTokens: row.cacheWriteTokens ?? 0,
          outputTokens: row.outputTokens ?? 0,
          searches: row.searches ?? 0,
        };
  const startedAt = row.startedAt.toISOString();
  const retryAt = row.retryAt?.toISOString() ?? null;
  return { step, part, role, model, status, error, reservedUsd, costUsd, usage, latencyMs, startedAt, retryAt };
}

export async function listCalls(db: Db, deliberationId: string): Promise<Call[]> {
  const deliberationFilter = eq(modelCalls.deliberationId, deliberationId);
  return (await db.select(summaryColumns).from(modelCalls).where(deliberationFilter).orderBy(asc(modelCalls.id))).map(
    toCall,
  );
}

/** Reads no prompt and no raw response, which are most of a row's size. */
export async function listCallAnswers(db: Db, deliberationId: string): Promise<CallAnswer[]> {
  const rows = await db
    .select({ ...summaryColumns, text: modelCalls.text })
    .from(modelCalls)
    .where(eq(modelCalls.deliberationId, deliberationId))
    .orderBy(asc(modelCalls.id));
  return rows.map((row) => ({ ...toCall(row), text: row.text }));
}

export async function listCallLogs(db: Db, deliberationId: string): Promise<CallLog[]> {
  const deliberationFilter = eq(modelCalls.deliberationId, deliberationId);
  const rows = await db.select().from(modelCalls).where(deliberationFilter).orderBy(asc(modelCalls.id));
  return rows.map((row) => ({
    ...toCall(row),
    prompt: row.prompt,
    text: row.text,
    sources: row.sources ?? [],
    raw: row.raw,
  }));
}

/** Lists the calls already stored for `step`, oldest first. */
export function listAttempts(
  db: Db,
  deliberationId: string,
  step: string,
): Promise<Pick<typeof modelCalls.$inferSelect, "part" | "status" | "raw" | "startedAt" | "isUnusable">[]> {
  const { part, status, raw, startedAt, isUnusable } = modelCalls;
  return db
    .select({ part, status, raw, startedAt, isUnusable })
    .from(modelCalls)
    .where(and(eq(modelCalls.deliberationId, deliberationId), eq(modelCalls.step, step)))
    .orderBy(asc(modelCalls.id));
}

/** Sets `isUnusable` on the answered calls of `part` and of its continuations. */
export async function markUnusable(db: Db, deliberationId: string, step: string, part: string): Promise<void> {
  const stepFilter = and(eq(modelCalls.deliberationId, deliberationId), eq(modelCalls.step, step));
  await db
    .update(modelCalls)
    .set({ isUnusable: true })
    .where(and(stepFilter, eq(modelCalls.status, "answered"), sql`split_part(${modelCalls.part}, '+', 1) = ${part}`));
}

function groupSpending(db: Db, month: string, key: SQL<string>): Promise<SpendRow[]> {
  const buildSumSql = (column: string): SQL<number> => sql`coalesce(sum(${sql.identifier(column)}), 0)`.mapWith(Number);
  return db
    .select({
      key,
      calls: sql<number>`count(*)::int`,
      costUsd: sql<string>`trim_scale(sum(cost_usd))`,
      inputTokens: buildSumSql("input_tokens"),
      cachedTokens: buildSumSql("cached_tokens"),
      outputTokens: buildSumSql("output_tokens"),
      searches: buildSumSql("searches"),
      meanLatencyMs: sql<number | null>`avg(latency_ms)::int`,
      p95LatencyMs: sql<number | null>`percentile_disc(0.95) within group (order by latency_ms)`,
    })
    .from(modelCalls)
    .where(eq(modelCalls.month, month))
    .groupBy(key)
    .orderBy(desc(sql`sum(cost_usd)`), key);
}

export async function loadMonthlySpending(db: Db, month: string, budgetUsd: string): Promise<Spend> {
  const [budgetUsage, byStatus, byPortfolio, byRole, byModel] = await Promise.all([
    loadBudgetUsage(db, month, month),
    groupSpending(db, month, sql<string>`status`),
    groupSpending(db, month, sql<string>`coalesce(portfolio_id, scope)`),
    groupSpending(db, month, sql<string>`role`),
    groupSpending(db, month, sql<string>`model`),
  ]);
  const possiblyBilledUsd = byStatus.find(({ key }) => key === "lost")?.costUsd ?? "0";
  const totals = { spentUsd: budgetUsage.month.spent, reservedUsd: budgetUsage.month.reserved, possiblyBilledUsd };
  return { month, budgetUsd, ...totals, byPortfolio, byRole, byModel };
}
