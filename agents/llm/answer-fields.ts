// Lenient schemas for the fields that several answer formats share.
import { z } from "zod";
import { toSingleLine } from "../../domain/core/text.ts";

const MAX_CITATIONS = 50;

export function createTruncatedTextSchema(maxChars: number): z.ZodString {
  return z.string().overwrite((value) => toSingleLine(value, maxChars));
}

export function createOptionalTextSchema(maxChars: number): z.ZodType<string> {
  return createTruncatedTextSchema(maxChars)
    .nullish()
    .transform((value) => value ?? "");
}

/** Text that a model may also give as a list of sentences. Any other value is dropped. */
export function createProseSchema(maxChars: number): z.ZodType<string> {
  const joinedListSchema = z.array(z.string()).transform((items) => items.join("; "));
  return z.union([z.string(), joinedListSchema]).pipe(createTruncatedTextSchema(maxChars)).catch("");
}

/** The ids of tool results, with or without brackets. */
export const citedIdsSchema = z
  .array(z.string())
  .transform((ids) =>
    ids
      .slice(0, MAX_CITATIONS)
      .map((id) => toSingleLine(id.replace(/[[\]]/g, ""), 40))
      .filter(Boolean),
  )
  .catch([]);

/** Parses "0.7" and "70%". A bare 7 or 70 has no scale, so it fails validation and triggers a repair turn. */
function parseConfidence(value: unknown): unknown {
  const match = typeof value === "string" && /^\s*(\d*\.?\d+)\s*(%?)\s*$/.exec(value);
  return match ? Number(match[1]) / (match[2] ? 100 : 1) : value;
}
export const confidenceSchema = z.preprocess(parseConfidence, z.number().min(0).max(1));
