// Routes for uploaded filings and their briefs.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { analysisHeadSchema, filingBriefSchema } from "../../domain/filings/brief.ts";
import { filingSchema } from "../../domain/filings/filing.ts";
import { analysisRequestSchema, filingDefaultsSchema, uploadSchema } from "../../domain/filings/requests.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  idParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
  waitSchema,
  getPathId,
} from "../routing.ts";

const tags = ["Filings"];

const importFilingRoute = createRoute({
  method: "post",
  path: "/filings",
  tags,
  summary: "Read a 10-K's HTML or text, and store its evidence",
  request: { body: defineJsonBody(uploadSchema) },
  responses: { 200: defineJsonResponse(filingSchema, "The same name and content give the same id") },
});

const listFilingsRoute = createRoute({
  method: "get",
  path: "/filings",
  tags,
  summary: "List the stored 10-Ks",
  request: { query: z.object(createListQueryShape(50)) },
  responses: { 200: defineJsonResponse(z.array(filingSchema), "By company, and the newest year first") },
});

const getDefaultsRoute = createRoute({
  method: "get",
  path: "/filings/defaults",
  tags,
  summary: "Show the defaults of briefs, evaluations and optimizations",
  responses: { 200: defineJsonResponse(filingDefaultsSchema, "What a request gets for a field that it omits") },
});

const addCompanyFactsRoute = createRoute({
  method: "post",
  path: "/filings/facts",
  tags,
  summary: "Give a filing with no inline XBRL its truth, from the SEC's companyfacts",
  request: {
    body: defineJsonBody(
      z.strictObject({ filingId: idParamsSchema.shape.id, companyFacts: z.record(z.string(), z.unknown()) }),
    ),
  },
  responses: { 200: defineJsonResponse(filingSchema, "It has a truth if the facts hold its accession number") },
});

const startAnalysisRoute = createRoute({
  method: "post",
  path: "/analyses",
  tags,
  summary: "Start a brief on a 10-K",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(analysisRequestSchema) },
  responses: { 202: defineJsonResponse(analysisHeadSchema, "Started. Follow it at /api/analyses/{id}") },
});

const listAnalysesRoute = createRoute({
  method: "get",
  path: "/analyses",
  tags,
  summary: "List 10-K briefs",
  request: { query: z.object(createListQueryShape(20)) },
  responses: { 200: defineJsonResponse(z.array(analysisHeadSchema), "Newest first") },
});

const getAnalysisRoute = createRoute({
  method: "get",
  path: "/analyses/{id}",
  tags,
  summary: "Show a 10-K brief, with its evidence",
  request: { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) },
  responses: {
    200: defineJsonResponse(z.union([filingBriefSchema, analysisHeadSchema]), "The brief, or how far it is"),
  },
});

export function createAnalysisRoutes({ filings }: Services) {
  return createRouter()
    .openapi(importFilingRoute, async (c) => c.json(await filings.importFiling(c.req.valid("json")), 200))
    .openapi(listFilingsRoute, async (c) => c.json(await filings.listFilings(c.req.valid("query")), 200))
    .openapi(getDefaultsRoute, (c) => c.json(filings.getDefaults(), 200))
    .openapi(addCompanyFactsRoute, async (c) => {
      const { filingId, companyFacts } = c.req.valid("json");
      return c.json(await filings.addCompanyFacts(filingId, companyFacts), 200);
    })
    .openapi(startAnalysisRoute, async (c) =>
      c.json(await filings.startAnalysis(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listAnalysesRoute, async (c) => c.json(await filings.listAnalyses(c.req.valid("query")), 200))
    .openapi(getAnalysisRoute, async (c) =>
      c.json(await filings.getAnalysis(getPathId(c), c.req.valid("query").waitMs), 200),
    );
}
