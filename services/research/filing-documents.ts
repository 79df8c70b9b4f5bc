// Implements the tools that list, search and read filings.
import type { FilingToolInput } from "../../agents/research/filing-tools.ts";
import { addDays, MINUTE_MS } from "../../domain/core/dates.ts";
import { formatCount } from "../../domain/core/text.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import {
  createFormMatcher,
  describeFilingTopic,
  isEarningsRelease,
  type FilingEntry,
} from "../../domain/research/filing-entry.ts";
import { findSection } from "../../domain/research/filing-items.ts";
import type { ResearchContext } from "./context.ts";
import { createNoFilingError, findFilings, requireEdgar } from "./filing-listing.ts";
import { renderFilingPage } from "./filing-pages.ts";
import { loadFilingText, type FilingToolContext } from "./filing-text.ts";
import { loadCachedValue } from "./source-cache.ts";
import { describeStoredReport, findStoredReports, loadStoredText, STORED_FILINGS_NOTICE } from "./stored-filings.ts";

const MAX_ROWS = 15;
/** Insiders and banks file so many of these that they would fill every listing. */
const ROUTINE_FORMS = /^([345]|144|424B2|FWP)(\/A)?$/;
/** In order of preference. A newly listed company has no annual report yet. */
const DEFAULT_FORMS = [/^(10-K(405)?|[24]0-F)$/, /^10-Q$/];
const SEARCH_CACHE = { kind: "edgar-search", source: "EDGAR", lifetimeMs: 15 * MINUTE_MS };

function formatFilingRow(filing: Omit<FilingEntry, "cik" | "fileName">): string {
  const topic = describeFilingTopic(filing);
  return `${filing.filedOn} ${filing.form} ${filing.accession}${topic && `: ${topic}`}`;
}

export async function listFilings(
  input: FilingToolInput<"list_filings">,
  context: ResearchContext,
): Promise<ToolOutput> {
  const { ticker, form } = input;
  if (!context.edgar) {
    const reports = (await findStoredReports(context, input)).slice(0, MAX_ROWS);
    return { text: [`${STORED_FILINGS_NOTICE} ${ticker}:`, ...reports.map(describeStoredReport)].join("\n") };
  }
  const matchesForm = form === undefined ? (text: string) => !ROUTINE_FORMS.test(text) : createFormMatcher(form);
  const filings = await findFilings(context, ticker, {
    isMatch: (filing) => matchesForm(filing.form),
    count: MAX_ROWS,
  });
  if (filings.length === 0) throw createNoFilingError(context, ticker, form ?? "filing");
  const scope = form === undefined ? "filings, except forms 3, 4, 5, 144, 424B2 and FWP" : `${form} filings`;
  return { text: [`${ticker}'s latest ${scope} (date, form, accession):`, ...filings.map(formatFilingRow)].join("\n") };
}

async function locateFiling(
  { ticker, accession, form }: FilingToolInput<"read_filing">,
  context: ResearchContext,
): Promise<FilingEntry> {
  function listPredicates(): ((filing: FilingEntry) => boolean)[] {
    if (accession !== undefined) return [(filing) => filing.accession === accession];
    if (form === undefined) return DEFAULT_FORMS.map((pattern) => (filing) => pattern.test(filing.form));
    const matchesForm = createFormMatcher(form);
    // An amendment to a report usually contains only the amended items.
    const skipsAmendments = /^10-[KQ]$/.test(form);
    return [(filing) => matchesForm(filing.form) && !(skipsAmendments && filing.form.endsWith("/A"))];
  }
  for (const isMatch of listPredicates()) {
    const [filing] = await findFilings(context, ticker, { isMatch, count: 1 });
    if (filing) return filing;
  }
  throw createNoFilingError(
    context,
    ticker,
    accession === undefined ? (form ?? "10-K or 10-Q") : `filing ${accession}`,
  );
}

export async function readFilingPage(
  input: FilingToolInput<"read_filing">,
  context: FilingToolContext,
): Promise<ToolOutput> {
  const text = context.edgar
    ? await loadFilingText(context, input.ticker, await locateFiling(input, context))
    : await loadStoredText(context, input.ticker, (await findStoredReports(context, input))[0]);
  return renderFilingPage(text, input);
}

export async function readEarningsRelease(
  { ticker, query, page }: FilingToolInput<"get_earnings_release">,
  context: FilingToolContext,
): Promise<ToolOutput> {
  const [latest, previous] = await findFilings(context, ticker, { isMatch: isEarningsRelease, count: 2 });
  if (!latest) throw createNoFilingError(context, ticker, "8-K with item 2.02 (results)");
  const text = await loadFilingText(context, ticker, latest);
  const exhibits = text.sections.filter(({ id }) => id.startsWith("EX-99"));
  const release = findSection(exhibits, "EX-99.1") ?? exhibits[0];
  // A query also searches the other exhibits, which often hold the guidance.
  const output = release
    ? renderFilingPage({ ...text, sections: exhibits }, { section: query ? undefined : release.id, query, page })
    : renderFilingPage(text, { query, page });
  const otherIds = exhibits.filter((exhibit) => exhibit !== release).map(({ id }) => id);
  const notes = [
    !release && "This 8-K has no EX-99 exhibit in HTML or text.",
    otherIds.length > 0 && `read_filing has its other exhibits: ${otherIds.join(", ")}.`,
    previous && `Previous release: ${previous.filedOn}, accession ${previous.accession}.`,
  ].filter(Boolean);
  return { ...output, text: [...(page === 1 ? notes : []), output.text].join("\n") };
}

export async function searchFilings(
  { query, form, ticker, days }: FilingToolInput<"search_filings">,
  context: ResearchContext,
): Promise<ToolOutput> {
  const search = { query, form, ticker, from: addDays(context.date, -days), to: context.date };
  const { hits, documentCount } = await loadCachedValue(context, SEARCH_CACHE, JSON.stringify(search), () =>
    requireEdgar(context).searchFullText(search),
  );
  const period = `from ${search.from} to ${search.to}`;
  if (hits.length === 0) return { text: `No filing ${period} matches the query.` };
  const rows = hits
    .slice(0, MAX_ROWS)
    .map((hit) => `${hit.ticker ?? "no ticker"} (${hit.company}) ${formatFilingRow({ ...hit, periodEnd: "" })}`);
  const heading = `The query matches ${formatCount(documentCount, "document")} ${period}. The best filings, which read_filing opens by ticker and accession:`;
  return { text: [heading, ...rows].join("\n") };
}
