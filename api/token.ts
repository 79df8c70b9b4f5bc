// Validates the bearer token, and rate-limits failed attempts.
import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { MINUTE_MS } from "../domain/core/dates.ts";
import { buildProblemResponse } from "./problems.ts";

const MAX_FAILED_ATTEMPTS_PER_MINUTE = 10;
/**
 * A token of this length resists brute force, so bearer requests are not rate-limited and valid clients are never
 * locked out.
 */
const MIN_STRONG_TOKEN_CHARS = 32;

export interface TokenGuard {
  /** Validates a token from the sign-in form. Returns an error response, or undefined if `submittedToken` is valid. */
  checkSubmittedToken(this: void, submittedToken: string): Response | undefined;
  requireBearer: MiddlewareHandler;
}

export function createTokenGuard(token: string, now: () => Date): TokenGuard {
  const hashToken = (text: string): Buffer => hash("sha256", text, "buffer");
  /** Keyed by digest, so that repeated attempts with one outdated token count once. */
  const failedAtByDigest = new Map<string, number>();

  function checkToken(
    submittedToken: string,
    isRateLimited: boolean,
    buildErrorResponse: () => Response,
  ): Response | undefined {
    const digest = hashToken(submittedToken);
    const nowMs = now().getTime();
    for (const [failedDigest, failedAtMs] of failedAtByDigest)
      if (nowMs - failedAtMs >= MINUTE_MS) failedAtByDigest.delete(failedDigest);
    // Above the limit the valid token is also rejected, or the response would reveal a correct guess.
    if (isRateLimited && submittedToken !== "" && failedAtByDigest.size >= MAX_FAILED_ATTEMPTS_PER_MINUTE)
      return buildProblemResponse(429, ["Too many wrong tokens were tried. Wait a minute."], { "retry-after": "60" });
    if (timingSafeEqual(digest, hashToken(token))) return undefined;
    if (isRateLimited && submittedToken !== "") failedAtByDigest.set(digest.toString("base64"), nowMs);
    return buildErrorResponse();
  }

  const unauthorizedMessage =
    "This needs `Authorization: Bearer TOKEN`. The token is COUNCIL_TOKEN, or the file `token` in the server's home.";
  return {
    checkSubmittedToken: (submittedToken) =>
      checkToken(submittedToken, true, () => buildProblemResponse(401, ["That is not this server's token."])),
    async requireBearer(c, next) {
      const submittedToken = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
      const buildUnauthorizedResponse = (): Response =>
        buildProblemResponse(401, [unauthorizedMessage], { "www-authenticate": "Bearer" });
      return checkToken(submittedToken, token.length < MIN_STRONG_TOKEN_CHARS, buildUnauthorizedResponse) ?? next();
    },
  };
}
