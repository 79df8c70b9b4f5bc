// The interface through which agents call a model, and the resumption of a paused search.
import { truncateText } from "../../domain/core/text.ts";
import type { ModelRequest, Reply } from "../../domain/llm/model.ts";

/** The maximum number of times that a paused search is resumed. Each resumption is billed for all earlier content. */
const MAX_CONTINUATIONS = 2;
const MAX_QUOTED_CHARS = 12_000;

export interface ModelClient {
  /** Sends the request named `part`, or returns its stored answer. */
  call(part: string, request: ModelRequest): Promise<{ reply: Reply; raw: unknown }>;
  /**
   * Marks the stored answer of `part` as unusable, so that a resume requests it again. Absent if answers are not
   * stored.
   */
  discard?(part: string): Promise<void>;
  /** Whether one request can both search and answer in JSON. */
  supportsSearchWithJson: boolean;
  /** Whether the vendor enforces the answer's format in a request that offers tools. */
  supportsToolsWithJson?: boolean;
  prompts: (name: string) => string;
}
export interface CompleteReply extends Reply {
  /** What a dialogue sends back: one item for the response, and one for each continuation. */
  replays: unknown[];
}

/** Calls the model, and resumes a paused search up to `MAX_CONTINUATIONS` times. */
export async function callUntilComplete(
  client: ModelClient,
  part: string,
  request: ModelRequest,
): Promise<CompleteReply> {
  const responses: { reply: Reply; raw: unknown }[] = [];
  for (let continuationCount = 0; ; continuationCount++) {
    const response = await client.call(continuationCount === 0 ? part : `${part}+${continuationCount}`, {
      ...request,
      paused: responses.map(({ raw }) => raw),
    });
    responses.push(response);
    const { reply, raw } = response;
    if (reply.paused && continuationCount < MAX_CONTINUATIONS) continue;
    const replies = responses.map((earlier) => earlier.reply);
    return {
      replay: raw,
      ...reply,
      replays: responses.map((earlier) => earlier.reply.replay ?? earlier.raw),

      text: replies.map(({ text }) => text).join(""),
      sources: replies.flatMap(({ sources }) => sources),
      parseError: reply.paused ? `it was still searching after ${MAX_CONTINUATIONS} continuations` : reply.parseError,
    };
  }
}

/** Returns a copy of `request` with `additions` appended to its task. */
export function appendToTask(request: ModelRequest, ...additions: string[]): ModelRequest {
  return { ...request, prompt: { ...request.prompt, task: [request.prompt.task, ...additions].join("\n\n") } };
}

export function quoteInTag(tag: string, text: string): string {
  return `<${tag}>\n${truncateText(text, MAX_QUOTED_CHARS)}\n</${tag}>`;
}
