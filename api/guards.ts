// Middleware that checks a client's settings and limits request bodies.
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { SETTINGS_HEADER } from "../domain/core/health.ts";
import { MAX_FILING_BYTES } from "../domain/filings/filing.ts";
import { MAX_NEWS_BYTES } from "../domain/market/news.ts";
import { MAX_IMPORT_BYTES } from "../domain/market/price-import.ts";
import { MAX_STATE_BYTES } from "../domain/portfolio/limits.ts";
import { MAX_FACTS_UPLOAD_BYTES } from "../domain/research/facts-import.ts";
import { MAX_UNIVERSE_BYTES } from "../domain/research/universe.ts";
import { buildProblemResponse } from "./problems.ts";

const MAX_BODY_BYTES = 1_000_000;
/** The limits of the upload routes. The factor of 1.5 allows for JSON escaping. */
const MAX_BODY_BYTES_BY_PATH: Record<string, number> = {
  "/api/prices": MAX_IMPORT_BYTES * 1.5,
  "/api/filings": MAX_FILING_BYTES * 1.5,
  "/api/filings/facts": MAX_FILING_BYTES,
  "/api/fundamentals": MAX_FACTS_UPLOAD_BYTES * 1.5,
  "/api/universes": MAX_UNIVERSE_BYTES * 1.5,
  "/api/news": MAX_NEWS_BYTES * 1.5,
  "/api/portfolios": MAX_STATE_BYTES * 1.5,
};

/**
 * Responds with 409 if a fingerprint in `SETTINGS_HEADER` differs from the server's, so no client setting is silently
 * ignored.
 */
export function requireSameSettings(getSettingFingerprint: (name: string) => string): MiddlewareHandler {
  return async (c, next) => {
    const clientFingerprints = [...new URLSearchParams(c.req.header(SETTINGS_HEADER))];
    const mismatchedNames = clientFingerprints
      .filter(([name, fingerprint]) => fingerprint !== getSettingFingerprint(name))
      .map(([name]) => name);
    if (mismatchedNames.length === 0) return next();
    const advice = "To restart it, run `council stop` and repeat the command. To keep the server's, unset it here.";
    return buildProblemResponse(409, [
      `The running server was not started with this value of ${mismatchedNames.join(", ")}. ${advice}`,
    ]);
  };
}

/**
 * Parses every POST body as JSON regardless of its content type, and enforces its size limit. `curl -d` sends a form
 * content type; if that body were ignored, an approval would include the lines that it skips.
 */
export const readBodyAsJson: MiddlewareHandler = async (c, next) => {
  if (c.req.method !== "POST") return next();
  const headers = new Headers(c.req.raw.headers);
  headers.set("content-type", "application/json");
  const replaceBody = (body: RequestInit["body"]): Request =>
    new Request(c.req.url, { method: "POST", headers, body, duplex: "half" } as RequestInit);
  const isImport = ["/api/prices", "/api/news", "/api/fundamentals"].includes(c.req.path);
  const maxSize = MAX_BODY_BYTES_BY_PATH[c.req.path] ?? MAX_BODY_BYTES;
  const tooLargeMessage = `The body is over the limit of ${maxSize.toLocaleString("en-US")} bytes.`;
  c.req.raw = replaceBody(c.req.raw.body);
  return bodyLimit({ maxSize, onError: () => buildProblemResponse(413, [tooLargeMessage], { connection: "close" }) })(
    c,
    async () => {
      if (isImport) return next();
      const bodyBytes = await c.req.raw.bytes();
      c.req.raw = replaceBody(bodyBytes.length === 0 ? "{}" : bodyBytes);
      await next();
    },
  );
};
