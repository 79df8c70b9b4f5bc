// Review codes, which authorize signals. Any local user can signal the embedded Temporal, so each signal needs a code.
import { createHmac, timingSafeEqual } from "node:crypto";
import { MINUTE_MS } from "../core/dates.ts";
import { readSignal, type ReviewAction, type ReviewRequest, type ReviewSignal } from "./decision.ts";

/**
 * A refused signal exposes its code in the workflow history. The code stays valid for this long, for a corrected
 * signal.
 */
const EXPOSED_CODE_LIFETIME_MS = 5 * MINUTE_MS;

export interface CodeSource {
  secret: string;
  proposalId: string;
  /** The time of each refused signal that contained a valid code, oldest first. Each one rotates the code. */
  exposedAt: Date[];
}

function signText(secret: string, ...parts: unknown[]): string {
  return createHmac("sha256", secret).update(JSON.stringify(parts)).digest("hex").slice(0, 24);
}

export function getReviewCode({ secret, proposalId, exposedAt }: CodeSource): string {
  return signText(secret, "code", proposalId, exposedAt.length);
}

/** Adds an HMAC of `payload` as its `code`. It is valid for this payload only, so it is safe in a workflow history. */
export function signPayload(secret: string, proposalId: string, action: ReviewAction, payload: object): object {
  return { ...payload, code: signText(secret, "payload", proposalId, action, payload) };
}

function areEqual(actual: unknown, expected: string): boolean {
  const bytes = Buffer.from(typeof actual === "string" ? actual : "");
  return bytes.length === expected.length && timingSafeEqual(bytes, Buffer.from(expected));
}

/**
 * Parses and authorizes `signal`. Without a valid code it is malformed, and cannot claim another request's idempotency
 * key.
 */
export function readAuthorizedSignal(source: CodeSource, signal: ReviewSignal, now: Date): ReviewRequest {
  const { secret, proposalId, exposedAt } = source;
  const { code, ...payload } = Object(signal.payload ?? {}) as { code?: unknown };
  if (areEqual(code, signText(secret, "payload", proposalId, signal.action, payload)))
    return readSignal(proposalId, signal);
  const recentGenerations = exposedAt.flatMap((at, generation) =>
    now.getTime() - at.getTime() < EXPOSED_CODE_LIFETIME_MS ? [generation] : [],
  );
  if (
    [...recentGenerations, exposedAt.length].some((generation) =>
      areEqual(code, signText(secret, "code", proposalId, generation)),
    )
  )
    return { ...readSignal(proposalId, signal), exposesCode: true };
  const { malformed } = readSignal(proposalId, signal);
  const reason = `The signal's payload ${code === undefined ? "has no" : "has the wrong"} \`code\`. The proposal shows its current one.`;
  return { ...readSignal(proposalId, { ...signal, payload: {} }), malformed: [...malformed, reason] };
}
