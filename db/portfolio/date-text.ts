// The searchable text of a timestamp column.
import { sql, type SQL, type SQLWrapper } from "drizzle-orm";

/** Returns the UTC date of `instant` in two formats, such as "2025-03-07 March 7". */
export function buildDateText(instant: SQLWrapper): SQL {
  return sql`to_char(${instant} at time zone 'UTC', 'YYYY-MM-DD FMMonth FMDD')`;
}
