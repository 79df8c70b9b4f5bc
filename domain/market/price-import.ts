// The schemas of a price import and of its issues.
import { z } from "zod";
import { createTextSchema } from "../core/schema.ts";
import { currencyCodeSchema } from "./currency.ts";
import { PRICE_FIELDS } from "./import-constants.ts";
import { tickerSchema } from "./ticker.ts";
import { priceSourceSchema } from "./price-source.ts";

export { MAX_IMPORT_BYTES, PRICE_FIELDS } from "./import-constants.ts";

const MAX_IMPORT_FILES = 10_000;

export type PriceField = (typeof PRICE_FIELDS)[number];

export const priceImportSchema = z
  .strictObject({
    files: z
      .array(z.strictObject({ name: createTextSchema(500), content: z.string() }))
      .min(1)
      .max(MAX_IMPORT_FILES),
    ticker: tickerSchema.optional().meta({ description: "Default: a column, or the file's name" }),
    currency: currencyCodeSchema.optional().meta({ description: "Default: a column, or the ticker's exchange" }),
    replace: z.boolean().optional().meta({ description: "Take bars that disagree with stored ones" }),
    columns: z.partialRecord(z.enum(PRICE_FIELDS), z.string()).optional().meta({ description: "Field to header" }),
    dates: z.enum(["dmy", "mdy"]).optional().meta({ description: "For dates that the file does not settle" }),
    decimal: z.enum(["point", "comma"]).optional(),
  })
  .meta({ id: "PriceImport" });
export type PriceImport = z.infer<typeof priceImportSchema>;
export type ImportOptions = Omit<PriceImport, "files" | "replace">;

export const importedSchema = z.object({
  file: z.string(),
  ticker: z.string(),
  rows: z.number(),
  from: z.string(),
  to: z.string(),
  notes: z.array(z.string()),
});
export type Imported = z.infer<typeof importedSchema>;

export const priceIssueSchema = z
  .object({
    source: priceSourceSchema,
    ticker: z.string(),
    subject: z.enum(["bar", "dividend", "split"]),
    date: z.string(),
    endDate: z.string().meta({ description: "Later than `date` for a range of bars" }),
    status: z.enum(["held", "repaired", "accepted", "rejected"]),
    problem: z.string(),
  })
  .meta({ id: "PriceIssue" });
export type PriceIssueView = z.infer<typeof priceIssueSchema>;
