// The market date as clients see it.
import { z } from "zod";
import { priceSourceSchema } from "./price-source.ts";

export const marketDateSchema = z
  .object({
    source: priceSourceSchema.meta({ description: "The date can move only with `files`" }),
    date: z.string(),
    followsLastDate: z.boolean().meta({ description: "If true, an import of later prices moves the date" }),
    firstDate: z.string().nullable().meta({ description: "Of the imported prices" }),
    lastDate: z.string().nullable().meta({ description: "Of the imported prices" }),
    nextTradingDate: z.string().nullable().meta({ description: "The next session of any imported ticker's exchange" }),
    nextWeekDate: z.string().meta({ description: "Seven days after `date`" }),
    lastProcessedDate: z
      .string()
      .nullable()
      .meta({ description: "The last day that any ledger has processed. The date cannot move back before it" }),
  })
  .meta({ id: "MarketDate" });
export type MarketDateView = z.infer<typeof marketDateSchema>;
