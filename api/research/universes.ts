// Routes that import, read and remove universes.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { dateSchema } from "../../domain/core/schema.ts";
import {
  universeImportedSchema,
  universeImportSchema,
  universeMembersSchema,
  universeNameSchema,
  universeSummarySchema,
} from "../../domain/research/universe.ts";
import type { Services } from "../../services/index.ts";
import { createRouter, defineJsonBody, defineJsonResponse } from "../routing.ts";

const tags = ["Universes"];
const params = z.object({ name: universeNameSchema });

const importUniverseRoute = createRoute({
  method: "post",
  path: "/universes",
  tags,
  summary: "Create or replace a universe from a file, or apply a file of changes to it",
  request: { body: defineJsonBody(universeImportSchema) },
  responses: { 200: defineJsonResponse(universeImportedSchema, "The universe after the import") },
});

const listUniversesRoute = createRoute({
  method: "get",
  path: "/universes",
  tags,
  summary: "The imported universes",
  responses: { 200: defineJsonResponse(z.array(universeSummarySchema), "Sorted by name") },
});

const getMembersRoute = createRoute({
  method: "get",
  path: "/universes/{name}",
  tags,
  summary: "The members of a universe on a date",
  request: {
    params,
    query: z.object({ date: dateSchema.optional().meta({ description: "Default: the market's date" }) }),
  },
  responses: { 200: defineJsonResponse(universeMembersSchema, "The tickers are sorted") },
});

const listPortfoliosRoute = createRoute({
  method: "get",
  path: "/universes/{name}/portfolios",
  tags,
  summary: "The active portfolios whose persona uses a universe",
  request: { params },
  responses: { 200: defineJsonResponse(z.array(z.object({ id: z.string(), name: z.string() })), "Sorted by id") },
});

const removeUniverseRoute = createRoute({
  method: "delete",
  path: "/universes/{name}",
  tags,
  summary: "Remove a universe",
  request: { params },
  responses: { 200: defineJsonResponse(z.object({ name: z.string() }), "It was removed") },
});

export function createUniverseRoutes({ universes }: Services) {
  return createRouter()
    .openapi(importUniverseRoute, async (c) => c.json(await universes.importUniverse(c.req.valid("json")), 200))
    .openapi(listUniversesRoute, async (c) => c.json(await universes.listUniverses(), 200))
    .openapi(getMembersRoute, async (c) =>
      c.json(await universes.getUniverseMembers(c.req.valid("param").name, c.req.valid("query").date), 200),
    )
    .openapi(listPortfoliosRoute, async (c) =>
      c.json(await universes.listUniversePortfolios(c.req.valid("param").name), 200),
    )
    .openapi(removeUniverseRoute, async (c) => c.json(await universes.removeUniverse(c.req.valid("param").name), 200));
}
