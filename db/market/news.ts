// Stores imported news.
import { and, asc, between, eq, sql } from "drizzle-orm";
import { NEW_YORK } from "../../domain/market/calendar.ts";
import type { Article } from "../../domain/market/news.ts";
import { insertInBatches, type Db } from "../database.ts";
import { articles } from "../schema/market.ts";

/** Returns the number of inserted articles. */
export function saveArticles(db: Db, newArticles: (Article & { ticker: string })[]): Promise<number> {
  return db.transaction(async (tx) => {
    let insertedCount = 0;
    await insertInBatches(newArticles, async (batch) => {
      insertedCount += (await tx.insert(articles).values(batch).onConflictDoNothing()).rowCount ?? 0;
    });
    // An article without a publication time is stored at the next midnight. Delete it if a duplicate has a time.
    await tx.execute(sql`delete from articles untimed using articles timed
      where untimed.ticker = any(${sql.param([...new Set(newArticles.map(({ ticker }) => ticker))])})
        and timed.ticker = untimed.ticker and timed.title = untimed.title and timed.at < untimed.at
        and timed.at::timestamptz > untimed.at::timestamptz - interval '24 hours'
        and (untimed.at::timestamptz at time zone ${NEW_YORK})::time = '00:00'`);
    return insertedCount;
  });
}

export function loadArticles(db: Db, ticker: string, from: string, through: string): Promise<Article[]> {
  const { at, title, publisher } = articles;
  return db
    .select({ at, title, publisher })
    .from(articles)
    .where(and(eq(articles.ticker, ticker), between(at, from, through)))
    .orderBy(asc(at));
}
