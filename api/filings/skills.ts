// Routes for the versions of the 10-K agents' skills.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { createTextSchema } from "../../domain/core/schema.ts";
import { skillsSchema, versionSchema } from "../../domain/filings/skills.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  idParamsSchema,
  defineJsonResponse,
  createListQueryShape,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Skills"];

const activeVersionResponses = { 200: defineJsonResponse(versionSchema, "The version that is now active") };

const listVersionsRoute = createRoute({
  method: "get",
  path: "/skills",
  tags,
  summary: "List versions of the 10-K agents' skills",
  request: { query: z.object(createListQueryShape(50)) },
  responses: { 200: defineJsonResponse(z.array(versionSchema.omit({ skills: true })), "Newest first") },
});

const addVersionRoute = createRoute({
  method: "post",
  path: "/skills",
  tags,
  summary: "Store your own skills as a version. It is not active until it is promoted",
  request: {
    body: defineJsonBody(
      z.strictObject({
        skills: skillsSchema,
        note: createTextSchema(400).default("Imported"),
        parentId: idParamsSchema.shape.id
          .optional()
          .meta({ description: "The version that was edited. Default: the active one" }),
      }),
    ),
  },
  responses: { 200: defineJsonResponse(versionSchema, "The same text gives the same id") },
});

const getVersionRoute = createRoute({
  method: "get",
  path: "/skills/{id}",
  tags,
  summary: "Show a version, or `active`, and how it differs from another",
  request: {
    params: idParamsSchema,
    query: z.object({ against: idParamsSchema.shape.id.optional().meta({ description: "Default: its parent" }) }),
  },
  responses: {
    200: defineJsonResponse(
      versionSchema.extend({
        diff: z.string(),
        rollbackId: z.string().nullable().meta({
          description: "The version that a rollback would activate. Null unless this one is active by a promotion",
        }),
      }),
      "With a unified diff",
    ),
  },
});

const promoteVersionRoute = createRoute({
  method: "post",
  path: "/skills/{id}/promote",
  tags,
  summary: "Use this version for new briefs",
  request: { params: idParamsSchema },
  responses: activeVersionResponses,
});

const rollBackPromotionRoute = createRoute({
  method: "post",
  path: "/skills/rollback",
  tags,
  summary: "Undo the last promotion",
  request: {
    query: z.object({
      from: idParamsSchema.shape.id
        .optional()
        .meta({ description: "Refuse with 409 unless this version is active, which makes a retry harmless" }),
    }),
  },
  responses: activeVersionResponses,
});

export function createSkillRoutes({ skills }: Services) {
  return createRouter()
    .openapi(listVersionsRoute, async (c) => c.json(await skills.listVersions(c.req.valid("query")), 200))
    .openapi(addVersionRoute, async (c) => c.json(await skills.addVersion(c.req.valid("json")), 200))
    .openapi(getVersionRoute, async (c) =>
      c.json(await skills.getVersion(getPathId(c), c.req.valid("query").against), 200),
    )
    .openapi(promoteVersionRoute, async (c) => c.json(await skills.promoteVersion(getPathId(c)), 200))
    .openapi(rollBackPromotionRoute, async (c) =>
      c.json(await skills.rollBackPromotion(c.req.valid("query").from), 200),
    );
}
