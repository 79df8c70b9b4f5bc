// Signs, sends and retries requests to Kalshi's API.
import { constants, sign, type KeyObject } from "node:crypto";
import pRetry from "p-retry";
import { z } from "zod";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";
import { toSingleLine } from "../../domain/core/text.ts";

const TIMEOUT_MS = 20_000;
/** A 429 has no Retry-After, and the bucket refills every second. */
const BACKOFF = { retries: 4, minTimeout: 250, factor: 4, maxTimeout: 3_000 };
const MAX_READ_ATTEMPTS = 3;
/** The basic tier allows 20 reads per second. Execution has a separate quota, so that a scan cannot delay a hedge. */
export const KALSHI_RATES = { research: { requests: 12, perMs: 1_000 }, execution: { requests: 8, perMs: 1_000 } };
/** `/portfolio/balance` has a separate rate limit. */
export const KALSHI_BALANCE_RATE = { requests: 1, perMs: 1_000 };

export interface Connection {
  baseUrl: string | undefined;
  key: { id: string; privateKey: KeyObject } | undefined;
  waitForRateLimit: () => Promise<void>;
  waitForBalanceLimit?: () => Promise<void>;
}

type Method = "GET" | "POST" | "DELETE";
export type Query = Record<string, string | number | boolean | undefined>;

export interface Reply {
  status: number;
  body: unknown;
  /** The path of a GET request, and undefined for other methods. Only a GET is safe to retry. */
  readPath?: string | undefined;
}

/** A response that does not match the expected schema. */
export class UnexpectedResponseError extends DomainError {}

/** Kalshi is unavailable or throttling, so a retry may succeed. */
export class OutageError extends DomainError {
  readonly throttled: boolean;

  constructor(message: string, throttled = false) {
    super("unavailable", message);
    this.throttled = throttled;
  }
}

const detailSchema = z.object({
  code: z.string().optional(),
  message: z.string().optional(),
  details: z.string().optional(),
});
const errorSchema = z
  .union([z.object({ error: z.union([z.string(), detailSchema]) }).transform(({ error }) => error), detailSchema])
  .catch("");

const formatPathSuffix = (readPath: string | undefined): string => (readPath === undefined ? "" : ` for ${readPath}`);

function getErrorAdvice({ status, readPath }: Reply): string {
  if (status === 401) return " Check KALSHI_API_KEY_ID, KALSHI_PRIVATE_KEY_PATH and this machine's clock.";
  if (readPath === undefined) return "";
  if (status === 429 || status >= 500) return " Try again in a few minutes.";
  return " Check the ticker, and KALSHI_BASE_URL if you have set it.";
}

export function extractErrorMessage(reply: Reply): string {
  const { status, body, readPath } = reply;
  const error = errorSchema.parse(body);
  const detail =
    typeof error === "string" ? error : [error.message ?? error.code, error.details].filter(Boolean).join(": ");
  return `Kalshi answered ${status}${detail && ` (${toSingleLine(detail, 200)})`}${formatPathSuffix(readPath)}.${getErrorAdvice(reply)}`;
}

function buildSignatureHeaders({ key }: Connection, method: string, { pathname }: URL): Record<string, string> {
  if (!key) return {};
  const timestamp = String(Date.now());
  const options = { key: key.privateKey, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
  const message = Buffer.from(timestamp + method + pathname);
  const isEd25519 = key.privateKey.asymmetricKeyType === "ed25519";
  const signature = (isEd25519 ? sign(null, message, key.privateKey) : sign("sha256", message, options)).toString(
    "base64",
  );
  return { "kalshi-access-key": key.id, "kalshi-access-timestamp": timestamp, "kalshi-access-signature": signature };
}

/** Parses an error body and redacts the API key id, because error messages are stored and displayed. */
async function readErrorBody(response: Response, { key }: Connection): Promise<unknown> {
  const text = await response.text();
  return new Response(key ? text.replaceAll(key.id, "[redacted]") : text).json().catch(() => undefined);
}

async function sendOnce(connection: Connection, method: Method, url: URL, body: object | undefined): Promise<Reply> {
  await connection.waitForRateLimit();
  const response = await fetch(url, {
    method,
    headers: { ...buildSignatureHeaders(connection, method, url), "content-type": "application/json" },
    ...(body && { body: JSON.stringify(body) }),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return { status: response.status, body: await (response.ok ? response.json() : readErrorBody(response, connection)) };
}

/**
 * Sends a request, with retries. A throttled request was not executed, so any method is retried. After other failures,
 * only a GET is retried.
 */
export async function sendRequest(
  connection: Connection,
  method: Method,
  path: string,
  query: Query,
  body?: object,
): Promise<Reply> {
  if (connection.baseUrl === undefined) {
    throw new DomainError(
      "unavailable",
      "Kalshi is off while the server uses imported prices (COUNCIL_MARKET=files). Switch to live prices on the System page.",
    );
  }
  const url = new URL(connection.baseUrl + path);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  const readPath = method === "GET" ? path : undefined;
  async function sendAttempt(): Promise<Reply> {
    const response = await sendOnce(connection, method, url, body).catch((error: unknown) => {
      throw new OutageError(
        `Kalshi gave no answer${formatPathSuffix(readPath)}: ${toSingleLine(getErrorMessage(error), 200)}.`,
      );
    });
    const reply = { ...response, readPath };
    if (reply.status === 429 || reply.status >= 500)
      throw new OutageError(extractErrorMessage(reply), reply.status === 429);
    return reply;
  }
  return pRetry(sendAttempt, {
    ...BACKOFF,
    shouldRetry: ({ error, attemptNumber }) =>
      (error as OutageError).throttled || (method === "GET" && attemptNumber < MAX_READ_ATTEMPTS),
  });
}

export function parseReply<Value>(reply: Reply, schema: z.ZodType<Value>): Value {
  if (reply.status >= 300)
    throw new DomainError(reply.status === 404 ? "not-found" : "unavailable", extractErrorMessage(reply));
  const result = schema.safeParse(reply.body);
  if (result.success) return result.data;
  throw new UnexpectedResponseError(
    "unavailable",
    `Kalshi's answer${formatPathSuffix(reply.readPath)} has an unexpected form (${describeIssues(result.error)[0]}).`,
  );
}

export async function fetchResource<Value>(
  connection: Connection,
  path: string,
  query: Query,
  schema: z.ZodType<Value>,
): Promise<Value> {
  return parseReply(await sendRequest(connection, "GET", path, query), schema);
}

/** Yields each page of the list in the response field `name`. A page may be empty and still have a cursor. */
export async function* iteratePages<Item>(
  connection: Connection,
  path: string,
  query: Query,
  name: string,
  itemSchema: z.ZodType<Item>,
): AsyncGenerator<Item[]> {
  const schema = z.object({ [name]: z.array(itemSchema).nullable() }).and(z.object({ cursor: z.string().nullish() }));
  const seenCursors = new Set<string>();
  for (let cursor: string | undefined; ;) {
    const page = await fetchResource(connection, path, { ...query, cursor }, schema);
    yield page[name] ?? [];
    if (!page.cursor) return;
    if (seenCursors.has(page.cursor))
      throw new DomainError("unavailable", `Kalshi's pages of ${name} repeat a cursor, so pagination would not end.`);
    seenCursors.add((cursor = page.cursor));
  }
}

export async function fetchAllPages<Item>(...args: Parameters<typeof iteratePages<Item>>): Promise<Item[]> {
  return (await Array.fromAsync(iteratePages(...args))).flat();
}
