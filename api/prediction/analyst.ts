// Routes for conversations with the Kalshi analyst and for its knowledge base.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { decimalSchema } from "../../domain/core/money.ts";
import { createTextSchema } from "../../domain/core/schema.ts";
import {
  conversationSchema,
  knowledgeSchema,
  MAX_KNOWLEDGE_CHARS,
  MAX_MESSAGE_CHARS,
  numberedEventSchema,
} from "../../domain/prediction/conversation.ts";
import { VENUES } from "../../domain/prediction/proposal.ts";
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

const tags = ["Kalshi"];

const messageBody = defineJsonBody(
  z.strictObject({ text: createTextSchema(MAX_MESSAGE_CHARS).min(1, "must not be empty") }),
);

const getAnalystRoute = createRoute({
  method: "get",
  path: "/kalshi/analyst",
  tags,
  summary: "The analyst's model, where orders go, and the open conversation",
  responses: {
    200: defineJsonResponse(
      z.object({
        model: z.string(),
        venue: z.enum(VENUES),
        turnCapUsd: decimalSchema,
        conversation: conversationSchema.nullable(),
      }),
      "There is none until the first message",
    ),
  },
});

const sendMessageRoute = createRoute({
  method: "post",
  path: "/kalshi/messages",
  tags,
  summary: "Start a turn. Interrupt it at /jobs/{turnId}/cancel",
  request: { headers: idempotencyHeadersSchema, body: messageBody },
  responses: {
    202: defineJsonResponse(
      z.object({ conversationId: z.string(), turnId: z.string() }),
      "Follow it in the conversation's events",
    ),
  },
});

const answerQuestionRoute = createRoute({
  method: "post",
  path: "/kalshi/turns/{id}/answer",
  tags,
  summary: "Answer the analyst's question",
  request: { params: idParamsSchema, body: messageBody },
  responses: { 200: defineJsonResponse(z.object({ key: z.string() }), "The question that it answered") },
});

const clearConversationRoute = createRoute({
  method: "post",
  path: "/kalshi/conversations/clear",
  tags,
  summary: "End the open conversation, and have it summarised",
  responses: { 200: defineJsonResponse(z.object({ cleared: z.boolean() }), "False if there was none") },
});

const listConversationsRoute = createRoute({
  method: "get",
  path: "/kalshi/conversations",
  tags,
  summary: "List conversations",
  request: { query: z.object(createListQueryShape(50)) },
  responses: { 200: defineJsonResponse(z.array(conversationSchema), "Newest first") },
});

const listEventsRoute = createRoute({
  method: "get",
  path: "/kalshi/conversations/{id}/events",
  tags,
  summary: "The events after a number. With `waitMs`, it answers as soon as there is one",
  request: {
    params: idParamsSchema,
    query: z.object({ after: z.coerce.number<number>().int().min(0).max(2e9).default(0), waitMs: waitSchema }),
  },
  responses: {
    200: defineJsonResponse(
      z.object({ conversation: conversationSchema, events: z.array(numberedEventSchema) }),
      "Numbers rise, with gaps",
    ),
  },
});

const listKnowledgeRoute = createRoute({
  method: "get",
  path: "/kalshi/knowledge",
  tags,
  summary: "The knowledge base's versions",
  request: { query: z.object(createListQueryShape(50)) },
  responses: { 200: defineJsonResponse(z.array(knowledgeSchema), "The current one first") },
});

const saveKnowledgeRoute = createRoute({
  method: "post",
  path: "/kalshi/knowledge",
  tags,
  summary: "Store a new version of the knowledge base, such as an old one's text",
  request: {
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({ text: createTextSchema(MAX_KNOWLEDGE_CHARS), note: createTextSchema(200).default("") }),
    ),
  },
  responses: { 200: defineJsonResponse(knowledgeSchema, "The next conversation starts with it") },
});

export function createKalshiAnalystRoutes({ kalshi }: Services) {
  return createRouter()
    .openapi(getAnalystRoute, async (c) => c.json(await kalshi.getAnalyst(), 200))
    .openapi(sendMessageRoute, async (c) =>
      c.json(await kalshi.sendMessage(c.req.valid("json").text, getIdempotencyKey(c)), 202),
    )
    .openapi(answerQuestionRoute, async (c) =>
      c.json(await kalshi.answerQuestion(getPathId(c), c.req.valid("json").text), 200),
    )
    .openapi(clearConversationRoute, async (c) => c.json(await kalshi.clearConversation(), 200))
    .openapi(listConversationsRoute, async (c) => c.json(await kalshi.listConversations(c.req.valid("query")), 200))
    .openapi(listEventsRoute, async (c) => c.json(await kalshi.listEvents(getPathId(c), c.req.valid("query")), 200))
    .openapi(listKnowledgeRoute, async (c) => c.json(await kalshi.listKnowledge(c.req.valid("query")), 200))
    .openapi(saveKnowledgeRoute, async (c) =>
      c.json(await kalshi.saveKnowledge(c.req.valid("json"), getIdempotencyKey(c)), 200),
    );
}
