// The typed REST client. It starts a background server if none is running.
import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { hc } from "hono/client";
import type { Api, ResponseBody } from "../api/app.ts";
import type { Problem } from "../api/problems.ts";
import { computeFingerprint, loadSettings, listServerSettings, type Settings } from "../config/settings.ts";
import { getErrorMessage, DomainError, getErrorKind } from "../domain/core/errors.ts";
import { SETTINGS_HEADER } from "../domain/core/health.ts";
import { findRunningServer, loadOrCreateSecret } from "../stack/home.ts";

export type Client = ReturnType<typeof hc<Api>>["api"];

export function loadCurrentSettings(): Settings {
  return loadSettings(process.env, process.cwd());
}

/**
 * A `fetch` over `node:http`. The built-in one compiles its HTTP parser on the first call, which slows short commands.
 */
async function fetchOverHttp(input: Parameters<typeof fetch>[0], init: RequestInit = {}): Promise<Response> {
  const url = new URL(input as string);
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const options = {
    method: init.method,
    headers: Object.fromEntries(init.headers as Headers),
    signal: init.signal ?? undefined,
    agent: false,
  };
  const incomingMessage = await new Promise<IncomingMessage>((resolve, reject) =>
    request(url, options, resolve).on("error", reject).end(init.body),
  );
  return new Response(await buffer(incomingMessage), { status: incomingMessage.statusCode });
}

export function createClient(url: string, token: string, headers: Record<string, string> = {}): Client {
  const sendRequest: typeof fetch = async (input, init) => {
    const response = await fetchOverHttp(input, init).catch((error: unknown) => {
      throw new DomainError(
        "unavailable",
        `The server at ${url} does not answer (${getErrorMessage(error)}). Try \`council status\`.`,
      );
    });
    if (response.ok) return response;
    const problem = (await response.json().catch(() => ({}))) as Partial<Problem>;
    throw new DomainError(
      getErrorKind(response.status),
      problem.reasons
        ? (await import("./advice.ts")).appendAdvice(problem.reasons, problem.advice)
        : `${url} answered ${response.status}. Is it a Trade Council server?`,
    );
  };
  return hc<Api>(url, { fetch: sendRequest, headers: { authorization: `Bearer ${token}`, ...headers } }).api;
}

export function loadToken({ COUNCIL_TOKEN, COUNCIL_URL, COUNCIL_HOME, fromWorkingDirectory }: Settings): string {
  if (COUNCIL_TOKEN !== undefined) return COUNCIL_TOKEN;
  const { hostname } = new URL(COUNCIL_URL ?? "http://localhost");
  // The token in `COUNCIL_HOME` must not be sent to another host.
  const isLocalServerPort = (): boolean =>
    URL.parse(findRunningServer(COUNCIL_HOME)?.url ?? "")?.port === new URL(COUNCIL_URL ?? "").port;
  const isTrusted = !fromWorkingDirectory.includes("COUNCIL_URL") || isLocalServerPort();
  if (isTrusted && ["localhost", "127.0.0.1", "[::1]"].includes(hostname))
    return loadOrCreateSecret(COUNCIL_HOME, "token");
  throw new DomainError(
    "invalid",
    "COUNCIL_URL needs COUNCIL_TOKEN, which is in the file `token` in that server's home.",
  );
}

/** Returns a client for the server in `settings`. It first starts a local server if none is running. */
export async function connectClient(settings = loadCurrentSettings()): Promise<Client> {
  const url =
    settings.COUNCIL_URL ??
    findRunningServer(settings.COUNCIL_HOME)?.url ??
    (await (await import("./background.ts")).startInBackground(settings));
  const token = loadToken(settings);
  const fingerprints = listServerSettings(settings).map((name): [string, string] => [
    name,
    computeFingerprint(settings, name, token),
  ]);
  return createClient(url, token, { [SETTINGS_HEADER]: new URLSearchParams(fingerprints).toString() });
}

/** Returns the parsed body. The client throws on every error status, so the response is always a success. */
export async function readJson<Response extends { json(): Promise<unknown> }>(
  responsePromise: Promise<Response>,
): Promise<ResponseBody<Response>> {
  return (await (await responsePromise).json()) as ResponseBody<Response>;
}

/** URL-encodes `id`, because Hono's client does not encode path parameters. */
export function toIdParameter(id: string): { param: { id: string } } {
  if (/^\.*$/.test(id)) throw new DomainError("invalid", `"${id}" is not an id.`);
  return { param: { id: encodeURIComponent(id) } };
}

export async function createSignInLink(client: Client, url: string): Promise<string> {
  const { path, publicUrl } = await readJson(client["sign-in-links"].$post());
  return (publicUrl ?? url) + path;
}
