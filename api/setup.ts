// Routes that store keys and serve the example personas. No response contains a key.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { MOCK } from "../domain/llm/label.ts";
import { modelNameSchema } from "../domain/llm/model.ts";
import { examplesSchema } from "../domain/setup/example.ts";
import {
  keyRequestSchema,
  secUserAgentRequestSchema,
  settingsViewSchema,
  priceSourceRequestSchema,
} from "../domain/setup/settings.ts";
import type { Services } from "../services/index.ts";
import { createRouter, defineJsonBody, defineJsonResponse } from "./routing.ts";

const tags = ["System"];
const responses = { 200: defineJsonResponse(settingsViewSchema, "The settings in effect, without the keys' values") };

const getSettingsRoute = createRoute({
  method: "get",
  path: "/settings",
  tags,
  summary: "Show which keys are set, and where",
  responses,
});

const saveKeyRoute = createRoute({
  method: "post",
  path: "/settings/keys",
  tags,
  summary: "Store or replace a provider's key in the home's .env. It applies at once",
  request: { body: defineJsonBody(keyRequestSchema) },
  responses,
});

const removeKeyRoute = createRoute({
  method: "post",
  path: "/settings/keys/remove",
  tags,
  summary: "Remove a provider's key from the home's .env",
  request: { body: defineJsonBody(keyRequestSchema.pick({ provider: true })) },
  responses,
});

const saveSecUserAgentRoute = createRoute({
  method: "post",
  path: "/settings/sec-user-agent",
  tags,
  summary: "Store or remove the contact that EDGAR requires. It applies at once",
  request: { body: defineJsonBody(secUserAgentRequestSchema) },
  responses,
});

const setPriceSourceRoute = createRoute({
  method: "post",
  path: "/settings/price-source",
  tags,
  summary: "Store COUNCIL_MARKET in the home's .env, and restart the server on the same port",
  request: { body: defineJsonBody(priceSourceRequestSchema) },
  responses: { 200: defineJsonResponse(z.object({ isRestarting: z.boolean() }), "False if the source is unchanged") },
});

const listExamplesRoute = createRoute({
  method: "get",
  path: "/personas/examples",
  tags: ["Portfolios"],
  summary: "List the example personas, switched to a model and to tickers that have prices",
  request: { query: z.object({ model: modelNameSchema.default(MOCK) }) },
  responses: { 200: defineJsonResponse(examplesSchema, "Nothing is stored") },
});

export function createSetupRoutes({ setup }: Services) {
  return createRouter()
    .openapi(getSettingsRoute, (c) => c.json(setup.getSettings(), 200))
    .openapi(saveKeyRoute, (c) => c.json(setup.saveKey(c.req.valid("json")), 200))
    .openapi(removeKeyRoute, (c) => c.json(setup.removeKey(c.req.valid("json").provider), 200))
    .openapi(saveSecUserAgentRoute, (c) => c.json(setup.saveSecUserAgent(c.req.valid("json").userAgent), 200))
    .openapi(setPriceSourceRoute, async (c) => c.json(await setup.setPriceSource(c.req.valid("json").source), 200))
    .openapi(listExamplesRoute, async (c) => c.json(await setup.listExamples(c.req.valid("query").model), 200));
}
