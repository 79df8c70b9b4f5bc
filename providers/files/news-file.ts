// Parses news from CSV, JSON or JSON lines.
import Papa from "papaparse";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Article, NewsImport } from "../../domain/market/news.ts";
import { isTicker, normalizeTicker } from "../../domain/market/ticker.ts";
import { resolveDateOrder } from "./dates.ts";
import { splitCells, DELIMITERS, MAX_HEADER_SEARCH_LINES, normalizeHeader } from "./header.ts";
import { parseInstant } from "./instants.ts";
import { isMissingValue } from "./numbers.ts";

const FIELD_NAMES = {
  at: "publishedat datetime timepublished publishedutc published publisheddate pubdate providerpublishtime displaytime timestamp createdat date time",
  clock: "time",
  zone: "timezone tz zone",
  title: "headline headlines title articletitle newstitle",
  ticker: "ticker tickers symbol symbols stocksymbol stockticker relatedtickers related stock",
  publisher: "publisher source provider",
};

type Fields = Record<keyof typeof FIELD_NAMES, string>;

/** The key that holds the text of a nested value, as in `{"provider": {"displayName": "Reuters"}}`. */
const LABEL_KEY = /^(displayName|name|symbol|ticker)$/;

function getObjectField(record: unknown, key: string): object | undefined {
  const value = (record as Record<string, unknown> | null)?.[key];
  return typeof value === "object" && value !== null ? value : undefined;
}

function extractFields(record: unknown): Fields {
  // yfinance nests an item's fields under `content`.
  const entries = [...Object.entries(getObjectField(record, "content") ?? {}), ...Object.entries(record ?? {})];
  const byName = new Map(entries.map(([name, value]) => [normalizeHeader(name), value]));
  const pickField = (names: string): string => {
    const value: unknown = names
      .split(" ")
      .map((name) => byName.get(name))
      .find((candidate) => candidate !== undefined && candidate !== null);
    return [value]
      .flat()
      .map((item) =>
        typeof item === "object" ? Object.entries(item ?? {}).find(([key]) => LABEL_KEY.test(key))?.[1] : item,
      )
      .filter((item) => typeof item === "string" || typeof item === "number")
      .join()
      .trim();
  };
  return Object.fromEntries(Object.entries(FIELD_NAMES).map(([field, names]) => [field, pickField(names)])) as Fields;
}

function parseJsonRecords(text: string): unknown[] {
  const isJsonLines = /^\{.*\}[ \t]*\n\s*\{/.test(text);
  try {
    const parsed: unknown = isJsonLines
      ? text
          .split("\n")
          .filter((line) => line.trim())
          .map((line): unknown => JSON.parse(line))
      : JSON.parse(text);
    const nestedArray =
      extractFields(parsed).title === "" ? Object.values(parsed ?? {}).find(Array.isArray) : undefined;
    return Array.isArray(parsed) ? parsed : (nestedArray ?? [parsed]);
  } catch (error) {
    throw new DomainError("invalid", `not valid JSON: ${toSingleLine(getErrorMessage(error), 200)}`);
  }
}

const isTitle = (header: string): boolean => FIELD_NAMES.title.split(" ").includes(normalizeHeader(header));

function parseTableRecords(text: string): unknown[] {
  const lines = text.split("\n", MAX_HEADER_SEARCH_LINES);
  for (const [index, line] of lines.entries()) {
    const delimiter = DELIMITERS.find((candidate) => {
      const cells = splitCells(line, candidate);
      return cells.length > 1 && cells.some(isTitle);
    });
    if (delimiter === undefined) continue;
    const [header = "", ...rows] = text.slice(lines.slice(0, index).join("\n").length).trimStart().split("\n");
    // A row that starts with # is a comment, unless it is a headline or hashtag with a date in a later column.
    const isDateFirstColumn = FIELD_NAMES.at.split(" ").includes(normalizeHeader(splitCells(line, delimiter)[0] ?? ""));
    const dataRows = rows.filter((row) => !row.startsWith("#") || (!isDateFirstColumn && /\d\d/.test(row)));
    const { data, errors } = Papa.parse([header, ...dataRows].join("\n"), {
      delimiter,
      header: true,
      skipEmptyLines: "greedy",
    });
    const parseError = errors.find(({ code }) => code !== "TooFewFields");
    if (parseError)
      throw new DomainError(
        "invalid",
        `item ${(parseError.row ?? 0) + 1}: ${parseError.message}. A headline with a comma needs quotes.`,
      );
    return data;
  }
  throw new DomainError(
    "invalid",
    `no header with a headline or title column, and no JSON from the first character. Found: ${toSingleLine(lines[0] ?? "", 200)}`,
  );
}

/** Reads CSV, a JSON array or JSON lines. Items with no date or no headline are dropped and counted. */
export function readNewsFile({ content, ticker, dates }: NewsImport): {
  articles: (Article & { ticker: string })[];
  undated: number;
  untitled: number;
} {
  if (/[\0\ufffd]/.test(content)) throw new DomainError("invalid", "not UTF-8 text. Save it as UTF-8.");
  const text = content.replace(/\r+\n?/g, "\n").trim();
  if (text === "") throw new DomainError("invalid", "the file is empty");
  const records = (/^[[{]/.test(text) ? parseJsonRecords(text) : parseTableRecords(text)).map(extractFields);
  const untitled = records.filter(({ title, at }) => title === "" && at !== "").length;
  const items = records.filter(
    ({ title }) => title !== "" && !FIELD_NAMES.title.split(" ").includes(title.toLowerCase()),
  );
  const order = resolveDateOrder(
    items.map(({ at }) => at),
    dates,
  );
  const dated = items.filter(({ at }) => !isMissingValue(at) && at !== "0");
  if (dated.length === 0) throw new DomainError("invalid", "no item has both a headline and a date");
  const articles = dated.flatMap((item) => {
    const quotedTitle = `"${toSingleLine(item.title, 50)}"`;
    const at = parseInstant(item, order);
    if (!at || Number.isNaN(at.getTime()))
      throw new DomainError(
        "invalid",
        `${quotedTitle}: "${toSingleLine(item.at, 40)}" is not a date, or its time zone is not an offset`,
      );
    const tickers = (item.ticker || (ticker ?? ""))
      .split(/[\s,;|]+/)
      .filter(Boolean)
      .map(normalizeTicker);
    if (tickers.length === 0)
      throw new DomainError("invalid", `${quotedTitle} has no ticker. Add a ticker column, or set the ticker.`, {
        code: "set-option",
        id: "ticker",
      });
    if (!tickers.every(isTicker))
      throw new DomainError("invalid", `${quotedTitle}: "${toSingleLine(item.ticker, 40)}" is not a ticker`);
    return tickers.map((symbol) => ({
      ticker: symbol,
      at: at.toISOString(),
      title: toSingleLine(item.title, 300),
      publisher: toSingleLine(item.publisher, 60),
    }));
  });
  return { articles, undated: items.length - dated.length, untitled };
}
