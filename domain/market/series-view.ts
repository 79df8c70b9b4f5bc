// A price series as clients see it, with prices as decimal strings.
import { z } from "zod";
import { decimalSchema } from "../core/money.ts";
import { priceIssueSchema } from "./price-import.ts";
import { priceSourceSchema } from "./price-source.ts";

const nullablePriceSchema = decimalSchema.nullable();
export const seriesSchema = z
  .object({
    ticker: z.string(),
    name: z.string().nullable(),
    currency: z.string(),
    source: priceSourceSchema,
    bars: z.array(
      z.object({
        date: z.string(),
        open: nullablePriceSchema,
        high: nullablePriceSchema,
        low: nullablePriceSchema,
        close: decimalSchema,
        volume: z.number().nullable(),
      }),
    ),
    splits: z.array(z.object({ date: z.string(), ratio: z.number() })),
    dividends: z.array(z.object({ date: z.string(), amount: decimalSchema, currency: z.string().optional() })),
    issues: z
      .array(priceIssueSchema)
      .meta({ description: "Held and rejected records are absent from the lists above" }),
  })
  .meta({ id: "Series" });
export type SeriesView = z.infer<typeof seriesSchema>;
