// Reserves and settles the cost of each model call against the spending caps.
import Big from "big.js";
import { and, eq, lt, sql, type SQL } from "drizzle-orm";
import type { PgUpdateSetSource } from "drizzle-orm/pg-core";
import { findJobKind } from "../../domain/core/job.ts";
import { formatUsd, type Decimal } from "../../domain/core/money.ts";
import type { Budget } from "../../domain/deliberation/deliberation.ts";
import { computeBatchBudget } from "../../domain/llm/cost.ts";
import { MOCK } from "../../domain/llm/label.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { modelCalls } from "../schema/llm.ts";

/** Longer than any request timeout: a call that is still reserved after this interval belongs to a crashed worker. */
const ABANDONED_CALL_TIMEOUT = sql`interval '65 minutes'`;

type NewCall = Omit<typeof modelCalls.$inferInsert, "status" | "scope">;
export type CallSettlement = Partial<typeof modelCalls.$inferInsert> & { costUsd: string };

export type Reservation = { callId: number } | { waiting: true } | { capped: string } | { answered: true };

interface BudgetUsage {
  spent: string;
  reserved: string;
}

/** Reads spent and reserved amounts in one statement, so that a call that settles concurrently is counted once. */
export async function loadBudgetUsage(
  db: Db,
  month: string,
  scope: string,
): Promise<{ month: BudgetUsage; scope: BudgetUsage }> {
  const buildSpentSql = (name: string): SQL => sql`coalesce((select usd from spending where scope = ${name}), 0)::text`;
  const buildUsageSql = (name: string, column: SQL): SQL => sql`json_build_object(
    'spent', ${buildSpentSql(name)}, 'reserved', coalesce(sum(reserved_usd) filter (where ${column} = ${name}), 0)::text)`;
  const { rows } = await db.execute<{ month: BudgetUsage; scope: BudgetUsage }>(
    sql`select ${buildUsageSql(month, sql`month`)} as month, ${buildUsageSql(scope, sql`scope`)} as scope
        from model_calls where status = 'reserved'`,
  );
  return rows[0] as { month: BudgetUsage; scope: BudgetUsage };
}

async function insertCall(db: Db, call: NewCall, scope: string): Promise<Reservation> {
  const [row] = await db
    .insert(modelCalls)
    .values({ ...call, scope, status: "reserved" })
    .returning({ callId: modelCalls.id });
  return { callId: row?.callId as number };
}

type ScopeState = { isCancelled: boolean; callsInFlight: number; answerCount: number };

async function loadScopeState(db: Db, scope: string, { deliberationId, step, part }: NewCall): Promise<ScopeState> {
  const { rows } = await db.execute<ScopeState>(sql`
    select (select count(*)::int from model_calls where status = 'reserved' and scope = ${scope}) as "callsInFlight",
      (select count(*)::int from model_calls where deliberation_id = ${deliberationId} and step = ${step}
        and part = ${part} and status = 'answered') as "answerCount",
      exists (select from runs where id = ${scope} and status = 'cancelled'
        union all select from jobs where id = ${scope} and status = 'cancelled') as "isCancelled"`);
  return rows[0] as ScopeState;
}

/** Returns an error message if `reservedUsd` plus the amount spent exceeds the scope's cap or the monthly cap. */
export function findCapViolation(
  { step, reservedUsd }: Pick<NewCall, "step" | "reservedUsd">,
  budget: Budget,
  monthlyUsd: string,
  usage: { month: BudgetUsage; scope: BudgetUsage },
): string | undefined {
  const exceededCap = listCaps(budget, monthlyUsd, usage).find(({ capUsd, spent }) =>
    Big(spent).plus(reservedUsd).gt(capUsd),
  );
  if (!exceededCap || Big(reservedUsd).eq(0)) return undefined;
  return `${step} could cost up to ${formatUsd(reservedUsd)}, which would cross ${exceededCap.name}: ${formatUsd(exceededCap.spent)} of ${formatUsd(exceededCap.capUsd)} is spent.`;
}

function listCaps(
  budget: Budget,
  monthlyUsd: string,
  usage: { month: BudgetUsage; scope: BudgetUsage },
): (BudgetUsage & { capUsd: Decimal; name: string })[] {
  const monthlyCap = budget.batch
    ? {
        capUsd: computeBatchBudget(monthlyUsd),
        name: "the four fifths of the monthly budget (COUNCIL_MONTHLY_BUDGET_USD) that batch jobs may use",
      }
    : { capUsd: monthlyUsd, name: "the monthly budget (COUNCIL_MONTHLY_BUDGET_USD)" };
  const isJob = budget.batch || findJobKind(budget.scope) !== undefined;
  const jobCapName = budget.raisedBy ? `this job's cap (${budget.raisedBy})` : "this job's cap";
  const scopeCap = { capUsd: budget.capUsd, name: isJob ? jobCapName : "this run's cap (max_cost_per_run)" };
  return [
    { ...scopeCap, ...usage.scope },
    { ...monthlyCap, ...usage.month },
  ];
}

/**
 * Inserts `call` and reserves `call.reservedUsd` if it is within both caps. All workers share the rows, so this also
 * enforces `budget.concurrency` and cancellation. Reserves nothing if the request has more than `knownAnswerCount`
 * stored answers, which means that another worker has answered it.
 */
export function reserveCall(
  db: Db,
  call: NewCall,
  budget: Budget,
  monthlyUsd: string,
  knownAnswerCount: number,
): Promise<Reservation> {
  if (call.model === MOCK) return insertCall(db, call, budget.scope);
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "budget");
    const { isCancelled, callsInFlight, answerCount } = await loadScopeState(tx, budget.scope, call);
    if (answerCount > knownAnswerCount) return { answered: true };
    if (isCancelled) return { capped: `${budget.scope} is cancelled.` };
    if (callsInFlight >= (budget.concurrency ?? Infinity)) return { waiting: true };
    if (Big(call.reservedUsd).eq(0)) return insertCall(tx, call, budget.scope);
    const usage = await loadBudgetUsage(tx, call.month, budget.scope);
    const violation = findCapViolation(call, budget, monthlyUsd, usage);
    if (violation !== undefined) return { capped: violation };
    const exceedsCapWithReservations = listCaps(budget, monthlyUsd, usage).some(({ capUsd, spent, reserved }) =>
      Big(spent).plus(reserved).plus(call.reservedUsd).gt(capUsd),
    );
    return exceedsCapWithReservations ? { waiting: true } : insertCall(tx, call, budget.scope);
  });
}

/**
 * Applies `change` to the calls that match `filter`, and adds the cost difference to `spending`, in one statement. With
 * the row lock, a response that arrives after its call was marked as lost replaces the estimated cost.
 */
async function updateCallCosts(
  db: Db,
  filter: SQL | undefined,
  change: PgUpdateSetSource<typeof modelCalls>,
): Promise<void> {
  const update = db
    .update(modelCalls)
    .set(change)
    .from(sql`(select id as was_id, cost_usd as was_usd from model_calls where ${filter} order by id for update) was`)
    .where(sql`id = was_id`)
    .returning({
      month: sql`month`,
      scope: sql`scope`,
      reserved: sql`reserved_usd`,
      added: sql`cost_usd - was_usd as added_usd`,
    });
  await db.execute(sql`
    with changed as (${update.getSQL()})
    insert into spending
      select name, sum(added_usd) from changed, unnest(array[month, scope]) as name
      where reserved_usd > 0 group by name order by name
    on conflict (scope) do update set usd = spending.usd + excluded.usd`);
}

/** Replaces the reservation of `callId` with its actual cost. */
export function settleCall(db: Db, callId: number, settlement: CallSettlement): Promise<void> {
  return updateCallCosts(db, eq(modelCalls.id, callId), settlement);
}

function markCallsLost(db: Db, filter: SQL | undefined): Promise<void> {
  const lost = {
    status: "lost",
    costUsd: sql`reserved_usd`,
    error: "No answer was stored, so it counts as billed.",
  } as const;
  return updateCallCosts(db, and(eq(modelCalls.status, "reserved"), filter), lost);
}

/**
 * Marks the reserved calls of `step`, which a crashed attempt left, as lost. A lost call is billed at its reservation.
 */
export function markStepCallsLost(db: Db, deliberationId: string, step: string): Promise<void> {
  return markCallsLost(db, and(eq(modelCalls.deliberationId, deliberationId), eq(modelCalls.step, step)));
}

export function markScopeCallsLost(db: Db, scope: string): Promise<void> {
  return markCallsLost(db, eq(modelCalls.scope, scope));
}

export function markAbandonedCallsLost(db: Db): Promise<void> {
  return markCallsLost(db, lt(modelCalls.startedAt, sql`now() - ${ABANDONED_CALL_TIMEOUT}`));
}
