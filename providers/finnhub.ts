// The client for Finnhub's company news.
import pRetry from "p-retry";
import { z } from "zod";
import type { IsoDate } from "../domain/core/dates.ts";
import { DomainError } from "../domain/core/errors.ts";
import { toSingleLine } from "../domain/core/text.ts";
import type { Article } from "../domain/market/news.ts";

const TIMEOUT_MS = 20_000;
const MAX_RETRIES = 5;
const RETRY_DELAY_MS = 15_000;
/** The free plan's limit. */
export const FINNHUB_RATE = { requests: 60, perMs: 61_000 };

const articleSchema = z.object({
  datetime: z.number().nullable(),
  headline: z.string().nullable(),
  source: z.string().catch(""),
});

class ThrottledError extends DomainError {}

/** Returns undefined for a ticker that the plan does not cover. */
export type FetchNews = (ticker: string, from: IsoDate, to: IsoDate) => Promise<Article[] | undefined>;

/** The free plan's history limit in days. It returns an empty list for older dates. */
export const FINNHUB_FREE_DAYS = 360;

/** Returns a news fetcher that drops undated items. Request at most one week per call: longer ranges are truncated. */
export function connectFinnhub(
  key: string,
  baseUrl: string | undefined,
  waitForRateLimit: () => Promise<void>,
): FetchNews {
  async function requestNews(
    url: string,
    symbol: string,
  ): Promise<(z.infer<typeof articleSchema> | null)[] | undefined> {
    await waitForRateLimit();
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const { ok, status } = response;
    if (ok) return z.array(articleSchema.nullable().catch(null)).parse(await response.json());
    // Company news covers North America only. A bad key gets 401.
    if (status === 403) return undefined;
    const advice = status === 401 ? " Check FINNHUB_API_KEY, or unset it to disable Finnhub." : "";
    throw new (status === 429 ? ThrottledError : DomainError)(
      "unavailable",
      `Finnhub answered ${status} for ${symbol}.${advice}`,
    );
  }

  return async (symbol, from, to) => {
    const url = `${baseUrl ?? "https://finnhub.io"}/api/v1/company-news?${new URLSearchParams({ symbol, from, to, token: key }).toString()}`;
    const items = await pRetry(() => requestNews(url, symbol), {
      retries: MAX_RETRIES,
      minTimeout: RETRY_DELAY_MS,
      factor: 1,
      shouldRetry: ({ error }) => error instanceof ThrottledError,
    });
    if (!items) return undefined;
    // A malformed item is skipped, but a wholly malformed response is an error, because an empty week is cached
    // permanently.
    if (items.length > 0 && items.every((item) => item === null))
      throw new DomainError("unavailable", `Finnhub's news for ${symbol} is not in the expected format.`);
    return items.flatMap((item) =>
      item?.headline && item.datetime && item.datetime > 0
        ? [
            {
              at: new Date(item.datetime * 1_000).toISOString(),
              title: toSingleLine(item.headline, 300),
              publisher: toSingleLine(item.source, 60),
            },
          ]
        : [],
    );
  };
}
