// Routes that read and export a ledger, place manual trades and confirm imported stops.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { cashSchema, decimalInputSchema, priceSchema, quantitySchema } from "../../domain/core/money.ts";
import { createTextSchema } from "../../domain/core/schema.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
import { currencyConversionShape } from "../../domain/portfolio/valuation.ts";
import { portfolioSchema } from "../../domain/portfolio/view.ts";
import { orderSchema } from "../../domain/review/receipt.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  portfolioIdParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Portfolios"];

const entrySchema = z
  .object({
    id: z.number(),
    kind: z.string(),
    date: z.string(),
    ticker: z.string().optional(),
    name: z.string().optional(),
    quantity: quantitySchema.optional(),
    price: priceSchema.optional(),
    ...currencyConversionShape,
    fee: cashSchema.optional(),
    stopLossPrice: priceSchema.nullish(),
    takeProfitPrice: priceSchema.nullish(),
    reasoning: z.string().optional(),
    amount: cashSchema.optional(),
    ratio: z.string().optional(),
    newTicker: z.string().optional(),
    undone: z.boolean().meta({ description: "A later UNDO entry has cancelled it" }),
    imported: z
      .object({ at: z.string() })
      .optional()
      .meta({ description: "A past trade, whose effect is in the IMPORT entry" }),
    cashAfter: cashSchema,
  })
  .meta({ id: "LedgerEntry" });

const listEntriesRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/ledger",
  tags,
  summary: "Read the ledger. A search matches the kind, date, ticker, name and reasoning",
  request: {
    params: portfolioIdParamsSchema,
    query: z.object({
      ...createListQueryShape(50),
      before: z.coerce.number<number>().int().min(1).optional().meta({ description: "An entry's id" }),
    }),
  },
  responses: { 200: defineJsonResponse(z.array(entrySchema), "Newest first") },
});

const exportJsonRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/export.json",
  tags,
  summary: "Export cash, holdings and the whole ledger as a state file",
  request: { params: portfolioIdParamsSchema },
  responses: {
    200: defineJsonResponse(z.record(z.string(), z.unknown()), "What `state` takes when a portfolio is added"),
  },
});

const exportCsvRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/export.csv",
  tags,
  summary: "Export the whole ledger for a spreadsheet",
  request: { params: portfolioIdParamsSchema },
  responses: { 200: { description: "Oldest first", content: { "text/csv": { schema: z.string() } } } },
});

const placeTradeRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/trades",
  tags,
  summary: "Order a trade of your own. It is checked and filled like an approved line",
  request: {
    params: portfolioIdParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        action: z
          .string()
          .toUpperCase()
          .pipe(z.enum(["BUY", "SELL"])),
        ticker: tickerSchema,
        quantity: decimalInputSchema,
        stopLossPrice: decimalInputSchema.optional(),
        takeProfitPrice: decimalInputSchema.optional(),
        reason: createTextSchema(2_000).optional(),
      }),
    ),
  },
  responses: {
    201: defineJsonResponse(
      z.object({ proposalId: z.string(), orders: z.array(orderSchema) }),
      "Filled, if it can fill now",
    ),
  },
});

const confirmStopsRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/confirm-stops",
  tags,
  summary: "Put imported stops and targets in force, from the next session",
  request: {
    params: portfolioIdParamsSchema,
    body: defineJsonBody(
      z.strictObject({ tickers: z.array(tickerSchema).optional().meta({ description: "Default: all" }) }),
    ),
  },
  responses: { 200: defineJsonResponse(portfolioSchema, "As it now stands") },
});

export function createLedgerRoutes({ portfolios }: Services) {
  return createRouter()
    .openapi(listEntriesRoute, async (c) =>
      c.json(await portfolios.listEntries(getPathId(c), c.req.valid("query")), 200),
    )
    .openapi(exportJsonRoute, async (c) => c.json(await portfolios.exportState(getPathId(c)), 200))
    .openapi(exportCsvRoute, async (c) =>
      c.body(await portfolios.exportCsv(getPathId(c)), 200, { "content-type": "text/csv; charset=utf-8" }),
    )
    .openapi(placeTradeRoute, async (c) =>
      c.json(await portfolios.placeTrade(getPathId(c), c.req.valid("json"), getIdempotencyKey(c)), 201),
    )
    .openapi(confirmStopsRoute, async (c) =>
      c.json(await portfolios.confirmStops(getPathId(c), c.req.valid("json").tickers), 200),
    );
}
