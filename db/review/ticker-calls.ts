// Lists the proposed lines and the ratings on one ticker.
import { sql, type SQL } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { StoredTickerCall } from "../../domain/research/ticker-views.ts";
import type { Db } from "../database.ts";
import { buildWordFilter } from "../search.ts";

/** Replaces the escapes of NUL and of lone surrogates, on which a JSON operator fails. */
function buildJsonSql(text: SQL): SQL {
  return sql`regexp_replace(${text}, ${String.raw`\\u(0000|d[89a-f][0-9a-f]{2})`}, ${String.raw`\\u0020`}, 'g')::json`;
}

/** Returns the calls made by `date`, newest first. Manual trades and lines that had no price are omitted. */
export async function listTickerCalls(
  db: Db,
  ticker: string,
  date: IsoDate,
  { limit, offset = 0, search }: ListRequest,
): Promise<StoredTickerCall[]> {
  const tickerProperty = `"ticker":${JSON.stringify(ticker)}`;
  const searchedColumns = [sql`kind`, sql`date`, sql`action`, sql`status`, sql`model`, sql`persona ->> 'name'`];
  const { rows } = await db.execute<StoredTickerCall>(sql`
    with analyses as materialized (
      select jobs.id, status, started_at, ${buildJsonSql(sql`input::text`)} as input, ${buildJsonSql(sql`turns.text`)} as result
      from jobs join turns on deliberation_id = jobs.id and step = 'result'
      where kind = 'tickerAnalysis' and strpos(input::text, ${tickerProperty}) > 0
    ), calls as (
      select id, 'proposal' as kind, line."pricedOn" as date, line.action, status, model, portfolio_id as owner_id, created_at as made_at
      from proposals, json_to_recordset(${buildJsonSql(sql`lines::text`)}) as line(ticker text, action text, "pricedOn" text)
      where run_id is not null and strpos(lines::text, ${tickerProperty}) > 0 and line.ticker = ${ticker}
      union all
      select id, 'analysis', result ->> 'date', result ->> 'rating', status,
        (select model from model_calls where deliberation_id = analyses.id order by id desc limit 1),
        input ->> 'portfolioId', started_at
      from analyses
    )
    select calls.id, kind, date, action, status, model, persona ->> 'name' as "portfolioName"
    from calls left join portfolios on portfolios.id = owner_id
      left join persona_versions on portfolio_id = owner_id and version = persona_version
    where date <= ${date} and ${buildWordFilter(search, searchedColumns) ?? sql`true`}
    order by date desc, made_at desc, calls.id limit ${limit} offset ${offset}`);
  return rows;
}
