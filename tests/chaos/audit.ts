// Checks the invariants of a chaos run by reading the database directly. It shares no code with the product.
import type pg from "pg";
import type { Json } from "../support/rest.ts";
import { auditAccount, type AuditedMarket } from "./ledger-audit.ts";

export interface AcknowledgedApproval {
  proposalId: string;
  receiptId: string;
  /** 200 confirms the approval. 202 guarantees only that a receipt will be written. */
  status: number;
}

export interface AuditInput {
  approvals: AcknowledgedApproval[];
  modelRequestCount: number;
  market: AuditedMarket;
  /** Weekday hours in New York time. The schedules were active on all of `market.closedDays`. */
  scheduleHours: number[];
}

/** `$1` is the current simulated date. A proposal that expires at its close or later may still be pending. */
export const OPEN_WORK_QUERY = `
  select id from runs where status = 'running'
  union all select proposal_id from orders where status in ('queued', 'waiting')
  union all select id from proposals
    where status = 'pending' and expires_at at time zone 'America/New_York' < $1::date + time '16:00'`;

/** Each row that a query returns is a violation. */
const VIOLATION_QUERIES = {
  "is an unsuccessful run": `select id || ' (' || status || ': ' || coalesce(reason, '') || ')' as id from runs
    where status not in ('running', 'proposed', 'no-trades')`,
  "is a refused decision": `select proposal_id || ' ' || reasons as id from receipts where outcome = 'refused'`,
  "is an unfilled order": `select proposal_id || ' (' || note || ')' as id from orders where status = 'unfilled'`,
  "has more than one answered model call": `select deliberation_id || ' ' || step || ' (' ||
      string_agg(started_at || ' + ' || latency_ms || ' ms', ', ' order by started_at) || ')' as id
    from model_calls where status = 'answered' group by deliberation_id, step, part having count(*) > 1`,
  "has a tool call that ran after the answer that used it": `select deliberation_id || ' ' || tool_calls.id as id
    from tool_calls join model_calls using (deliberation_id, step)
    where part = 'answer/2' and tool_calls.started_at > model_calls.started_at`,
  "has a ledger entry count that does not match its order's status": `select proposal_id as id from orders
    where (status = 'filled')::int <> (select count(*) from ledger_entries
      where portfolio_id = orders.portfolio_id and cause = proposal_id || '/' || line)`,
  "is a trade with no order": `select cause as id from ledger_entries
    where (kind = 'BUY' or kind = 'SELL' and cause not like 'stop/%') and portfolio_id not like '%/%'
    and cause not in (select proposal_id || '/' || line from orders)`,
  "was approved after the close and did not fill at a later open": `select proposal_id as id
    from orders, lateral (select approved_at at time zone 'America/New_York' as local_time) as approval
    where status = 'filled' and local_time::time >= '16:00'
    and not (trade->>'atOpen' is not distinct from 'true' and (trade->>'date')::date > local_time::date)`,
  "is an occurrence without exactly one of an outcome and a run": `select portfolio_id || ' ' || at as id from slots
    where (outcome is null) = (run_id is null)`,
  "is a scheduled run without exactly one occurrence": `select id from runs
    where portfolio_id in (select portfolio_id from schedules) and (select count(*) from slots where run_id = runs.id) <> 1`,
};

/** `$1` and `$2` are the first and last date, and `$3` the hours. */
const OCCURRENCE_QUERY = `
  with expected as (
    select portfolio_id, (day + hour * interval '1 hour') at time zone 'America/New_York' as at
    from schedules, generate_series($1::timestamp, $2::timestamp, '1 day') as day, unnest($3::int[]) as hour
    where extract(isodow from day) <= 5)
  select portfolio_id || ' ' || at as id, count(expected.at)::int as "expectedCount", count(slots.at)::int as "rowCount"
  from expected full join slots using (portfolio_id, at)
  group by portfolio_id, at having count(slots.at) <> 1 or count(expected.at) <> 1`;

const ACCOUNT_QUERY = `select id, cash, lots,
  (select coalesce(json_agg(entry order by id), '[]') from ledger_entries where portfolio_id = portfolios.id) as entries
  from portfolios`;

/** Shadow accounts, whose ids contain a slash, are not counted. */
const EVENT_SOURCES = {
  manualRuns: "runs where status = 'proposed' and id not in (select run_id from slots where run_id is not null)",
  paidScheduledRuns: `slots join runs on runs.id = run_id join proposals using (run_id)
    where runs.status = 'proposed' and model <> 'mock'`,
  mockScheduledRuns: "slots join proposals using (run_id) where model = 'mock'",
  toolCalls: "tool_calls",
  missedOccurrences: "slots where outcome = 'missed'",
  sessionFills: `orders join proposals on id = proposal_id
    where run_id is not null and orders.status = 'filled' and trade->>'atOpen' is distinct from 'true'`,
  openingFills: "orders where trade->>'atOpen' = 'true'",
  stops: "ledger_entries where cause like 'stop/%' and portfolio_id not like '%/%'",
  dividends: "ledger_entries where kind = 'DIVIDEND' and portfolio_id not like '%/%'",
  splits: "ledger_entries where kind = 'SPLIT' and portfolio_id not like '%/%'",
  expiredProposals: "proposals where status = 'expired'",
};

/** How often each kind of event occurred. */
export async function countEvents(db: pg.Pool): Promise<Record<string, number>> {
  const columns = Object.entries(EVENT_SOURCES).map(
    ([name, source]) => `(select count(*)::int from ${source}) as "${name}"`,
  );
  return (await db.query(`select ${columns.join(", ")}`)).rows[0];
}

/** Returns a description of each violation. */
export async function auditDatabase(
  db: pg.Pool,
  { approvals, modelRequestCount, market, scheduleHours }: AuditInput,
): Promise<string[]> {
  const queryRows = async (query: string, ...values: unknown[]): Promise<Json[]> =>
    (await db.query(query, values)).rows;
  const violations = (await queryRows(OPEN_WORK_QUERY, market.currentDay.date)).map(({ id }) => `${id} is still open`);
  for (const [description, query] of Object.entries(VIOLATION_QUERIES))
    violations.push(...(await queryRows(query)).map(({ id }) => `${id} ${description}`));
  const dateRange = [market.closedDays[0]?.date, market.closedDays.at(-1)?.date];
  for (const { id, expectedCount, rowCount } of await queryRows(OCCURRENCE_QUERY, ...dateRange, scheduleHours))
    violations.push(`The occurrence ${id} has ${rowCount} rows, not ${expectedCount}`);
  for (const { proposalId, receiptId, status } of approvals) {
    const [receipt] = await queryRows(
      `select outcome, (select count(*)::int from orders where proposal_id = $2) as "orderCount" from receipts where id = $1`,
      receiptId,
      proposalId,
    );
    const isValid =
      receipt?.outcome === "approved" ? receipt.orderCount > 0 : receipt?.outcome === "too-late" && status === 202;
    if (!isValid)
      violations.push(
        `The approval of ${proposalId} returned ${status}, and its receipt is ${JSON.stringify(receipt)}`,
      );
  }
  const [{ callCount }] = await queryRows(`select count(*)::int as "callCount" from model_calls where model <> 'mock'`);
  if (modelRequestCount > callCount)
    violations.push(`The vendor received ${modelRequestCount} requests, and model_calls has ${callCount} paid rows`);
  for (const account of await queryRows(ACCOUNT_QUERY)) violations.push(...auditAccount(account, market));
  return violations;
}
