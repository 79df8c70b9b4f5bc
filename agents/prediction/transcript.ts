// Builds the model's messages and instructions from a conversation's stored events.
import { truncateText, toSingleLine } from "../../domain/core/text.ts";
import type { Message } from "../../domain/llm/model.ts";
import type { KalshiAccount } from "../../domain/prediction/account.ts";
import type { AnalystEvent } from "../../domain/prediction/conversation.ts";
import type { Limits } from "../../domain/prediction/proposal.ts";
import type { Prompts } from "../deliberation/turn.ts";
import { wrapInTag } from "../llm/generate-object.ts";

export interface Entry {
  event: AnalystEvent;
  answer: { raw: unknown; callIds: string[] } | null;
}

export const buildCallKey = (answerKey: string, index: number): string => `${answerKey}/${index}`;

/** Vendors require a result for every tool call, so an interrupted call gets a synthetic failed result. */
export function toMessages(entries: readonly Entry[]): Message[] {
  const resultsByKey = new Map(
    entries.flatMap(({ event }) => (event.type === "result" ? [[event.key, event] as const] : [])),
  );
  return entries.flatMap(({ event, answer }): Message[] => {
    if (event.type === "user") return [{ role: "user", text: event.text }];
    if (event.type !== "said" || !answer) return [];
    const toolResults = answer.callIds.map((id, index) => {
      const { output = "The turn ended before this gave a result.", failed = true } =
        resultsByKey.get(buildCallKey(event.key, index)) ?? {};
      return { id, output, failed };
    });
    return [
      { role: "assistant", raw: answer.raw },
      ...(toolResults.length > 0 ? [{ role: "tools", results: toolResults } as const] : []),
    ];
  });
}

/** Formats `entries` as the input of a summary. Only the last `maxChars` characters are returned. */
export function formatTranscript(entries: readonly Entry[], maxChars: number): string {
  const lines = entries.flatMap(({ event }) => {
    if (event.type === "user") return `User: ${event.text}`;
    if (event.type === "said") return event.text ? `Analyst: ${event.text}` : [];
    if (event.type === "call") return `Tool ${event.name}: ${truncateText(event.input, 600)}`;
    return event.type === "result" ? `Result: ${toSingleLine(event.output, 400)}` : [];
  });
  return lines.join("\n").slice(-maxChars).toWellFormed();
}

/** The `mock`'s summary, which is also the fallback until a model's summary is written. */
export function createFallbackSummary(entries: readonly Entry[]): string {
  const events = entries.map(({ event }) => event);
  const userMessages = events.flatMap((event) => (event.type === "user" ? `"${toSingleLine(event.text, 120)}"` : []));
  const proposalIds = events.flatMap((event) =>
    event.type === "result" ? (/^\{"filed":"(k-\w+)"/.exec(event.output)?.[1] ?? []) : [],
  );
  const lastAnswer = events.findLast((event) => event.type === "said" && event.text !== "");
  const lastAnswerText = lastAnswer?.type === "said" ? ` The last answer: ${toSingleLine(lastAnswer.text, 500)}` : "";
  return `(Summarised by rule.) The user asked ${userMessages.slice(-5).join(", ")}. Proposed: ${proposalIds.join(", ") || "nothing"}.${lastAnswerText}`;
}

export interface ConversationContext {
  now: Date;
  limits: Limits;
  proposalMinutes: number;
  summary: string | undefined;
  /** The account, or an error message if it could not be loaded. */
  account: KalshiAccount | string;
  knowledge: string | undefined;
  scripts: { name: string; description: string }[];
}

export function buildInstructions(
  prompts: Prompts,
  { now, limits, proposalMinutes, summary, account, knowledge, scripts }: ConversationContext,
): string {
  const templateValues = { ...limits, proposalMinutes } as Record<string, string | number>;
  return [
    prompts("kalshi-analyst").replace(/\{(\w+)\}/g, (_, name: string) => String(templateValues[name])),
    `This conversation began at ${now.toISOString()}. What follows is as it stood then.`,
    wrapInTag("last_summary", summary ?? "This is the first conversation."),
    wrapInTag("portfolio", account),
    wrapInTag("knowledge_base", knowledge || "It is empty."),
    wrapInTag("scripts", scripts.map(({ name, description }) => `${name}: ${description}`).join("\n") || "None."),
  ].join("\n\n");
}
