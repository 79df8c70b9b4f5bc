// The changes that the change feed reports. The dashboard imports these types.

/**
 * The tables that send changes. A migration adds one with `CALL add_to_change_feed(table, id_column)`. A child row sends
 * its parent's id: `model_calls` sends its run or job, `orders` its proposal, and `schedules` its portfolio.
 */
export type ChangeTable =
  | "alerts"
  | "backtests"
  | "company_facts"
  | "conversation_events"
  | "conversations"
  | "experiments"
  | "filing_cases"
  | "filing_scores"
  | "filings"
  | "guidance"
  | "home_state"
  | "jobs"
  | "kalshi_files"
  | "kalshi_orders"
  | "kalshi_proposals"
  | "kalshi_schedule"
  | "knowledge_versions"
  | "model_calls"
  | "orders"
  | "portfolios"
  | "price_series"
  | "proposals"
  | "receipts"
  | "runs"
  | "schedules"
  | "skill_promotions"
  | "skill_versions"
  | "slots"
  | "spending"
  | "tool_calls"
  | "universes";

export interface Change {
  table: ChangeTable;
  /** Null if many rows of the table changed at once. */
  id: string | null;
}

/** Matches the changes of one table, of one id in any table, or of one id in one table. */
export type ChangeFilter = { table: ChangeTable; id?: string } | { table?: never; id: string };
