// The rule-based mock provider. It is not an LLM.
import { NO_USAGE, type ModelProvider, type Reply } from "../../domain/llm/model.ts";

/** Answers by the rules that come with the request. Free and deterministic, and no LLM. */
export const mockProvider: ModelProvider = {
  search: "never",
  send: ({ getMockResponse, dialogue }) =>
    Promise.resolve(dialogue ? (JSON.parse(getMockResponse()) as unknown) : { text: getMockResponse() }),
  read: (raw) => ({ ...(raw as Pick<Reply, "text" | "toolCalls">), sources: [], usage: NO_USAGE, paused: false }),
  listModels: () => Promise.resolve([]),
  probe: () => Promise.resolve(),
};
