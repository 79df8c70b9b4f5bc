// Loads the sections of a filing from EDGAR, with its exhibits. Each filing is fetched and parsed once.
import { loadCachedDocument } from "../../db/filings/filings.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { FilingReference } from "../../domain/research/fact.ts";
import { buildDocumentUrl, toFilingReference, type FilingEntry } from "../../domain/research/filing-entry.ts";
import type { FilingSection } from "../../domain/research/filing-items.ts";
import type { ResearchContext } from "./context.ts";
import { requireEdgar } from "./filing-listing.ts";
import { loadCachedValue } from "./source-cache.ts";

/** Increment this when a change to `splitFiling` or its parsers alters the sections. */
const SPLITTER_VERSION = 1;
const MAX_EXHIBITS = 4;
const MAX_ERROR_PAGE_CHARS = 30_000;
const ERROR_PAGE =
  /\b(down for|undergoing) maintenance|is temporarily unavailable|file unavailable|request rate threshold/i;
/** EDGAR serves a filed document with an SGML header, or as inline XBRL. */
const FILED_DOCUMENT = /<TYPE>|xmlns:ix=/;
const ANNUAL_REPORT_REFERENCE = /exhibit\s?13\b|annual report to (share|stock)\s?(holders|owners)/i;

export interface FilingToolContext extends ResearchContext {
  /** `splitFiling` of `domain/research/split-filing.ts`, in a worker thread. */
  splitFiling(this: void, document: string, form: string): Promise<FilingSection[]>;
}

export interface FilingText {
  /** Names the filing in a tool's output. */
  title: string;
  filing: FilingReference | undefined;
  /** `url` is set for an exhibit, which is a separate document. */
  sections: (FilingSection & { url?: string })[];
}

async function loadDocumentSections(context: FilingToolContext, url: string, form: string): Promise<FilingSection[]> {
  // The check precedes the write, so that an error page with status 200 is never cached.
  const document = await loadCachedDocument(context.db, url, async () => {
    const text = await requireEdgar(context).fetchDocument(url);
    const isErrorPage = text.length < MAX_ERROR_PAGE_CHARS && !FILED_DOCUMENT.test(text) && ERROR_PAGE.test(text);
    if (isErrorPage || text.trim() === "") throw new Error("it returned another page instead of the filing");
    return text;
  });
  return context.splitFiling(document, form);
}

/** Returns a pattern for the exhibits that carry a filing's substance: press releases, deal terms, annual reports. */
function getExhibitPattern(form: string, sections: readonly FilingSection[]): RegExp | undefined {
  if (/^[68]-K/.test(form)) return /^EX-(99|2)\b/;
  const refersToAnnualReport =
    form.startsWith("10-K") &&
    sections.some(({ passages }) => passages.some((text) => ANNUAL_REPORT_REFERENCE.test(text)));
  return refersToAnnualReport ? /^EX-13\b/ : undefined;
}

async function fetchSections(
  context: FilingToolContext,
  entry: FilingEntry,
  url: string,
): Promise<FilingText["sections"]> {
  const sections = await loadDocumentSections(context, url, entry.form);
  const pattern = getExhibitPattern(entry.form, sections);
  if (!pattern) return sections;
  const exhibits = (await requireEdgar(context).fetchExhibits(entry)).filter(({ type }) => pattern.test(type));
  const exhibitSections = exhibits.slice(0, MAX_EXHIBITS).map(async ({ type, fileName }, index) => {
    const exhibitUrl = buildDocumentUrl(entry, fileName);
    const passages = (await loadDocumentSections(context, exhibitUrl, type)).flatMap((section) => section.passages);
    // Some filers give several exhibits the same type.
    const isRepeated = exhibits.findIndex((exhibit) => exhibit.type === type) < index;
    return { id: isRepeated ? `${type}.${index + 1}` : type, name: "exhibit", passages, url: exhibitUrl };
  });
  return [...sections, ...(await Promise.all(exhibitSections))].filter(({ passages }) => passages.length > 0);
}

export async function loadFilingText(
  context: FilingToolContext,
  ticker: string,
  entry: FilingEntry,
): Promise<FilingText> {
  const title = `${ticker} ${entry.form} filed ${entry.filedOn}, accession ${entry.accession}`;
  const fileName = entry.fileName || `${entry.accession}.txt`;
  if (!/^xsl|\.(html?|txt)$/i.test(fileName))
    throw new DomainError("invalid", `${title} cannot be read, because it is not HTML or plain text.`);
  const url = buildDocumentUrl(entry, fileName);
  const policy = { kind: "filing-sections", source: "EDGAR", lifetimeMs: Infinity };
  const sections = await loadCachedValue(context, policy, `${SPLITTER_VERSION}/${url}`, () =>
    fetchSections(context, entry, url),
  );
  if (sections.length === 0) throw new DomainError("invalid", `${title} has no text. It may consist of images.`);
  return { title, filing: toFilingReference(entry, url), sections };
}
