// Parses YAML within limits, and reports errors with their line numbers.
import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, Parser, visit, type Document } from "yaml";
import { z } from "zod";
import { getErrorMessage, DomainError } from "./errors.ts";
import { formatSuggestion, toSingleLine } from "./text.ts";

export const MAX_YAML_CHARS = 256_000;
const MAX_ALIASES = 50;
const MAX_NESTING = 20;
const MAX_KEYS = 2_000;

/** Parses `source` and validates it against `schema`. Each validation error names the file, the line and the field. */
export function parseYaml<Output>(fileName: string, source: string, schema: z.ZodType<Output>): Output {
  const lineCounter = new LineCounter();
  const formatLocation = (offset: number): string => `${fileName}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  const createParseError = (reason: string): DomainError => new DomainError("invalid", `${fileName}: ${reason}`);
  if (source.length > MAX_YAML_CHARS) throw createParseError(`longer than the limit of ${MAX_YAML_CHARS} characters`);
  if (/[\0\ufffd]/.test(source)) throw createParseError("not UTF-8 text. Save it as UTF-8");
  const text = normalizePastedText(source);
  if (isNestedTooDeeply(text)) throw createParseError(`nested over ${MAX_NESTING} deep`);

  // Scalars stay strings until the field's schema parses them, so ON and NO remain tickers and 0.1 remains exact.
  const options = { schema: "failsafe", merge: true, lineCounter, prettyErrors: false } as const;
  // The library's own check for duplicate keys is quadratic.
  const document = parseDocument(text, { ...options, uniqueKeys: false });
  const [syntaxError] = document.errors;
  if (syntaxError) {
    const reason = syntaxError.code === "MULTIPLE_DOCS" ? "a file must contain only one document" : syntaxError.message;
    throw new DomainError("invalid", `${formatLocation(syntaxError.pos[0])}: not valid YAML: ${reason}`);
  }
  visit(document, {
    Map(_, { items, range }) {
      if (items.length > MAX_KEYS)
        throw new DomainError(
          "invalid",
          `${formatLocation(range?.[0] ?? 0)}: a block has more than the limit of ${MAX_KEYS} keys`,
        );
      const seenKeys = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seenKeys.has(key.value))
          throw new DomainError(
            "invalid",
            `${formatLocation(key.range?.[0] ?? 0)}: not valid YAML: Map keys must be unique`,
          );
        seenKeys.add(key.value);
      }
    },
  });
  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw createParseError(getErrorMessage(error));
  }
  const result = schema.safeParse(content ?? {}, { error: formatIssueMessage });
  if (result.success) return result.data;
  const reasons = result.error.issues.slice(0, 20).map(({ path, message }) => {
    const field = path.length > 0 ? `${toSingleLine(path.join("."), 80)}: ` : "";
    return `${formatLocation(findNodeOffset(document, path))}: ${field}${message}`;
  });
  throw new DomainError("invalid", reasons);
}

/** Runs the library's parser incrementally. Its stack has one entry for each open collection. */
function isNestedTooDeeply(text: string): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MAX_NESTING + 2) return true;
  }
  return false;
}

/**
 * Removes code fences and non-breaking spaces from text pasted from a chat or a web page. Line numbers are preserved.
 */
function normalizePastedText(source: string): string {
  return source
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*[ \t]*$/gm, "")
    .replace(/^[ \u00a0]*(?:-|[\w-]+:)?[ \u00a0]*/gm, (start) => start.replaceAll("\u00a0", " "));
}

function formatIssueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  if (issue.code !== "invalid_type") return undefined;
  if (issue.expected === "array") return "must be a list";
  return issue.expected === "string" ? "must be a single value" : "must be a block of `key: value` lines";
}

function findNodeOffset(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const segment of path) {
    const pair = isMap(node)
      ? node.items.find(
          ({ key }) => isScalar(key) && normalizeFieldName(String(key.value)) === normalizeFieldName(String(segment)),
        )
      : undefined;
    node = isSeq(node) ? node.items[Number(segment)] : pair?.value;
    const locatedNode = pair?.key ?? node;
    if (isNode(locatedNode)) offset = locatedNode.range?.[0] ?? offset;
  }
  return offset;
}

function normalizeFieldName(key: string): string {
  return key.trim().toLowerCase().replace(/[- ]/g, "_");
}

/**
 * Returns a schema for a YAML mapping. Keys are normalized for case and hyphens, an empty value is treated as absent,
 * and an unknown key is an error that suggests the closest known key.
 */
export function createFieldsSchema<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const knownKeys = Object.keys(shape);
  const unknownKeySchema = z.custom(() => false, {
    error: ({ path }) =>
      `unknown key.${formatSuggestion(String(path?.at(-1)).slice(0, 80), knownKeys) || ` Keys: ${knownKeys.join(", ")}`}`,
  });
  return z.preprocess((block, context) => {
    if (typeof block !== "object" || block === null || Array.isArray(block)) return block;
    const values = new Map<string, unknown>();
    for (const [key, value] of Object.entries(block)) {
      const name = normalizeFieldName(key);
      if (values.has(name)) context.addIssue({ code: "custom", path: [key], message: "is given twice" });
      const isEmpty = value === null || (typeof value === "string" && /^(|~|null)$/i.test(value));
      values.set(name, isEmpty && knownKeys.includes(name) ? undefined : value);
    }
    return Object.fromEntries(values);
  }, z.object(shape).catchall(unknownKeySchema)) as z.ZodType as z.ZodType<z.output<z.ZodObject<Shape>>>;
}
