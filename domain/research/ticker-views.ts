// The schemas of a ticker's prices, filings, holders and past calls.
import { z } from "zod";
import { priceSchema } from "../core/money.ts";
import { holdingSchema } from "../portfolio/valuation.ts";
import { filingReferenceSchema } from "./fact.ts";

export const tickerPricesSchema = z
  .object({
    name: z.string().nullable(),
    currency: z.string(),
    date: z.string(),
    closes: z
      .array(z.object({ date: z.string(), close: priceSchema }))
      .meta({ description: "Oldest first, and adjusted for the splits up to `date`" }),
  })
  .meta({ id: "TickerPrices" });
export type TickerPrices = z.infer<typeof tickerPricesSchema>;

export const tickerFilingsSchema = z
  .object({
    filings: z.array(filingReferenceSchema.extend({ topic: z.string() })),
    notes: z.array(z.string()),
  })
  .meta({ id: "TickerFilings" });
export type TickerFilings = z.infer<typeof tickerFilingsSchema>;

export const tickerHolderSchema = z
  .object({
    portfolioId: z.string(),
    portfolioName: z.string(),
    portfolioCurrency: z.string(),
    weight: z.number().nullable().meta({ description: "The holding's fraction of the portfolio's value" }),
    holding: holdingSchema,
  })
  .meta({ id: "TickerHolder" });
export type TickerHolder = z.infer<typeof tickerHolderSchema>;

export const tickerCallSchema = z
  .object({
    id: z.string().meta({ description: "Of the proposal or the analysis" }),
    kind: z.enum(["proposal", "analysis"]),
    date: z.string(),
    action: z.string().meta({ description: "BUY, HOLD or SELL" }),
    status: z.string(),
    model: z.string(),
    portfolioName: z.string().nullable(),
    benchmark: z.string(),
    endDate: z.string().nullable().meta({ description: "The date of the ticker's last price" }),
    returnFraction: z.number().nullable().meta({
      description: "The ticker's, from the close of `date`, with dividends reinvested, in the benchmark's currency",
    }),
    benchmarkReturnFraction: z.number().nullable(),
    problem: z.string().nullable().meta({ description: "Why a return is null" }),
  })
  .meta({ id: "TickerCall" });
export type TickerCall = z.infer<typeof tickerCallSchema>;
export type StoredTickerCall = Pick<
  TickerCall,
  "id" | "kind" | "date" | "action" | "status" | "model" | "portfolioName"
>;
