// Reads a text file within a size limit.
import { readFileSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { getErrorMessage, DomainError } from "../domain/core/errors.ts";

/** Reads a text file of at most `maxBytes`. It is decoded as UTF-8, unless it has a UTF-16 byte-order mark. */
export function readText(path: string, maxBytes: number): string {
  return legacyHookDecode(readBytes(path, maxBytes));
}

/** Like `readText`, but decompresses a `.gz` file. `maxBytes` also limits the decompressed size. */
export function readUnzipped(path: string, maxBytes: number): string {
  if (!/\.gz$/i.test(path)) return readText(path, maxBytes);
  const compressed = readBytes(path, maxBytes);
  try {
    return legacyHookDecode(gunzipSync(compressed, { maxOutputLength: maxBytes }));
  } catch (error) {
    if (error instanceof RangeError) throw createSizeError(`${path}, unpacked,`, maxBytes);
    throw new DomainError("invalid", `${path} is not a complete gzip file: ${getErrorMessage(error)}`);
  }
}

function createSizeError(subject: string, maxBytes: number): DomainError {
  return new DomainError(
    "too-large",
    `${subject} is larger than the limit of ${maxBytes.toLocaleString("en-US")} bytes`,
  );
}

function readBytes(path: string, maxBytes: number): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new DomainError("not-found", `${path}: no such file`);
  if (stats.isDirectory()) throw new DomainError("invalid", `${path} is a directory. Specify the files in it.`);
  if (stats.size > maxBytes) throw createSizeError(path, maxBytes);
  return readFileSync(path);
}
