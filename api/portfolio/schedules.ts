// Routes that list, pause and resume schedules.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { scheduleSchema, occurrenceSchema } from "../../domain/portfolio/schedule.ts";
import type { Services } from "../../services/index.ts";
import {
  portfolioIdParamsSchema,
  defineJsonResponse,
  createListQueryShape,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Schedules"];

const listSchedulesRoute = createRoute({
  method: "get",
  path: "/schedules",
  tags,
  summary: "List schedules, with their next runs",
  responses: { 200: defineJsonResponse(z.array(scheduleSchema), "By portfolio") },
});

const listOccurrencesRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/slots",
  tags,
  summary: "What became of each scheduled time",
  request: { params: portfolioIdParamsSchema, query: z.object(createListQueryShape(20)) },
  responses: { 200: defineJsonResponse(z.array(occurrenceSchema), "Newest first") },
});

const commonRouteConfig = {
  method: "post",
  tags,
  request: { params: portfolioIdParamsSchema },
  responses: { 200: defineJsonResponse(scheduleSchema, "As it now stands") },
} as const;
const pauseScheduleRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/schedule/pause",
  summary: "Pause a schedule",
});
const resumeScheduleRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/schedule/resume",
  summary: "Turn a schedule on, from its next slot",
});

export function createScheduleRoutes({ schedules }: Services) {
  return createRouter()
    .openapi(listSchedulesRoute, async (c) => c.json(await schedules.listSchedules(), 200))
    .openapi(listOccurrencesRoute, async (c) =>
      c.json(await schedules.listOccurrences(getPathId(c), c.req.valid("query")), 200),
    )
    .openapi(pauseScheduleRoute, async (c) =>
      c.json(await schedules.setPauseReason(getPathId(c), "You paused it."), 200),
    )
    .openapi(resumeScheduleRoute, async (c) => c.json(await schedules.setPauseReason(getPathId(c), null), 200));
}
