// Enforces a size limit on text input.
import { DomainError } from "./errors.ts";

/** Throws if `contents` total more than `maxBytes`. The request body limit is higher, to allow for JSON escaping. */
export function assertWithinSize(subject: string, contents: readonly string[], maxBytes: number): void {
  if (contents.reduce((total, content) => total + Buffer.byteLength(content), 0) > maxBytes)
    throw new DomainError(
      "too-large",
      `${subject} is larger than the limit of ${maxBytes.toLocaleString("en-US")} bytes.`,
    );
}
