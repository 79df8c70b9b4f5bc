// Renders one page of a filing's section, or of the passages that match a query.
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount, toSingleLine, truncateText } from "../../domain/core/text.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import { findSection, ITEM_NAMES } from "../../domain/research/filing-items.ts";
import { paginatePassages, rankPassages } from "../../domain/research/passages.ts";
import type { FilingText } from "./filing-text.ts";

const MAX_SECTION_LIST_CHARS = 800;

type Section = FilingText["sections"][number];

export interface PageRequest {
  section?: string | undefined;
  query?: string | undefined;
  page: number;
}

function formatSectionLabel({ id, name }: Section): string {
  return id === name ? id : `${id} ${name}`;
}

function formatSectionList(sections: readonly Section[]): string {
  return `Sections: ${truncateText(sections.map(formatSectionLabel).join("; "), MAX_SECTION_LIST_CHARS)}.`;
}

function requireSection({ title, sections }: FilingText, request: string): Section {
  const section = findSection(sections, request);
  if (section) return section;
  throw new DomainError(
    "not-found",
    `No section "${toSingleLine(request, 60)}" was found in ${title}. Use query to search its text. ${formatSectionList(sections)}`,
  );
}

/** Returns the MD&A of a report. In any other filing, returns the text after the cover as one section. */
function getDefaultSection({ sections }: FilingText): Section {
  const items = sections.filter(({ id, url }) => id !== "cover" && url === undefined);
  return (
    sections.find(({ name }) => name === ITEM_NAMES.discussion) ??
    (items.length === 1 ? items[0] : undefined) ?? {
      id: "all items",
      name: "all items",
      passages: items.flatMap(({ passages }) => passages),
    }
  );
}

function getPage(pages: readonly string[][], page: number, subject: string): string[] {
  const passages = pages[page - 1];
  if (passages) return passages;
  throw new DomainError("invalid", `There is no page ${page}: ${subject} has ${formatCount(pages.length, "page")}.`);
}

interface RenderedPage {
  heading: string;
  passages: string[];
  /** The section of the first passage. */
  section: Section | undefined;
}

function renderSectionPage(section: Section, page: number): RenderedPage {
  const pages = paginatePassages(section.passages);
  const label = formatSectionLabel(section);
  return { heading: `${label}, page ${page} of ${pages.length}:`, passages: getPage(pages, page, label), section };
}

function renderMatchesPage(sections: readonly Section[], query: string, page: number): RenderedPage {
  const passages = sections.flatMap((section) => section.passages.map((text) => ({ section, text })));
  const matches = rankPassages(
    passages.map(({ text }) => text),
    query,
  ).flatMap((index) => passages[index] ?? []);
  const scope = sections.length === 1 ? ` in ${sections.map(formatSectionLabel).join("")}` : "";
  if (matches.length === 0)
    return { heading: `No passage${scope} matches the query.`, passages: [], section: undefined };
  const pages = paginatePassages(matches.map(({ section, text }) => `[${section.id}] ${text}`));
  return {
    heading: `Passages${scope} that match a word of the query, best first, page ${page} of ${pages.length}:`,
    passages: getPage(pages, page, "the list of matches"),
    section: matches[pages.slice(0, page - 1).flat().length]?.section,
  };
}

/** The first page names the sections, unless `request` selects one. */
export function renderFilingPage(text: FilingText, { section: sectionName, query, page }: PageRequest): ToolOutput {
  const { title, filing, sections } = text;
  const requestedSection = sectionName === undefined ? undefined : requireSection(text, sectionName);
  const { heading, passages, section } =
    query === undefined
      ? renderSectionPage(requestedSection ?? getDefaultSection(text), page)
      : renderMatchesPage(requestedSection ? [requestedSection] : sections, query, page);
  const sectionList = page === 1 && !requestedSection && sections.length > 1 ? [formatSectionList(sections)] : [];
  return {
    text: [`${title}.`, ...sectionList, heading, ...passages].join("\n"),
    ...(filing && section && { filing: { ...filing, url: section.url ?? filing.url } }),
  };
}
