// Routes that correct a ledger by appending entries.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { decimalInputSchema, toPrice } from "../../domain/core/money.ts";
import { dateSchema } from "../../domain/core/schema.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
import { portfolioSchema } from "../../domain/portfolio/view.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  portfolioIdParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createRouter,
  getPathId,
} from "../routing.ts";

const commonRouteConfig = {
  method: "post" as const,
  tags: ["Portfolios"],
  responses: { 200: defineJsonResponse(portfolioSchema, "As it stands once the later history is recomputed") },
};

const closeHoldingRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/close",
  summary: "Close a holding at a given price and for no fee, as after a takeover",
  request: {
    params: portfolioIdParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        ticker: tickerSchema,
        price: decimalInputSchema
          .refine((value) => !value.startsWith("-"), "must not be negative")
          .meta({ description: "For one share, in the listing's currency" }),
        date: dateSchema.optional().meta({ description: "Default: the market's date" }),
      }),
    ),
  },
});

const renameHoldingRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/rename",
  summary: "Move a holding to its new ticker",
  request: {
    params: portfolioIdParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        ticker: tickerSchema,
        newTicker: tickerSchema,
        ratio: decimalInputSchema.optional().meta({ description: "New shares for each old one. Default: 1" }),
      }),
    ),
  },
});

const undoEntryRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/undo",
  summary: "Cancel a ledger entry",
  request: { params: portfolioIdParamsSchema, body: defineJsonBody(z.strictObject({ entryId: z.int().min(1) })) },
});

export function createCorrectionRoutes({ portfolios }: Services) {
  return createRouter()
    .openapi(closeHoldingRoute, async (c) => {
      const request = c.req.valid("json");
      const correction = { kind: "close", ...request, price: toPrice(request.price) } as const;
      return c.json(await portfolios.correctLedger(getPathId(c), correction, getIdempotencyKey(c)), 200);
    })
    .openapi(renameHoldingRoute, async (c) =>
      c.json(
        await portfolios.correctLedger(getPathId(c), { kind: "rename", ...c.req.valid("json") }, getIdempotencyKey(c)),
        200,
      ),
    )
    .openapi(undoEntryRoute, async (c) =>
      c.json(await portfolios.correctLedger(getPathId(c), { kind: "undo", ...c.req.valid("json") }), 200),
    );
}
