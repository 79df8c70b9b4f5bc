// The schema and limits of a screen request.
import { z } from "zod";
import { createTextSchema, dateSchema } from "../core/schema.ts";
import { tickerSchema } from "../market/ticker.ts";

export const MAX_SCREEN_TICKERS = 10_000;

export const conditionTextsSchema = z.array(z.string().max(500)).max(20);

export const screenRequestSchema = z
  .strictObject({
    where: conditionTextsSchema.default([]).meta({ description: "Such as `priceToEarnings < 20`. All must hold" }),
    universe: createTextSchema(100).min(1).optional(),
    tickers: z.array(tickerSchema).min(1).max(MAX_SCREEN_TICKERS).optional(),
    portfolioId: createTextSchema(100).min(1).optional().meta({ description: "Adds its watchlist and its universe" }),
    sort: z.string().max(100).optional().meta({ description: "A field, optionally followed by `asc` or `desc`" }),
    limit: z.number().int().min(1).optional().meta({ description: "Default: every match" }),
    date: dateSchema.optional().meta({ description: "Default: the market's date" }),
  })
  .meta({ id: "ScreenRequest" });
export type ScreenRequest = z.infer<typeof screenRequestSchema>;
