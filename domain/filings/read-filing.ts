// Parses a filing into metadata, evidence and ground truth.
import { buildIsoDate, MONTHS } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { toSingleLine } from "../core/text.ts";
import { isTicker, normalizeTicker } from "../market/ticker.ts";
import { isTable, type Block } from "./document.ts";
import { selectEvidence, type Evidence } from "./evidence.ts";
import type { FilingMetadata } from "./filing.ts";
import { readHtml } from "./html.ts";
import type { InlineXbrl } from "./inline-xbrl.ts";
import { readPlainText } from "./plain-text.ts";
import { extractGroundTruth, type GroundTruth } from "./ground-truth.ts";

const FORMAT_DETECTION_CHARS = 20_000;
const HEADER_CHARS = 3_000;
const COVER_BLOCKS = 150;
const YEAR_ENDED = new RegExp(`year ended.{0,80}?(${MONTHS.join("|")})\\s*(\\d\\d?)\\s*,?\\s*(\\d{4})`, "i");
const EXHIBIT_REFERENCE = /exhibit\s?13\b|annual report to (share|stock)\s?(holders|owners)/i;

export interface ParsedFiling {
  about: Omit<FilingMetadata, "source">;
  evidence: Evidence;
  truth: GroundTruth | null;
}

/** `inExhibit` is true if the statements are in the annual report that is filed as Exhibit 13. */
export type FilingParseResult = ParsedFiling | { refused: string; inExhibit: boolean };

function parseDocument(text: string): { blocks: Block[]; xbrl?: InlineXbrl } {
  return /<(html|body|div|p|td)[\s>]/i.test(text.slice(0, FORMAT_DETECTION_CHARS))
    ? readHtml(text)
    : { blocks: readPlainText(text) };
}

/**
 * Extracts the 10-K and Exhibit 13 from an EDGAR "complete submission" file, which concatenates all of a filing's
 * documents.
 */
function splitSubmission(text: string): string[] {
  const parts = text.split("<DOCUMENT>").filter((part) => /^\s*<TYPE>(10-K|EX-13)/.test(part));
  return parts.length > 0 ? parts.map((part) => part.slice(part.indexOf("<TEXT>") + "<TEXT>".length)) : [text];
}

function extractMetadata(
  header: string,
  coverText: string,
  coverFields: Map<string, string>,
  truth: GroundTruth | null,
): ParsedFiling["about"] {
  const readHeaderField = (name: string): string | undefined =>
    new RegExp(`^\\s*(?:${name}):[ \\t]*(\\S.*)`, "im").exec(header)?.[1];
  const ticker = normalizeTicker(coverFields.get("TradingSymbol") ?? readHeaderField("ticker") ?? "");
  const company = coverFields.get("EntityRegistrantName") ?? readHeaderField("company|company conformed name");
  const [, month = "", day, year] = YEAR_ENDED.exec(coverText) ?? [];
  const accession = /(?<!\d)(\d{10})-?(\d\d)-?(\d{6})(?!\d)/.exec(
    readHeaderField("url|accession|accession number") ?? "",
  );
  const filingDate = /(\d{4})-?(\d\d)-?(\d\d)/.exec(readHeaderField("filing date|filed as of date") ?? "");
  return {
    company: company === undefined ? null : toSingleLine(company, 120),
    ticker: isTicker(ticker) ? ticker : null,
    cik:
      Number(
        /^\d{1,10}\b/.exec(
          coverFields.get("EntityCentralIndexKey") ?? readHeaderField("cik|central index key") ?? "",
        )?.[0],
      ) || null,
    accession: accession?.slice(1).join("-") ?? null,
    periodEnd:
      truth?.periodEnd ?? buildIsoDate(Number(year), MONTHS.indexOf(month.toLowerCase()) + 1, Number(day)) ?? null,
    filedOn: (filingDate && buildIsoDate(Number(filingDate[1]), Number(filingDate[2]), Number(filingDate[3]))) ?? null,
  };
}

const getBlockText = (block: Block): string => (isTable(block) ? block.rows.flat().join(" ") : block.text);

function parseDocuments(documents: readonly string[]): FilingParseResult {
  const buildFailure = (reason: string, inExhibit = false): FilingParseResult => ({ refused: reason, inExhibit });
  const header = documents[0]?.slice(0, HEADER_CHARS) ?? "";
  if (header.startsWith("%PDF") || header.includes("\0"))
    return buildFailure("it is not HTML or text. Use the 10-K's .htm file from EDGAR");
  const parts = documents.flatMap(splitSubmission).map(parseDocument);
  const blocks = parts.flatMap((part) => part.blocks);
  const coverText = blocks.slice(0, COVER_BLOCKS).map(getBlockText).join(" ");
  const coverFields = new Map(parts.toReversed().flatMap(({ xbrl }) => [...(xbrl?.cover ?? [])]));
  const form = coverFields.get("DocumentType") ?? /\bFORM\s?(10-[KQ]|20-F|40-F|8-K)/.exec(coverText)?.[1] ?? "10-K";
  if (!form.startsWith("10-K"))
    return buildFailure(`it is a ${toSingleLine(form, 20)}, and only a 10-K can be analysed`);
  const evidence = selectEvidence(blocks);
  if (evidence) {
    const truth = extractGroundTruth(
      parts.flatMap(({ xbrl }) => xbrl?.facts ?? []),
      "inline XBRL",
    );
    return { about: extractMetadata(header, coverText, coverFields, truth), evidence, truth };
  }
  if (form === "10-K/A")
    return buildFailure("it is an amendment (10-K/A) with no financial statements. Use the original 10-K");
  return blocks.some((block) => EXHIBIT_REFERENCE.test(getBlockText(block)))
    ? buildFailure(
        "its financial statements are in Exhibit 13, the annual report. Specify that exhibit's file, or the ticker",
        true,
      )
    : buildFailure("no income statement and balance sheet were found in it. Is it a complete 10-K, as HTML or text?");
}

/**
 * Parses `documents`: the 10-K, followed by any exhibits. A `DomainError` is returned as a result, because this runs in
 * a worker thread, and an error loses its class when it crosses the thread boundary.
 */
export function readFiling(documents: readonly string[]): FilingParseResult {
  try {
    return parseDocuments(documents);
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    return { refused: error.message, inExhibit: false };
  }
}
