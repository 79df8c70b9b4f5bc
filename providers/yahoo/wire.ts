// Schemas for the value formats in Yahoo's responses.
import { z } from "zod";

/** Yahoo sends `5` or `{raw: 5, fmt: "5"}`, and `{}` for a missing value. */
function unwrapRawValue(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Object.keys(value).length === 0 && "getTime" in value) return (value as Date).getTime() / 1_000;
  return "raw" in value ? value.raw : undefined;
}

export const numberSchema = z.preprocess(unwrapRawValue, z.number());
export const optionalNumberSchema = z
  .preprocess(unwrapRawValue, z.number().nullish())
  .transform((value) => value ?? null);

/** Accepts epoch seconds, or a Date if the library has already converted them. */
export const timestampSchema = numberSchema.transform((seconds) => new Date(seconds * 1_000));
