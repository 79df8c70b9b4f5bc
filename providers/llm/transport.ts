// The HTTP transport and error classification that the vendors' SDKs share. Each SDK is imported on first use, which
// saves half a second of server startup.

import type { Dispatcher } from "undici";
import { z } from "zod";
import { MINUTE_MS } from "../../domain/core/dates.ts";
import { listErrorCauses, getErrorMessage } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { ModelError, ToolsRefused, type ModelRequest } from "../../domain/llm/model.ts";

/** The idle timeout of a request. A streamed response can take much longer in total. */
const REQUEST_TIMEOUT_MS = 10 * MINUTE_MS;
/** A streamed answer of 64,000 tokens takes about 10 MB. */
const MAX_RESPONSE_BYTES = 32_000_000;
/** A gateway error within this time means that the request never reached the model. */
const IMMEDIATE_FAILURE_MS = 5_000;
const ELAPSED_HEADER = "x-council-elapsed-ms";

class ResponseTooLargeError extends Error {
  readonly code = "RESPONSE_TOO_LARGE";
}

function createSizeLimit(): TransformStream<Uint8Array, Uint8Array> {
  let byteCount = 0;
  return new TransformStream({
    transform(chunk, controller) {
      byteCount += chunk.length;
      if (byteCount > MAX_RESPONSE_BYTES)
        throw new ResponseTooLargeError(`over the limit of ${MAX_RESPONSE_BYTES / 1e6} MB`);
      controller.enqueue(chunk);
    },
  });
}
const MAX_RETRY_AFTER_MS = 15 * MINUTE_MS;

// The built-in `fetch` has a five-minute headers timeout, which a long turn can exceed.
let dispatcher: Dispatcher | undefined;
async function fetchWithExtendedTimeout(url: string, init: object): Promise<unknown> {
  const undici = await import("undici");
  // Match the built-in `fetch`, which other requests use: it reads a proxy from the environment under the same setting.
  const AgentClass = process.env["NODE_USE_ENV_PROXY"] === "1" ? undici.EnvHttpProxyAgent : undici.Agent;
  dispatcher ??= new AgentClass({ headersTimeout: REQUEST_TIMEOUT_MS, bodyTimeout: REQUEST_TIMEOUT_MS });
  const startedAt = performance.now();
  const response = await undici.fetch(url, { ...init, dispatcher });
  const headers = new Headers([...response.headers]);
  headers.set(ELAPSED_HEADER, String(Math.round(performance.now() - startedAt)));
  const body = (response.body as ReadableStream<Uint8Array> | null)?.pipeThrough(createSizeLimit());
  return new Response(body, { status: response.status, headers });
}

export const CLIENT_OPTIONS = {
  // Temporal retries, and records each attempt. The SDKs would also retry out-of-credit errors.
  maxRetries: 0,
  timeout: REQUEST_TIMEOUT_MS,
  logLevel: "off",
  fetch: fetchWithExtendedTimeout as typeof fetch,
} as const;

const OUT_OF_CREDIT = new Set([
  "insufficient_quota",
  "billing_error",
  "credit_balance_exhausted",
  "organization_spend_limit_exceeded",
  "project_spend_limit_exceeded",
  "organization_usage_limit_exceeded",
  "enforced_spend_limit_reached",
  "contract_spend_limit_reached",
]);
// An error inside a stream has no HTTP status, so it is classified by type or code.
const RATE_LIMITED = new Set(["rate_limit_exceeded", "rate_limit_error"]);
const SERVER_ERRORS = new Set(["server_error", "api_error", "overloaded_error"]);
const CLIENT_ERRORS = new Set([
  "invalid_request_error",
  "authentication_error",
  "permission_error",
  "not_found_error",
  "invalid_prompt",
  "context_length_exceeded",
]);
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|^UNABLE_TO_|^ERR_SSL_WRONG/;
/** A gateway timed out, and the vendor behind it may have completed the request. */
const GATEWAY_FAILURES = [502, 504, 524];

interface SdkError {
  status?: number;
  headers?: Headers;
  type?: string | null;
  code?: string | null;
  errorCode?: string | null;
  error?: unknown;
}

function parseRetryAfterMs(headers: Headers | undefined): number | undefined {
  const retryAfter = headers?.get("retry-after") ?? "";
  const candidates = [parseFloat(headers?.get("retry-after-ms") ?? ""), parseFloat(retryAfter) * 1_000];
  const waitMs = [...candidates, Date.parse(retryAfter) - Date.now()].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.min(MAX_RETRY_AFTER_MS, Math.max(1, Math.ceil(waitMs)));
}

/** Some servers echo an invalid key in an error message. */
export function sanitizeMessage(message: string, { key }: VendorCredentials): string {
  return toSingleLine(key ? message.replaceAll(key, "[redacted]") : message, 500);
}

const errorObjectSchema = z.object({
  code: z.coerce.string().nullish(),
  type: z.string().nullish(),
  message: z.string(),
  metadata: z.object({ raw: z.string().optional() }).optional().catch(undefined),
});
type VendorError = z.infer<typeof errorObjectSchema>;

/** Parses the value of an `error` field. LM Studio's is a string, and OpenRouter's has its cause in `metadata.raw`. */
function parseVendorError(value: unknown): VendorError | undefined {
  if (typeof value === "string") return value === "" ? undefined : { message: value };
  const error = errorObjectSchema.safeParse(value).data;
  return error?.metadata?.raw ? { ...error, message: `${error.message}: ${error.metadata.raw}` } : error;
}

/** Gemini wraps an error body in an array. */
function findVendorError(body: unknown): VendorError | undefined {
  return parseVendorError(([body].flat()[0] as SdkError | null | undefined)?.error);
}

function toModelError(error: unknown, credentials: VendorCredentials): ModelError {
  const { vendor, keyName } = credentials;
  const { status, headers, type, code, errorCode, error: body } = error as SdkError;
  const vendorError = Array.isArray(body) ? findVendorError(body) : parseVendorError(body);
  const message = sanitizeMessage(
    status && vendorError ? `${status} ${vendorError.message}` : getErrorMessage(error),
    credentials,
  );
  const hasErrorCode = (names: Set<string>): boolean => [type, code, errorCode].some((name) => names.has(name ?? ""));
  if (listErrorCauses(error).some((cause) => cause instanceof ResponseTooLargeError))
    return new ModelError(`${vendor} sent an answer ${message}.`, { possiblyBilled: true });
  // Gemini and xAI reject an invalid key with status 400.
  if (status === 401 || (status === 400 && /API key not valid|pass a valid API key|Incorrect API key/i.test(message)))
    return new ModelError(`${vendor} refused the key (${status}). Check ${keyName}.`);
  if (status === 402 || hasErrorCode(OUT_OF_CREDIT)) {
    return new ModelError(`The ${vendor} account is out of credit or over its spending limit: ${message}`);
  }
  // The SDKs throw a TypeError on an HTML page with status 200.
  if (status === undefined && (error as Error).name === "TypeError" && listErrorCauses(error).length === 1) {
    return new ModelError(`${vendor}'s address answered with something other than its API. Check the base URL.`);
  }
  if (status === undefined && (hasErrorCode(RATE_LIMITED) || hasErrorCode(CLIENT_ERRORS))) {
    return new ModelError(`${vendor} answered: ${message}`, { retryable: hasErrorCode(RATE_LIMITED) });
  }
  if (status === undefined) {
    const neverConnected = listErrorCauses(error).some((cause) => NEVER_CONNECTED.test(String(cause.code)));
    const failure = neverConnected ? "could not be reached" : "gave no answer";
    return new ModelError(`${vendor} ${failure}: ${message}`, { retryable: true, possiblyBilled: !neverConnected });
  }
  const isTransient = status === 408 || status === 409 || status === 429 || status >= 500;
  const retryable = isTransient && headers?.get("x-should-retry") !== "false";
  return new ModelError(`${vendor} answered ${message}`, {
    retryable,
    possiblyBilled:
      GATEWAY_FAILURES.includes(status) && Number(headers?.get(ELAPSED_HEADER) ?? Infinity) >= IMMEDIATE_FAILURE_MS,
    retryAfterMs: parseRetryAfterMs(headers),
  });
}

function parseHttpStatus(code: string | null | undefined): number | undefined {
  return /^[45]\d\d$/.test(code ?? "") ? Number(code) : undefined;
}

/** Classifies the `error` field that ended a stream. If `hasOutput` is true, the request may have been billed. */
export function toStreamError(value: unknown, credentials: VendorCredentials, hasOutput: boolean): ModelError {
  const { code, type, message } = parseVendorError(value) ?? { message: JSON.stringify(value) };
  const status = parseHttpStatus(code);
  const cause = Object.assign(new Error(status ? `${status} ${message}` : message), { status, type, code });
  const { message: description, retryable, possiblyBilled } = toModelError(cause, credentials);
  return new ModelError(description, { retryable, possiblyBilled: possiblyBilled || hasOutput });
}

/**
 * Returns the error that a vendor reports in a body with status 200. If `failed` is true, an error is returned even if
 * `body` has none.
 */
export function findBodyError(body: unknown, credentials: VendorCredentials, failed = false): ModelError | undefined {
  const error = findVendorError(body);
  if (!error && !failed) return undefined;
  const { code, type, message } = error ?? { type: "server_error", message: "It gave no cause." };
  const names = [code, type].filter((name) => typeof name === "string");
  const isTransient = names.some((name) => SERVER_ERRORS.has(name) || RATE_LIMITED.has(name));
  const status = parseHttpStatus(code) ?? (isTransient ? 500 : 400);
  return toModelError({ status, type, code, message: `${names[0] ?? "with an error"}: ${message}` }, credentials);
}

/** The messages with which Ollama, vLLM, llama.cpp, OpenRouter, Groq, Gemini and others reject a request with tools. */
const TOOL_REFUSALS = [
  /(not|n't) support (the )?(tool|function)(s\b|[ _-](use|call))/i,
  /\b(tools|(tool|function)[ _-](use|call\w*))['"`]? (is |are )?(currently )?(not (supported|enabled)|unsupported)/i,
  /(unsupported|unrecognized|unknown) (request )?(param\w*|argument|field)( supplied)?:? ['"`]?tools\b/i,
  /--enable-auto-tool-choice|--tool-call-parser|requires --jinja/,
  /no endpoints found that support tool/i,
];

/** Returns a `ToolsRefused` if `request` has tools and `error` says that they are unsupported, and otherwise `error`. */
export function classifyToolRefusal(error: unknown, { dialogue }: ModelRequest): unknown {
  const isRefusal =
    error instanceof ModelError &&
    Boolean(dialogue?.tools.length) &&
    TOOL_REFUSALS.some((pattern) => pattern.test(error.message));
  return isRefusal ? new ToolsRefused(error.message) : error;
}

/** Ollama's `data` is null if it has no model. */
const modelListSchema = z.object({ data: z.array(z.object({ id: z.string() })).nullable() });

/** Returns the ids in `body`, the response of a models endpoint. Throws `ModelError` if it is not a model list. */
export function parseModelIds(body: unknown, credentials: VendorCredentials): string[] {
  const list = modelListSchema.safeParse(body).data;
  if (list) return (list.data ?? []).map(({ id }) => id);
  const message = `${credentials.vendor} answered with something other than a model list. Check the base URL.`;
  throw findBodyError(body, credentials) ?? new ModelError(message);
}

export interface VendorCredentials {
  vendor: string;
  keyName: string;
  key: string | undefined;
}

export function requireKey({ vendor, keyName, key }: VendorCredentials): string {
  if (key === undefined) throw new ModelError(`${vendor} needs ${keyName}, which the worker does not have.`);
  return key;
}

export async function sendVendorRequest<Result>(
  credentials: VendorCredentials,
  send: () => PromiseLike<Result>,
): Promise<Result> {
  try {
    return await send();
  } catch (error) {
    throw error instanceof ModelError ? error : toModelError(error, credentials);
  }
}
