// A plain REST client and polling helpers.
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";

// oxlint-disable-next-line typescript/no-explicit-any -- tests read whatever the API sent
export type Json = any;

export interface Reply {
  status: number;
  headers: Headers;
  body: Json;
}

export const MODELS = { openai: "gpt-6.2-sol", anthropic: "claude-sonnet-5-6", ollama: "qwen3", mock: undefined };

export function buildPersonaYaml(fields: Record<string, unknown> = {}): string {
  const provider = (fields["llm_provider"] ?? "openai") as keyof typeof MODELS;
  const defaults = {
    name: "A persona",
    strategy_prompt: "Buy good companies.",
    initial_amount: 10_000,
    agent_mode: "simple",
  };
  return stringify({ ...defaults, llm_provider: provider, llm_model: MODELS[provider], ...fields });
}

export async function waitUntil<Value>(
  condition: () => Value | Promise<Value>,
  timeoutMs = 80_000,
): Promise<NonNullable<Value>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Still false after ${timeoutMs} ms: ${condition.toString()}`);
}

let personas = 0;

/** A plain HTTP client, as a user's script would be. `get` and `post` insist on success. */
export function createRestClient(url: string, token: string) {
  async function sendRequest(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<Reply> {
    const response = await fetch(`${url}/api${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    });
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }
  async function requestOrThrow(method: string, path: string, body?: unknown): Promise<Json> {
    const reply = await sendRequest(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.body.detail}`);
    return reply.body;
  }
  const getJson = (path: string): Promise<Json> => requestOrThrow("GET", path);
  const postJson = (path: string, body?: unknown): Promise<Json> => requestOrThrow("POST", path, body);
  async function waitForRun(runId: string): Promise<Json> {
    const run = await getJson(`/runs/${runId}?wait=end`);
    return run.status === "running" ? waitForRun(runId) : run;
  }
  return {
    url,
    token,
    send: sendRequest,
    get: getJson,
    post: postJson,
    finish: waitForRun,
    /** Returns the new portfolio's id. */
    add: async (fields?: Record<string, unknown>, id = `persona-${++personas}`): Promise<string> =>
      (await postJson("/portfolios", { id, yaml: buildPersonaYaml(fields) })).id,
    run: async (id: string, body?: object): Promise<Json> =>
      waitForRun((await postJson(`/portfolios/${id}/runs`, body)).id),
    /** Starts, resumes or replays a backtest, and waits for it. */
    async backtest(body: object, path = "/backtests"): Promise<Json> {
      let found = await postJson(path, body);
      while (found.status === "running") found = await getJson(`/backtests/${found.id}?waitMs=25000`);
      return found;
    },
    importPrices: (files: Record<string, string>, options?: object): Promise<Json> =>
      postJson("/prices", { files: Object.entries(files).map(([name, content]) => ({ name, content })), ...options }),
  };
}

export type Rest = ReturnType<typeof createRestClient>;

/** A promise that stays pending until `open` is called. */
export function createGate(): { opened: Promise<void>; open: () => void } {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { opened: promise, open: resolve };
}
