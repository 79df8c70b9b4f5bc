// Schemas for dates and text, and the formatting of validation issues.
import { z } from "zod";
import { stripControlCharacters } from "./text.ts";

export const dateSchema = z.iso.date("must be a date, such as 2025-03-14");

/** Returns a schema for user-entered text of at most `maxChars` characters, which strips control characters. */
export function createTextSchema(maxChars: number): z.ZodString {
  return z.string().max(maxChars, `must be at most ${maxChars} characters`).overwrite(stripControlCharacters).trim();
}

export function describeIssues(error: Pick<z.core.$ZodError, "issues">): string[] {
  return error.issues
    .slice(0, 10)
    .map((issue) => (issue.path.length > 0 ? `${issue.path.join(".")}: ${issue.message}` : issue.message));
}
