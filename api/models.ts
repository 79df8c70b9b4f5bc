// Routes that list and check models.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { checkSchema } from "../domain/core/health.ts";
import { modelListSchema } from "../domain/llm/model-list.ts";
import { modelNameSchema, PROVIDERS } from "../domain/llm/model.ts";
import type { Services } from "../services/index.ts";
import { createRouter, defineJsonBody, defineJsonResponse } from "./routing.ts";

const listModelsRoute = createRoute({
  method: "get",
  path: "/models",
  tags: ["System"],
  summary: "List the models that the configured keys reach, with prices and cutoffs. It spends nothing",
  request: { query: z.object({ provider: z.enum(PROVIDERS).exclude(["mock"]).optional() }) },
  responses: { 200: defineJsonResponse(modelListSchema, "The models, and the error of each provider that failed") },
});

const checkModelRoute = createRoute({
  method: "post",
  path: "/models/check",
  tags: ["System"],
  summary: "Check a model's key, id and price. It spends nothing",
  request: { body: defineJsonBody(z.strictObject({ model: modelNameSchema })) },
  responses: { 200: defineJsonResponse(checkSchema, "The result, also if the check failed") },
});

export function createModelRoutes({ models }: Services) {
  return createRouter()
    .openapi(listModelsRoute, async (c) => c.json(await models.listModels(c.req.valid("query").provider), 200))
    .openapi(checkModelRoute, async (c) => c.json(await models.checkModel(c.req.valid("json").model), 200));
}
