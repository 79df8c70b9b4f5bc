// Creates the Yahoo client, with timeouts, retries and crumb renewal.
import pRetry from "p-retry";
import type YahooFinance from "yahoo-finance2";

import { getErrorMessage } from "../../domain/core/errors.ts";

type Yahoo = InstanceType<typeof YahooFinance>;

/**
 * Results are validated here, field by field, because the library's validation fails a whole call on one unknown value.
 */
interface CallOptions {
  validateResult: false;
  fetchOptions: { signal: AbortSignal };
}

export type CallYahoo = <Result>(call: (yahoo: Yahoo, options: CallOptions) => Promise<Result>) => Promise<Result>;

/** Includes time spent in the queue, so that an unresponsive source delays a run by only one timeout. */
const TIMEOUT_MS = 30_000;
const CONCURRENCY = 8;
/** Individual Yahoo requests often fail. Every request is a read, so retrying is safe. */
const RETRY_POLICY = { retries: 3, minTimeout: 100, factor: 3 };
/** Yahoo publishes no limit. This is about what one process can send, so more workers do not multiply it. */
export const YAHOO_RATE = { requests: 100, perMs: 1_000 };

const ignoreMessage = (): void => undefined;

/** `baseUrl` replaces every Yahoo host. */
export function connectYahoo(baseUrl: string | undefined, waitForRateLimit?: () => Promise<void>): CallYahoo {
  const sendOnce: typeof fetch = async (input, init) => {
    await waitForRateLimit?.();
    const url = new URL(input instanceof Request ? input.url : input);
    const response = await fetch(baseUrl === undefined ? url : `${baseUrl}${url.pathname}${url.search}`, init);
    // The library would print the address, and throw the whole error page as its message.
    if (response.status === 429) throw new Error("too many requests (429). Try again in a few minutes");
    if (response.status >= 500) throw new Error(`server error (${response.status})`);
    // An HTML page that says "not found" would be mistaken for an unknown symbol. Only the API's own errors are JSON.
    const mayBeErrorPage = !response.ok || response.headers.get("content-type")?.includes("html");
    if (mayBeErrorPage && url.pathname.includes("/finance/") && !/^\s*\{/.test(await response.clone().text()))
      throw new Error(`an answer that is not from its API (${response.status})`);
    return response;
  };
  const sendWithPolicy: typeof fetch = (input, init) =>
    pRetry(() => sendOnce(input, init), { ...RETRY_POLICY, signal: init?.signal ?? undefined });
  const createYahooClient = async (): Promise<Yahoo> =>
    new (await import("yahoo-finance2")).default({
      fetch: sendWithPolicy,
      cookieJar: new (await import("yahoo-finance2/lib/cookieJar")).ExtendedCookieJar(),
      queue: { concurrency: CONCURRENCY },
      versionCheck: false,
      suppressNotices: ["yahooSurvey"],
      validation: { logErrors: false, logOptionsErrors: false },
      logger: {
        info: ignoreMessage,
        warn: ignoreMessage,
        error: ignoreMessage,
        debug: ignoreMessage,
        dir: ignoreMessage,
      },
    });
  let currentClient: Promise<Yahoo> | undefined;

  return async (call) => {
    const options = { validateResult: false, fetchOptions: { signal: AbortSignal.timeout(TIMEOUT_MS) } } as const;
    const client = (currentClient ??= createYahooClient());
    try {
      return await call(await client, options);
    } catch (error) {
      // The library never renews a crumb that Yahoo has stopped accepting.
      if (!/invalid (crumb|cookie)/i.test(getErrorMessage(error))) throw error;
      if (currentClient === client) currentClient = createYahooClient();
      return call(await currentClient, options);
    }
  };
}

export function isUnknownSymbol(error: unknown): boolean {
  return /no data found|not found|delisted|doesn't exist/i.test(getErrorMessage(error));
}
