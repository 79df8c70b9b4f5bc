// Column types that several tables share.
import { customType, date, timestamp } from "drizzle-orm/pg-core";

// Documents use `json`, because `jsonb` rejects the NUL character and reorders keys.

export const defineInstantColumn = () => timestamp({ withTimezone: true });
export const defineDateColumn = () => date({ mode: "string" });
export const bytes = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });
