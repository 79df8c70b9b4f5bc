// Parses a screen's conditions and sort order, as people type them.
import { DomainError } from "../core/errors.ts";
import { findClosestWord, toSingleLine } from "../core/text.ts";
import { listMetricIds, SCREEN_FIELDS, type ScreenField } from "./metrics.ts";

export type Operator = "<" | "<=" | ">" | ">=" | "=" | "!=";

export interface Condition {
  field: ScreenField;
  operator: Operator;
  operand: number | ScreenField;
}

export interface SortOrder {
  field: ScreenField;
  direction: "asc" | "desc";
}

const ALIASES: Partial<Record<ScreenField, string>> = {
  revenue: "sales",
  netIncome: "earnings",
  epsDiluted: "eps",
  capitalExpenditure: "capex",
  freeCashFlow: "fcf",
  sharesOutstanding: "shares",
  revenueGrowth: "salesGrowth",
  netIncomeGrowth: "earningsGrowth",
  netMargin: "profitMargin",
  freeCashFlowMargin: "fcfMargin",
  returnOnEquity: "roe",
  returnOnAssets: "roa",
  returnOnInvestedCapital: "roic",
  debtToEquity: "de debtEquity",
  marketCap: "mcap marketCapitalization",
  enterpriseValue: "ev",
  priceToEarnings: "peRatio",
  freeCashFlowYield: "fcfYield",
  price: "close",
  rsi14: "rsi",
  average20: "sma20 ma20",
  average50: "sma50 ma50",
  average200: "sma200 ma200",
};

function normalizeName(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .replace(/ttm$/, "");
}

/** Every id, label and alias, normalized. */
const FIELD_BY_NAME = new Map(
  listMetricIds(SCREEN_FIELDS).flatMap((field) =>
    [field, SCREEN_FIELDS[field].label, ...(ALIASES[field]?.split(" ") ?? [])].map(
      (name) => [normalizeName(name), field] as const,
    ),
  ),
);

const OPERATORS: Record<string, Operator> = {
  "<=": "<=",
  "=<": "<=",
  "≤": "<=",
  ">=": ">=",
  "=>": ">=",
  "≥": ">=",
  "!=": "!=",
  "<>": "!=",
  "==": "=",
  "=": "=",
  "<": "<",
  ">": ">",
};
const OPERATOR_PATTERN = new RegExp(`(${Object.keys(OPERATORS).join("|")})`);

const NUMBER_PATTERN = /^([+-]?)\$?((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[+-]?\d{1,2})?|\.\d+)\s*(%|[a-z]*)$/;
const SCALE_BY_SUFFIX = new Map(
  Object.entries({ "k thousand": 1e3, "m mm mn million": 1e6, "b bn billion": 1e9, "t tn trillion": 1e12 }).flatMap(
    ([suffixes, scale]) => suffixes.split(" ").map((suffix) => [suffix, scale] as const),
  ),
);
/** A total below this, with no suffix, was probably meant in millions or billions. */
const MIN_PLAIN_TOTAL = 10_000;
/** Sorted in ascending order by default, because lower is cheaper or safer. */
const ASCENDING_FIELDS: readonly ScreenField[] = ["priceToEarnings", "priceToSales", "priceToBook", "debtToEquity"];

function quoteText(text: string): string {
  return `"${toSingleLine(text, 60)}"`;
}

function parseField(text: string): ScreenField {
  const name = normalizeName(text);
  // Arithmetic, as in `-price` or `2 * price`, must not be normalized into a field's name.
  const field = /^[\w][\w\s/()-]*$/.test(text) ? FIELD_BY_NAME.get(name) : undefined;
  if (field) return field;
  const closest = FIELD_BY_NAME.get(findClosestWord(name, [...FIELD_BY_NAME.keys()]) ?? "");
  throw new DomainError("invalid", [
    `${quoteText(text)} is not a field.${closest ? ` Did you mean ${closest}?` : ""}`,
    `The fields are ${listMetricIds(SCREEN_FIELDS).join(", ")}.`,
  ]);
}

function parseNumber(field: ScreenField, text: string): number {
  const { unit } = SCREEN_FIELDS[field];
  const [, sign, digits, suffix = ""] = NUMBER_PATTERN.exec(text.toLowerCase().replace("−", "-")) ?? [];
  const createError = (problem: string): DomainError =>
    new DomainError("invalid", `The value ${quoteText(text)} of ${field} ${problem}`);
  if (digits === undefined) throw createError("is not a number. Write it as in 20, 0.5, 15% or 10B.");
  const value = Number(`${sign}${digits.replaceAll(",", "")}`);
  const isTotal = unit === "money" || unit === "count";
  const scale = SCALE_BY_SUFFIX.get(suffix);
  if (scale !== undefined && (isTotal || unit === "price")) return Number((value * scale).toPrecision(15));
  if (suffix === "%" && (unit === "fraction" || field === "debtToEquity")) return Number((value / 100).toPrecision(15));
  if (suffix === "x" && unit === "multiple") return value;
  if (suffix !== "") throw createError(`cannot have the suffix ${quoteText(suffix)}.`);
  if (unit === "fraction" && Math.abs(value) >= 1)
    throw createError(
      `is ambiguous. Write ${value}%, or ${Number((value * 100).toPrecision(15))}% if you mean the fraction.`,
    );
  if (isTotal && value !== 0 && Math.abs(value) < MIN_PLAIN_TOTAL)
    throw createError(`is ambiguous. Write ${value}M for millions, or ${value}B for billions.`);
  return value;
}

function parseOperand(field: ScreenField, text: string): Condition["operand"] {
  if (!/^[a-z]/i.test(text) && !FIELD_BY_NAME.has(normalizeName(text))) return parseNumber(field, text);
  const otherField = parseField(text);
  if (SCREEN_FIELDS[otherField].unit !== SCREEN_FIELDS[field].unit)
    throw new DomainError("invalid", `${field} and ${otherField} have different units, so they cannot be compared.`);
  return otherField;
}

function parseCondition(text: string): Condition {
  if (/\bor\b|\|\|/i.test(text))
    throw new DomainError("invalid", `${quoteText(text)} uses "or". Conditions can be joined only by "and".`);
  const [name, symbol = "", operandText, ...rest] = text.split(OPERATOR_PATTERN).map((part) => part.trim());
  const operator = OPERATORS[symbol];
  if (!name || !operator || !operandText || rest.length > 0) {
    const example = `Write a field, an operator and a value, as in "priceToEarnings < 20", and quote it in a shell.`;
    throw new DomainError("invalid", `${quoteText(text)} is not a condition. ${example}`);
  }
  const field = parseField(name);
  return { field, operator, operand: parseOperand(field, operandText) };
}

/** Each of `texts` may have several conditions, joined by `and`, `&&`, a comma, a semicolon or a line break. */
export function parseConditions(texts: readonly string[]): Condition[] {
  return texts
    .flatMap((text) => text.split(/\band\b|&&|[;\n]|,(?!\d)/i))
    .map((text) => text.trim())
    .filter((text) => text !== "")
    .map(parseCondition);
}

/** Accepts `field`, `field asc`, `field:desc` and `-field`. */
export function parseSortOrder(text: string): SortOrder {
  const [, sign, name = "", word] = /^([+-]?)(.*?)(?:[\s:]+(asc|desc)(?:ending)?)?$/is.exec(text.trim()) ?? [];
  const field = parseField(name);
  const isAscending = word ? word.toLowerCase() === "asc" : sign ? sign === "+" : ASCENDING_FIELDS.includes(field);
  return { field, direction: isAscending ? "asc" : "desc" };
}
