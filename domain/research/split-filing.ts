// Splits one document of a filing into its sections. It runs in a worker thread.
import { isTable, type Block } from "../filings/document.ts";
import { readHtml } from "../filings/html.ts";
import { readPlainText } from "../filings/plain-text.ts";
import { describeEventItems } from "../market/research.ts";
import { ANNUAL_ITEMS, ITEM_NAMES, QUARTERLY_ITEMS, type FilingSection } from "./filing-items.ts";
import { buildPassages } from "./passages.ts";

const MAX_HEADING_CHARS = 160;
/** An item with less text than this may only refer to an appendix. */
const MAX_REFERRAL_CHARS = 2_000;
/** An entry of a table of contents is followed by less text than this. */
const MIN_BODY_CHARS = 200;
/** Bounds the quadratic search for headings. A 10-K that repeats its heading on every page has a few hundred. */
const MAX_HEADING_CANDIDATES = 2_000;
const PAGE_HEADER_OR_FOOTER =
  /^(\W*(F-)?\d{1,3}\W*|table of contents|part [iv]+|item \d+[a-c]?(, \d+[a-c]?)*|[^.]{0,50}\.? \| \d{4} form 10-[kq] \| \d+)$/i;
const REPORT_HEADING =
  /^(?:part [iv]+\b[^.]{0,30}?\W{1,3})?items?\s?(\d{1,2})(?:\.?\(?([a-c])\b\)?)?(?:\.? (?:and|&) \d[a-c]?)?[\s.:|–—-]*(\[?[a-z]{4}.*)/is;
const EVENT_HEADING = /^item\s?(\d\.\d\d)(?:\(\w\))?[\s.:|–—-]*(.*)/is;
const CROSS_REFERENCE = /^[a-z]|^[^.]{0,50}(\b(of|in) (this|our)\b|”)/;
const PART_ONE_TITLE =
  /^[^.]{0,60}(statements|financial information)|^(management|quantitative|qualitative|(disclosure )?controls)/i;

/** The headings under which an item's text appears in an appendix, or in a report without item headings. */
const PLAIN_TITLES = new Map([
  [ITEM_NAMES.business, /^(our )?business( overview| summary)?$/i],
  [ITEM_NAMES.risks, /^risk factors$/i],
  [ITEM_NAMES.discussion, /^management.?s discussion and analysis[^.]{0,120}$/i],
  [
    ITEM_NAMES.statements,
    /^(report of independent registered public accounting firm($| ?to the )|consolidated financial statements$)/i,
  ],
]);

interface Heading {
  id: string;
  name: string;
  /** The index of its paragraph. */
  index: number;
}

interface HeadingCandidate extends Heading {
  /** The item's position in the form's order. */
  rank: number;
  /** The length of the text between this candidate and the next. */
  bodyChars: number;
}

function countCharacters(paragraphs: readonly string[]): number {
  return paragraphs.reduce((total, { length }) => total + length, 0);
}

function listHeadingCandidates(paragraphs: readonly string[], items: [string, string][]): HeadingCandidate[] {
  const headings = paragraphs
    .flatMap((text, index) => {
      // Only a table has line breaks, and a table that starts with an item is the table of contents.
      const [, digits, letter = "", title = ""] = (!text.includes("\n") && REPORT_HEADING.exec(text)) || [];
      if (digits === undefined || CROSS_REFERENCE.test(title)) return [];
      // Both parts of a 10-Q number their items from 1. The title identifies the part.
      const prefix = items === QUARTERLY_ITEMS && !PART_ONE_TITLE.test(title) ? "II-" : "";
      const rank = items.findIndex(([id]) => id === `${prefix}${digits}${letter.toUpperCase()}`);
      const item = items[rank];
      return item ? [{ id: item[0], name: item[1], index, rank }] : [];
    })
    .slice(0, MAX_HEADING_CANDIDATES);
  return headings.map((heading, position) => {
    const [text = "", ...body] = paragraphs.slice(heading.index, headings[position + 1]?.index);
    return { ...heading, bodyChars: countCharacters(body) + Math.max(0, text.length - MAX_HEADING_CHARS) };
  });
}

/**
 * Selects the sequence of `candidates` that follows the form's order and has the most text under its headings. A table
 * of contents has no text under its entries, and a cross-reference is usually out of order.
 */
function selectHeadings(candidates: readonly HeadingCandidate[]): Heading[] {
  const sequences: { headings: HeadingCandidate[]; score: number }[] = [];
  const findBestSequence = (beforeRank: number): (typeof sequences)[number] =>
    sequences.reduce(
      (best, sequence) =>
        (sequence.headings.at(-1)?.rank ?? 0) < beforeRank && sequence.score >= best.score ? sequence : best,
      { headings: [], score: 0 },
    );
  for (const candidate of candidates) {
    const { headings, score } = findBestSequence(candidate.rank);
    sequences.push({ headings: [...headings, candidate], score: score + Math.log1p(candidate.bodyChars) });
  }
  // A heading that is repeated on every page starts its section at its first occurrence.
  const selected: Heading[] = [];
  for (const heading of findBestSequence(Infinity).headings) {
    const previousIndex = selected.at(-1)?.index ?? -1;
    const first = candidates.find(
      ({ id, index, bodyChars }) => id === heading.id && index > previousIndex && bodyChars >= MIN_BODY_CHARS,
    );
    selected.push(first && first.index < heading.index ? first : heading);
  }
  return selected;
}

/** Finds the main items that have no item heading, or whose text is in an appendix after the list of exhibits. */
function findPlainHeadings(paragraphs: readonly string[], items: [string, string][], headings: Heading[]): Heading[] {
  const appendixIndex = (headings.find(({ name }) => name === "exhibits") ?? headings.at(-1))?.index ?? 0;
  return items.flatMap(([id, name]) => {
    const title = PLAIN_TITLES.get(name);
    const position = headings.findIndex((heading) => heading.id === id);
    const itemText = position < 0 ? [] : paragraphs.slice(headings[position]?.index, headings[position + 1]?.index);
    if (!title || countCharacters(itemText) > MAX_REFERRAL_CHARS) return [];
    const index = paragraphs.findIndex(
      (text, paragraphIndex) =>
        paragraphIndex > (position < 0 ? -1 : appendixIndex) &&
        title.test(text) &&
        paragraphs
          .slice(paragraphIndex + 1, paragraphIndex + 5)
          .some((next) => next.length >= MIN_BODY_CHARS && !next.includes("\n")),
    );
    return index < 0 ? [] : [{ id, name, index }];
  });
}

function findHeadings(paragraphs: readonly string[], form: string): Heading[] {
  if (form.startsWith("8-K"))
    return paragraphs.flatMap((text, index) => {
      const [, id, title = ""] = EVENT_HEADING.exec(text) ?? [];
      return id && !CROSS_REFERENCE.test(title) ? [{ id, name: describeEventItems(id) || "item", index }] : [];
    });
  const items = form.startsWith("10-K") ? ANNUAL_ITEMS : form.startsWith("10-Q") ? QUARTERLY_ITEMS : [];
  const headings = selectHeadings(listHeadingCandidates(paragraphs, items));
  return [...headings, ...findPlainHeadings(paragraphs, items, headings)].sort((a, b) => a.index - b.index);
}

function formatBlock(block: Block): string {
  return isTable(block) ? block.rows.map((cells) => cells.join(" | ")).join("\n") : block.text;
}

/**
 * Returns the sections of `document`, which is HTML or plain text. Together they hold all of its visible text, except
 * page headers and footers. A document without item headings is one section.
 */
export function splitFiling(document: string, form: string): FilingSection[] {
  const isHtml = /<(html|body|div|p|td)[\s>]/i.test(document.slice(0, 20_000));
  const paragraphs = (isHtml ? readHtml(document).blocks : readPlainText(document))
    .map(formatBlock)
    .filter((text) => text !== "" && !PAGE_HEADER_OR_FOOTER.test(text));
  const itemHeadings = findHeadings(paragraphs, form);
  const firstId = itemHeadings.length > 0 ? "cover" : "document";
  const runs = [{ id: firstId, name: firstId, index: 0 }, ...itemHeadings].map((heading, position) => ({
    ...heading,
    paragraphs: paragraphs.slice(heading.index, itemHeadings[position]?.index),
  }));
  return [...Map.groupBy(runs, ({ id }) => id)]
    .map(([id, itemRuns]) => ({
      id,
      name: itemRuns[0]?.name ?? id,
      passages: buildPassages(itemRuns.flatMap((run) => run.paragraphs)),
    }))
    .filter(({ passages }) => passages.length > 0);
}
