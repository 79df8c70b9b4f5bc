// Schemas and limits for collected Kalshi data and the queries on it.
import { z } from "zod";
import { addDays, type IsoDate } from "../core/dates.ts";
import { jobSchema } from "../core/job.ts";
import { dateSchema } from "../core/schema.ts";

export const FIRST_DAILY_FILE = "2021-06-30";
export const TERMS_NOTICE =
  "Kalshi's data terms apply to what you collect. Read them at kalshi.com before you share or reuse it.";

/** `latest` is the most recent snapshot. Every known market is in exactly one of `settled` and `unsettled`. */
export type FileKind = "daily" | "snapshots" | "latest" | "settled" | "unsettled";

export interface DataFile {
  name: string;
  kind: FileKind;
  /** The partition key. Files with the same `kind` and `part` are merged when the partition is complete. */
  part: string;
  days: IsoDate[];
  rows: number;
}

const MAX_SQL_CHARS = 20_000;
export const MAX_ROWS = 100_000;
export const MAX_OUTPUT_BYTES = 20_000_000;
export const sqlSchema = z.string().trim().min(1).max(MAX_SQL_CHARS);

export const rowsSchema = z
  .object({ columns: z.array(z.string()), rows: z.array(z.record(z.string(), z.unknown())), truncated: z.boolean() })
  .meta({ id: "Rows", description: "Decimals and dates are strings" });
export type Rows = z.infer<typeof rowsSchema>;

export const scriptSchema = z.object({
  code: z
    .string()
    .max(MAX_SQL_CHARS)
    .describe("The body of a JavaScript function of (data, args). What it returns is the result"),
  queries: z.record(z.string(), sqlSchema).default({}).describe("SQL by name. Each one's rows are data[name]"),
});
export type Script = z.infer<typeof scriptSchema>;

export const COLLECTION_INTERVAL_MINUTES = { min: 5, max: 10_080 };

export const collectionRequestSchema = z.strictObject({
  since: dateSchema.optional().meta({
    description: `The first daily file to fetch. Default: the schedule's, the last collection's, or ${FIRST_DAILY_FILE}`,
  }),
});

export interface CollectionInput {
  since: IsoDate;
}

export const collectionSchema = z
  .object({
    lastJob: jobSchema.nullable(),
    everyMinutes: z.number().nullable(),
    since: z.string().meta({ description: "The first day of a collection that names none" }),
    snapshotAt: z.string().nullable(),
    openMarkets: z.number(),
    knownMarkets: z.number(),
    days: z.number(),
    dailyRows: z.number(),
    firstDay: z.string().nullable(),
    lastDay: z.string().nullable(),
    missingDays: z
      .number()
      .meta({ description: "Between the first and the last. Each collection asks for them again" }),
    notice: z.string(),
  })
  .meta({ id: "Collection" });
export type Collection = z.infer<typeof collectionSchema>;

/**
 * Returns the days from `since` through yesterday that have no stored file, grouped by month, newest first. Kalshi
 * publishes a day's file on the next morning.
 */
export function listMissingDays(
  since: IsoDate,
  today: IsoDate,
  storedFiles: readonly DataFile[],
): Map<string, IsoDate[]> {
  const storedDays = new Set(storedFiles.flatMap(({ days }) => days));
  const missingDays = [];
  for (let day = addDays(today, -1); day >= since && day >= FIRST_DAILY_FILE; day = addDays(day, -1))
    if (!storedDays.has(day)) missingDays.push(day);
  return Map.groupBy(missingDays, (day) => day.slice(0, 7));
}
