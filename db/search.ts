// The SQL condition of a search by words.
import { and, sql, type SQL, type SQLWrapper } from "drizzle-orm";

/** Matches the rows whose `columns` together contain every word of `search`, in any order and letter case. */
export function buildWordFilter(search: string | undefined, columns: readonly SQLWrapper[]): SQL | undefined {
  const text = sql`lower(concat_ws(' ', ${sql.join([...columns], sql`, `)}))`;
  return and(...(search?.match(/\S+/g) ?? []).map((word) => sql`strpos(${text}, lower(${word})) > 0`));
}
