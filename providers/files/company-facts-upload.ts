// Parses uploaded SEC companyfacts files. It runs on a worker thread, because each file is megabytes of JSON.
import { gunzipSync } from "node:zlib";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import {
  factsImportSchema,
  findTickerInFileName,
  getBaseName,
  MAX_FACTS_FILE_BYTES,
  parseTickerList,
  TICKER_LIST_FILE,
  type FactsImport,
} from "../../domain/research/facts-import.ts";
import { parseFilerFacts } from "../../domain/research/filer-facts.ts";
import { parseBody } from "./request-body.ts";

type UploadedFile = FactsImport["files"][number];

interface ParsedFacts {
  cik: number | null;
  /** Empty if the upload does not determine them. */
  tickers: string[];
  name: string;
  filingCount: number;
  firstFiledOn: IsoDate;
  lastFiledOn: IsoDate;
  /** Serialized `FilerFacts[]`, which is cheaper to pass between threads than the objects. */
  filersJson: string;
}

export type ParsedFactsFile = { file: string } & (ParsedFacts | { reason: string });

const SIZE_LIMIT_TEXT = `the limit of ${MAX_FACTS_FILE_BYTES / 1e6} MB`;

function readFileText({ content, encoding }: UploadedFile): string {
  const bytes = Buffer.from(content, encoding);
  if (bytes.length > MAX_FACTS_FILE_BYTES) throw new DomainError("too-large", `It is larger than ${SIZE_LIMIT_TEXT}.`);
  const isGzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
  try {
    return legacyHookDecode(isGzipped ? gunzipSync(bytes, { maxOutputLength: MAX_FACTS_FILE_BYTES }) : bytes);
  } catch (error) {
    throw error instanceof RangeError
      ? new DomainError("too-large", `Decompressed, it is larger than ${SIZE_LIMIT_TEXT}.`)
      : new DomainError("invalid", "It is not a complete gzip file.");
  }
}

/** Throws a `DomainError` that names `format` if the file is not JSON, or if `parseDocument` rejects it. */
function parseJsonFile<Result>(file: UploadedFile, format: string, parseDocument: (json: unknown) => Result): Result {
  try {
    return parseDocument(JSON.parse(readFileText(file)));
  } catch (error) {
    if (error instanceof SyntaxError) throw new DomainError("invalid", `It is not ${format}: it is not valid JSON.`);
    if (!(error instanceof z.ZodError)) throw error;
    throw new DomainError("invalid", `It is not ${format} (${toSingleLine(describeIssues(error)[0] ?? "", 200)}).`);
  }
}

function parseFactsFile(file: UploadedFile, findTickers: (cik: number | null) => string[] | undefined): ParsedFacts {
  const { name, filer } = parseJsonFile(file, "an SEC companyfacts document", parseFilerFacts);
  const { cik, filings } = filer;
  const firstFiling = filings[0];
  const lastFiling = filings.at(-1);
  if (!firstFiling || !lastFiling) throw new DomainError("invalid", "It has no US GAAP facts from a 10-K or 10-Q.");
  return {
    cik,
    tickers: findTickers(cik) ?? [findTickerInFileName(file.name) ?? []].flat(),
    name,
    filingCount: filings.length,
    firstFiledOn: firstFiling.filedOn,
    lastFiledOn: lastFiling.filedOn,
    filersJson: JSON.stringify([filer]),
  };
}

function readTickerList(file: UploadedFile): Map<number, string[]> {
  try {
    return parseJsonFile(file, "the SEC's list of tickers", parseTickerList);
  } catch (error) {
    throw error instanceof DomainError ? new DomainError(error.kind, `${file.name}: ${error.message}`) : error;
  }
}

/** `body` is a `FactsImport` as JSON. A document that cannot be read is returned with its `reason`. */
export function parseFactsUpload(body: ArrayBuffer): ParsedFactsFile[] {
  const { files, ticker } = parseBody(body, factsImportSchema, '{"files": [{"name": "AAPL.json", "content": "…"}]}');
  const isTickerList = ({ name }: UploadedFile): boolean => getBaseName(name).toLowerCase() === TICKER_LIST_FILE;
  const documents = files.filter((file) => !isTickerList(file));
  if (documents.length === 0)
    throw new DomainError("invalid", `${TICKER_LIST_FILE} only lists tickers. Import a companyfacts file with it.`);
  if (ticker !== undefined && documents.length > 1)
    throw new DomainError("invalid", `A ticker applies to one file, and the import has ${documents.length}.`);
  const tickerList = files.find(isTickerList);
  const tickersByCik = tickerList && readTickerList(tickerList);
  const findTickers = (cik: number | null): string[] | undefined =>
    ticker === undefined ? tickersByCik?.get(cik ?? 0) : [ticker];
  return documents.map((document) => {
    try {
      return { file: document.name, ...parseFactsFile(document, findTickers) };
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { file: document.name, reason: error.message };
    }
  });
}
