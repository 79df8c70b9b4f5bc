// SHA-256 hashes, and ids derived from them.
import { hash } from "node:crypto";

export function hashText(text: string): string {
  return hash("sha256", text);
}

export function hashValue(value: unknown): string {
  return hashText(JSON.stringify(value));
}

/** Derives a deterministic id from `key`, which makes a retried request idempotent. */
export function deriveId(prefix: string, ...key: string[]): string {
  return `${prefix}-${hashValue(key).slice(0, 12)}`;
}
