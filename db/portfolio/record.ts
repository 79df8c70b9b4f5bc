// Queries for a portfolio's model costs, manual trades, acceptance rate and opening fee rate.
import { and, eq, sql } from "drizzle-orm";
import { MANUAL } from "../../domain/portfolio/proposal.ts";
import type { Db } from "../database.ts";
import { modelCalls } from "../schema/llm.ts";
import { proposals } from "../schema/review.ts";

export async function sumModelCosts(db: Db, portfolioId: string): Promise<string> {
  const [row] = await db
    .select({ usd: sql<string>`trim_scale(coalesce(sum(${modelCalls.costUsd}), 0))` })
    .from(modelCalls)
    .where(and(eq(modelCalls.portfolioId, portfolioId), sql`${modelCalls.scope} like 'r-%'`));
  return row?.usd ?? "0";
}

export async function listManualProposalIds(db: Db, portfolioId: string): Promise<Set<string>> {
  const rows = await db
    .select({ id: proposals.id })
    .from(proposals)
    .where(and(eq(proposals.portfolioId, portfolioId), eq(proposals.model, MANUAL)));
  return new Set(rows.map(({ id }) => id));
}

type Acceptance = { portfolioId: string; valid: number; accepted: number };

/** Counts, by portfolio, the valid lines and the approved lines of the agent's proposals that are no longer pending. */
export async function listAcceptanceRates(db: Db, source: string, portfolioId?: string): Promise<Acceptance[]> {
  const { rows } = await db.execute<Acceptance>(sql`
    select p.portfolio_id as "portfolioId", count(*)::int as valid, count(o.line)::int as accepted
    from proposals p cross join json_to_recordset(p.lines) as l(line int, problems json)
    left join orders o on o.proposal_id = p.id and o.line = l.line
    where p.run_id is not null and p.status <> 'pending' and p.price_source = ${source} and json_array_length(l.problems) = 0
      ${portfolioId === undefined ? sql`` : sql`and p.portfolio_id = ${portfolioId}`}
    group by 1 order by 1`);
  return rows;
}

/** Returns, by portfolio id, the fee rate of the first proposal, or else that of persona version 1. */
export async function loadOpeningFeeRates(db: Db, source: string, portfolioId?: string): Promise<Map<string, string>> {
  const { rows } = await db.execute<{ id: string; rate: string }>(sql`
    select portfolio_id as id, coalesce(
      (select rules->>'feeRate' from proposals
        where portfolio_id = versions.portfolio_id and price_source = ${source} and status <> 'empty'
        order by created_at limit 1),
      persona->>'feeRate') as rate
    from persona_versions as versions
    where version = 1 ${portfolioId === undefined ? sql`` : sql`and portfolio_id = ${portfolioId}`}`);
  return new Map(rows.map(({ id, rate }) => [id, rate]));
}
