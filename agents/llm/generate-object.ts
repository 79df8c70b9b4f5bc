// Requests one JSON answer from a model, outside a deliberation.
import type { z } from "zod";
import { DomainError } from "../../domain/core/errors.ts";
import { hashValue } from "../../domain/core/hash.ts";
import { estimateContextTokens } from "../../domain/llm/cost.ts";
import { formatPrompt, type Model, type Prompt } from "../../domain/llm/model.ts";
import type { Prompts } from "../deliberation/turn.ts";
import { generateStructuredAnswer } from "./conversation.ts";
import type { ModelClient } from "./model-client.ts";

export interface ModelClientFactory {
  model: Model;
  prompts: Prompts;
  /** `key` is a hash of the model name and the prompt, so an unchanged stage reuses its stored answer. */
  createClient(role: string, key: string): Promise<ModelClient>;
}

export async function generateObject<Answer>(
  clientFactory: ModelClientFactory,
  role: string,
  prompt: Prompt,
  schema: z.ZodType<Answer>,
  getMockResponse: () => Answer,
): Promise<Answer> {
  const { model } = clientFactory;
  const requiredTokens = estimateContextTokens(model, formatPrompt(prompt));
  if (requiredTokens > model.contextTokens) {
    throw new DomainError(
      "invalid",
      `The ${role} needs a context window of about ${requiredTokens} tokens, and ${model.name} has ${model.contextTokens}. Set its context_tokens in models.yaml.`,
    );
  }
  const client = await clientFactory.createClient(role, hashValue([model.name, prompt]).slice(0, 20));
  const request = {
    model,
    prompt,
    search: false,
    format: { name: role, schema },
    paused: [],
    getMockResponse: () => JSON.stringify(getMockResponse()),
  };
  return (await generateStructuredAnswer(client, request, schema)).value;
}

export function wrapInTag(tag: string, content: string | object): string {
  return `<${tag}>\n${typeof content === "string" ? content : JSON.stringify(content)}\n</${tag}>`;
}
