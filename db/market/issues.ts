// Lists, accepts and rejects price validation issues, and validates stored series that have no validation result.
import { and, asc, eq, isNull, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { PriceIssueView } from "../../domain/market/price-import.ts";
import type { PriceIssue, Series } from "../../domain/market/series.ts";
import { decideIssues, validateSeries } from "../../domain/market/validation/validate.ts";
import type { Db } from "../database.ts";
import { priceSeries } from "../schema/market.ts";
import { updateSeries } from "./series.ts";

type Source = PriceIssueView["source"];

export function toIssueViews(source: Source, ticker: string, issues: readonly PriceIssue[]): PriceIssueView[] {
  return issues.map(({ subject, date, endDate, status, problem }) => ({
    source,
    ticker,
    subject,
    date,
    endDate,
    status,
    problem,
  }));
}

/** Returns the issues that match `filter`, ordered by ticker, source and date. */
export async function listPriceIssues(
  db: Db,
  filter: { source?: Source; ticker?: string } = {},
): Promise<PriceIssueView[]> {
  const { source, ticker, issues } = priceSeries;
  const rows = await db
    .select({ source, ticker, issues })
    .from(priceSeries)
    .where(
      and(
        sql`json_array_length(${issues}) > 0`,
        filter.source && eq(source, filter.source),
        filter.ticker === undefined ? undefined : eq(ticker, filter.ticker),
      ),
    )
    .orderBy(asc(ticker), asc(source));
  return rows.flatMap((row) => toIssueViews(row.source as Source, row.ticker, row.issues ?? []));
}

/** Returns the updated issues on `date`. If both sources have one, `preferredSource` is used. */
export async function decidePriceIssue(
  db: Db,
  { ticker, date, status }: { ticker: string; date: IsoDate; status: "accepted" | "rejected" },
  preferredSource: Source,
): Promise<PriceIssueView[]> {
  const isOnDate = (issue: PriceIssueView): boolean =>
    issue.status !== "repaired" && issue.date <= date && date <= issue.endDate;
  const issues = (await listPriceIssues(db, { ticker })).filter(isOnDate);
  const source = (issues.find((issue) => issue.source === preferredSource) ?? issues[0])?.source;
  if (!source) throw new DomainError("not-found", `No price record of ${ticker} on ${date} is held for review.`);
  const series = await updateSeries(db, source, ticker, undefined, (stored) =>
    decideIssues(stored as Series, date, status),
  );
  return toIssueViews(source, ticker, series.issues ?? []).filter(isOnDate);
}

export async function validateStoredSeries(db: Db): Promise<void> {
  const { source, ticker, issues } = priceSeries;
  for (const row of await db.select({ source, ticker }).from(priceSeries).where(isNull(issues))) {
    await updateSeries(db, row.source, row.ticker, undefined, (stored) => validateSeries(stored as Series));
  }
}
