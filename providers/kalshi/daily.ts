// Downloads Kalshi's daily market files.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { IsoDate } from "../../domain/core/dates.ts";

const TIMEOUT_MS = 30 * 60_000;

/**
 * Streams each format of a day's file to `path` plus its extension, for as long as the caller iterates. Yields nothing
 * if Kalshi has no file, for which S3 answers 403.
 */
export async function* streamDownloads(
  baseUrl: string,
  day: IsoDate,
  path: string,
  abortSignal: AbortSignal,
): AsyncGenerator<string> {
  const signal = AbortSignal.any([abortSignal, AbortSignal.timeout(TIMEOUT_MS)]);
  for (const extension of [".json.gz", ".json"]) {
    const response = await fetch(`${baseUrl}/market_data_${day}${extension}`, { signal });
    if (response.ok && response.body) {
      // `fetch` has already decompressed a body that has a Content-Encoding header.
      const file = path + (response.headers.has("content-encoding") ? ".json" : extension);
      await pipeline(response.body, createWriteStream(file), { signal });
      yield file;
      continue;
    }
    await response.body?.cancel();
    if (response.status !== 403 && response.status !== 404) throw new Error(`its host answered ${response.status}`);
  }
}
