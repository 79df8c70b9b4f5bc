// The schemas and limits of a universe: a named set of tickers whose members can change over time.
import { z } from "zod";
import { createTextSchema } from "../core/schema.ts";

export const MAX_UNIVERSE_BYTES = 10_000_000;
/** Counts former members too. */
export const MAX_UNIVERSE_TICKERS = 20_000;
export const MAX_UNIVERSE_INTERVALS = 100_000;
export const MAX_UNIVERSES = 100;

export const SURVIVORSHIP_NOTE =
  "This universe comes from a list without dates, so it has survivorship bias on past dates: it lacks the companies " +
  "that had left by the time of the list, and has those that joined later.";

export const universeNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_-]{0,39}$/, "must be 1 to 40 letters, digits, hyphens or underscores, such as sp500");

export const universeImportSchema = z
  .strictObject({
    name: universeNameSchema,
    fileName: createTextSchema(500).optional().meta({ description: "Named in error messages" }),
    content: z.string().meta({ description: "Intervals, changes, snapshots, or a list of tickers" }),
    dates: z.enum(["dmy", "mdy"]).optional(),
  })
  .meta({ id: "UniverseImport" });
export type UniverseImport = z.infer<typeof universeImportSchema>;

export const universeSummarySchema = z
  .object({
    name: z.string(),
    isDated: z.boolean().meta({ description: "False if it comes from a list, which has survivorship bias" }),
    memberCount: z.number().meta({ description: "After the last change" }),
    tickerCount: z.number().meta({ description: "Includes former members" }),
    firstDate: z.string().nullable(),
    lastDate: z.string().nullable().meta({ description: "The date of the last change" }),
  })
  .meta({ id: "UniverseSummary" });
export type UniverseSummary = z.infer<typeof universeSummarySchema>;

export const universeImportedSchema = z.object({
  ...universeSummarySchema.shape,
  format: z.enum(["intervals", "changes", "snapshots", "list"]),
  notes: z.array(z.string()),
});
export type UniverseImported = z.infer<typeof universeImportedSchema>;

export const universeMembersSchema = z.object({
  name: z.string(),
  date: z.string(),
  members: z.array(z.string()),
  notes: z.array(z.string()),
});
export type UniverseMembers = z.infer<typeof universeMembersSchema>;
