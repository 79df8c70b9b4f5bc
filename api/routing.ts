// Schemas and helpers that all route definitions share.
import { randomUUID } from "node:crypto";
import { OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { portfolioIdSchema } from "../domain/portfolio/persona.ts";
import { idempotencyKeySchema } from "../domain/review/decision.ts";
import { describeRequestIssues } from "./issue-messages.ts";
import { buildProblemResponse } from "./problems.ts";

export function createRouter(): OpenAPIHono {
  return new OpenAPIHono({
    defaultHook: (result) =>
      result.success ? undefined : buildProblemResponse(422, describeRequestIssues(result.error)),
  });
}

interface JsonContent<Schema> {
  description: string;
  content: { "application/json": { schema: Schema } };
}

export function defineJsonResponse<Schema extends z.ZodType>(schema: Schema, description: string): JsonContent<Schema> {
  return { description, content: { "application/json": { schema } } };
}

export function defineJsonBody<Schema extends z.ZodType>(schema: Schema): JsonContent<Schema> & { required: true } {
  return { ...defineJsonResponse(schema, "An empty body counts as {}"), required: true };
}

export const idParamsSchema = z.object({ id: z.string().regex(/^[\w-]{1,64}$/, "is not an id") });
export const portfolioIdParamsSchema = z.object({ id: portfolioIdSchema });

export const idempotencyHeadersSchema = z.object({
  "idempotency-key": idempotencyKeySchema.optional().meta({ description: "Makes a retry of this request harmless" }),
});

/** Returns the request's `Idempotency-Key` header, or a random key if it has none. */
export function getIdempotencyKey(c: {
  req: { valid(target: "header"): z.infer<typeof idempotencyHeadersSchema> };
}): string {
  return c.req.valid("header")["idempotency-key"] ?? randomUUID();
}

export function getPathId(c: { req: { valid(target: "param"): { id: string } } }): string {
  return c.req.valid("param").id;
}

export function createLimitSchema(defaultLimit: number): z.ZodDefault<z.ZodCoercedNumber<number>> {
  return z.coerce.number<number>().int().min(1).max(1_000).default(defaultLimit);
}

/** The query of a list that pages and searches. */
export function createListQueryShape(defaultLimit: number) {
  return {
    limit: createLimitSchema(defaultLimit),
    offset: z.coerce
      .number<number>()
      .int()
      .min(0)
      .max(10_000_000)
      .default(0)
      .meta({ description: "How many items to skip" }),
    search: z
      .string()
      .regex(/^\P{Cc}{0,200}$/u, "must be at most 200 printable characters")
      .optional()
      .meta({ description: "Only items that have all of these words" }),
  };
}

export const waitSchema = z.coerce
  .number<number>()
  .int()
  .min(0)
  .max(25_000)
  .default(0)
  .meta({ description: "How long to wait for it to end" });
