// Parses a model's reply as text or JSON. An ambiguous reply is an error.
import type { z } from "zod";
import { describeIssues } from "../core/schema.ts";
import { toSingleLine } from "../core/text.ts";
import type { Reply, Source } from "./model.ts";

const MAX_SOURCES = 40;
const MAX_JSON_OBJECTS = 200;

export type ParseResult<Value> = { value: Value; parseError?: never } | { value?: never; parseError: string };

/** Returns the index after the brace that closes the one at `start`, or undefined if there is none. */
function findClosingBrace(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (inString && char === "\\") index++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === "{") depth++;
    else if (!inString && char === "}" && --depth === 0) return index + 1;
  }
  return undefined;
}

/**
 * Parses every top-level JSON object in `text`. Invalid JSON is not repaired, so a partial answer is never accepted.
 */
function listJsonObjects(text: string): (ParseResult<object> & { source?: string })[] {
  const results: ReturnType<typeof listJsonObjects> = [];
  const objectStartPattern = /\{\s*"/g;
  for (let match; results.length < MAX_JSON_OBJECTS && (match = objectStartPattern.exec(text));) {
    const end = findClosingBrace(text, match.index);
    if (end === undefined) return [...results, { parseError: "its JSON is cut off" }];
    objectStartPattern.lastIndex = end;
    try {
      results.push({ value: JSON.parse(text.slice(match.index, end)) as object });
    } catch {
      results.push({ parseError: "its JSON is malformed", source: text.slice(match.index, end) });
    }
  }
  return results;
}

/**
 * Removes the reasoning block that local models emit before the answer. Some templates omit its opening tag from the
 * output.
 */
export function stripReasoning(text: string): string {
  return text
    .replace(/^[^]*(<\/think(ing)?>|\[\/THINK\])/, "")
    .replace(/^\s*(<think(ing)?>|\[THINK\])[^]*/, "")
    .trim();
}

type ReplyText = Pick<Reply, "text" | "parseError" | "reasoning">;

export function parseProse(reply: ReplyText): ParseResult<string> {
  if (reply.parseError !== undefined) return { parseError: reply.parseError };
  const text = stripReasoning(reply.text);
  return text === "" ? { parseError: "it is empty" } : { value: text };
}

/**
 * Parses the JSON object in `reply` with `schema`. Two different objects are an error: either may be a draft or a
 * quotation.
 */
export function parseJson<Value>(reply: ReplyText, schema: z.ZodType<Value>): ParseResult<Value> {
  // Some servers return a constrained answer in `reasoning`. It is used only if that field is entirely JSON.
  const isAnswerInReasoning =
    reply.text.trim() === "" && /^\s*(```\w*\s*)?\{[^]*\}\s*(```)?\s*$/.test(reply.reasoning ?? "");
  const prose = parseProse(isAnswerInReasoning ? { ...reply, text: reply.reasoning ?? "" } : reply);
  if (prose.parseError !== undefined) return { parseError: prose.parseError };
  const objects = listJsonObjects(prose.value);
  const lastObject = objects.at(-1) ?? { parseError: "it holds no JSON object" };
  if (lastObject.parseError !== undefined) return { parseError: lastObject.parseError };
  const candidates = objects.flatMap(({ value }) => (value ? [{ value, result: schema.safeParse(value) }] : []));
  const selected =
    candidates.findLast(({ result }) => result.success) ?? (candidates.at(-1) as (typeof candidates)[number]);
  if (!selected.result.success)
    return { parseError: `its JSON does not fit the format (${describeIssues(selected.result.error).join("; ")})` };
  const answerKeys = new Set(Object.keys(selected.value));
  const hasConflict = candidates.some(
    ({ value }) =>
      !answerKeys.isDisjointFrom(new Set(Object.keys(value))) &&
      JSON.stringify(value) !== JSON.stringify(selected.value),
  );
  const hasMalformedConflict = objects.some(({ source }) =>
    answerKeys.values().some((key) => source?.includes(`"${key}"`)),
  );
  return hasConflict || hasMalformedConflict
    ? { parseError: "it holds several different answers in JSON" }
    : { value: selected.result.data };
}

/**
 * Normalizes a numeric string such as "185.5", "$1,185.50" or "10 shares". An ambiguous `value`, such as "1,5", is
 * returned unchanged.
 */
export function normalizeNumber(value: unknown): unknown {
  const match =
    typeof value === "string" &&
    /^(?:US)?[$€£¥]?\s*(\d+|[1-9]\d{0,2}(?:,\d{3})+|(?=\.))(\.\d+)?\s*(?:[A-Z]{3}|shares?)?$/.exec(value.trim());
  return match ? `${match[1]?.replaceAll(",", "") || "0"}${match[2] ?? ""}` : value;
}

/** Returns up to `MAX_SOURCES` HTTP(S) sources, deduplicated by URL. */
export function normalizeSources(sources: readonly Source[]): Source[] {
  const byUrl = new Map<string, Source>();
  for (const { url, title } of sources) {
    const parsedUrl = URL.parse(url);
    if (!parsedUrl || !/^https?:$/.test(parsedUrl.protocol) || parsedUrl.href.length > 2_000) continue;
    if (!byUrl.get(parsedUrl.href)?.title)
      byUrl.set(parsedUrl.href, { url: parsedUrl.href, title: toSingleLine(title, 200) });
  }
  return [...byUrl.values()].slice(0, MAX_SOURCES);
}
