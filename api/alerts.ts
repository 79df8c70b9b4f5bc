// Routes that list alerts and send a test alert.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { alertSchema } from "../domain/core/alert.ts";
import type { Services } from "../services/index.ts";
import {
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
} from "./routing.ts";

const tags = ["System"];

const listAlertsRoute = createRoute({
  method: "get",
  path: "/alerts",
  tags,
  summary: "List alerts, and whether each reached the webhook",
  request: { query: z.object(createListQueryShape(20)) },
  responses: { 200: defineJsonResponse(z.array(alertSchema), "Newest first") },
});

const sendTestAlertRoute = createRoute({
  method: "post",
  path: "/alerts/test",
  tags,
  summary: "Send a test alert",
  request: { headers: idempotencyHeadersSchema },
  responses: { 200: defineJsonResponse(alertSchema, "After its first attempt") },
});

export function createAlertRoutes({ alerts }: Services) {
  return createRouter()
    .openapi(listAlertsRoute, async (c) => c.json(await alerts.listAlerts(c.req.valid("query")), 200))
    .openapi(sendTestAlertRoute, async (c) => c.json(await alerts.sendTestAlert(getIdempotencyKey(c)), 200));
}
