// SQL for JSON columns that may contain the NUL character.
import { sql, type SQL } from "drizzle-orm";

/**
 * Returns SQL that replaces NUL and surrogate escapes in `column` with spaces. Postgres stores a NUL or a lone
 * surrogate in `json`, but then fails to extract any field of that value.
 */
export function buildReadableJsonSql(column: string): SQL {
  return sql.raw(String.raw`regexp_replace(${column}::text, '\\u(0000|d[89a-f]..)', '\\u0020', 'g')::json`);
}
