// Routes that collect, query and scan Kalshi's market data.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import {
  collectionRequestSchema,
  collectionSchema,
  COLLECTION_INTERVAL_MINUTES,
  MAX_ROWS,
  rowsSchema,
  sqlSchema,
} from "../../domain/prediction/data.ts";
import { marketTickerSchema } from "../../domain/prediction/market.ts";
import { scanSchema } from "../../domain/prediction/scanner.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createRouter,
  waitSchema,
} from "../routing.ts";

const tags = ["Kalshi"];
const INTERVAL_ERROR = `must be a whole number from ${COLLECTION_INTERVAL_MINUTES.min} to ${COLLECTION_INTERVAL_MINUTES.max}`;
const collectionResponse = defineJsonResponse(collectionSchema, "What is stored, and the last collection");

const startCollectionRoute = createRoute({
  method: "post",
  path: "/kalshi/collection",
  tags,
  summary: "Start a collection, or join the one that is running",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(collectionRequestSchema) },
  responses: { 202: collectionResponse },
});

const getCollectionRoute = createRoute({
  method: "get",
  path: "/kalshi/collection",
  tags,
  summary: "Show what has been collected",
  request: { query: z.object({ waitMs: waitSchema }) },
  responses: { 200: collectionResponse },
});

const scheduleCollectionRoute = createRoute({
  method: "post",
  path: "/kalshi/collection/schedule",
  tags,
  summary: "Collect at intervals, or with null stop doing so",
  request: {
    body: defineJsonBody(
      collectionRequestSchema.extend({
        everyMinutes: z
          .int(INTERVAL_ERROR)
          .min(COLLECTION_INTERVAL_MINUTES.min, INTERVAL_ERROR)
          .max(COLLECTION_INTERVAL_MINUTES.max, INTERVAL_ERROR)
          .nullable(),
      }),
    ),
  },
  responses: { 200: collectionResponse },
});

const runSqlRoute = createRoute({
  method: "post",
  path: "/kalshi/sql",
  tags,
  summary: "Run one SELECT on the collected data, in the sandbox",
  request: {
    body: defineJsonBody(z.strictObject({ query: sqlSchema, maxRows: z.int().min(1).max(MAX_ROWS).default(MAX_ROWS) })),
  },
  responses: { 200: defineJsonResponse(rowsSchema, "`truncated` says that there were more rows") },
});

const scanMarketsRoute = createRoute({
  method: "get",
  path: "/kalshi/scan",
  tags,
  summary: "Find exclusive events and ladders that are mispriced after fees and depth",
  request: { query: z.object({ series: marketTickerSchema.optional(), event: marketTickerSchema.optional() }) },
  responses: { 200: defineJsonResponse(scanSchema, "The most profitable first") },
});

const checkConnectionRoute = createRoute({
  method: "get",
  path: "/kalshi/connection",
  tags,
  summary: "Check whether Kalshi's markets can be read",
  responses: {
    200: defineJsonResponse(z.object({ outage: z.string().nullable() }), "`outage` says why they cannot, or is null"),
  },
});

export function createKalshiDataRoutes({ kalshi }: Services) {
  return createRouter()
    .openapi(startCollectionRoute, async (c) =>
      c.json(await kalshi.startCollection(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(getCollectionRoute, async (c) => c.json(await kalshi.getCollection(c.req.valid("query").waitMs), 200))
    .openapi(scheduleCollectionRoute, async (c) => c.json(await kalshi.scheduleCollection(c.req.valid("json")), 200))
    .openapi(checkConnectionRoute, async (c) => c.json(await kalshi.checkConnection(), 200))
    .openapi(runSqlRoute, async (c) => c.json(await kalshi.runSql(c.req.valid("json")), 200))
    .openapi(scanMarketsRoute, async (c) => c.json(await kalshi.scanMarkets(c.req.valid("query")), 200));
}
