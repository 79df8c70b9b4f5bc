// Selects the most informative paragraphs from the business, risk factor and discussion sections.
import { isTable, type Block, type Prose } from "./document.ts";

const MAX_HEADING_CHARS = 160;
const ITEM = /^(?:part [iv]+\W{0,3})?item\s?(\d{1,2}[a-c]?)\b/i;

const RUN_IN_ITEM = /^item\s?\d{1,2}[a-c]?\.\s?[^.]{4,120}(?=\.)/i;

interface Section {
  item: string;
  title: RegExp;
}

const SECTIONS = {
  business: { item: "1", title: /^(our )?business( overview| summary)?$/i },
  risks: { item: "1a", title: /^risk factors$/i },
  discussion: { item: "7", title: /^management.?s discussion and analysis[^.]*$/i },
} satisfies Record<string, Section>;

/**
 * Returns the longest run of prose under the section's heading, since the heading also appears in the table of contents
 * and in cross-references. Some 10-Ks have no Item headings, or their Items only refer to an appended annual report.
 */
function findSectionProse(blocks: readonly Block[], { item, title }: Section, statementsIndex: number): Prose[] {
  const runs: Prose[][] = [];
  let run: Prose[] | undefined;
  for (const [index, block] of blocks.entries()) {
    if (index === statementsIndex) run = undefined;
    if (isTable(block)) continue;
    const heading =
      block.text.length <= MAX_HEADING_CHARS
        ? block.text.replace(/\.$/, "")
        : (RUN_IN_ITEM.exec(block.text)?.[0] ?? "");
    // Running heads such as "Item 1A" or "Item 1, 1A" appear on every page, and do not end a section.
    const itemNumber = ITEM.exec(heading)?.[1]?.toLowerCase();
    const isItem =
      itemNumber !== undefined &&
      /[a-z]{4}/i.test(heading.replace(ITEM, "")) &&
      !/\b(of|in) (this|our)\b/.test(heading);
    if (isItem ? itemNumber === item : title.test(heading)) run ??= runs[runs.push([]) - 1];
    else if (isItem) run = undefined;
    else run?.push(block);
  }
  const countCharacters = (paragraphs: Prose[]): number =>
    paragraphs.reduce((total, { text }) => total + text.length, 0);
  return runs.sort((a, b) => countCharacters(b) - countCharacters(a))[0] ?? [];
}

const countMatches = (text: string, ...patterns: RegExp[]): number =>
  patterns.filter((pattern) => pattern.test(text)).length;

/**
 * Returns the highest-scoring paragraphs that fit in `maxChars`, in document order. Ties go to the earlier paragraph.
 */
function selectBestParagraphs(
  paragraphs: readonly Prose[],
  maxChars: number,
  scoreText: (text: string) => number,
): string[] {
  const scored = [...new Set(paragraphs.map(({ text }) => text))].map((text, index) => ({
    text,
    index,
    score: scoreText(text),
  }));
  let remainingChars = maxChars;
  return scored
    .filter((paragraph) => paragraph.score > 0)
    .sort((a, b) => b.score - a.score)
    .filter(({ text }) => text.length <= remainingChars && (remainingChars -= text.length) >= 0)
    .sort((a, b) => a.index - b.index)
    .map(({ text }) => text);
}

const isSentence = (text: string): boolean => text.length >= 50 && text.length <= 1_600 && /^[^a-z(].*[.;]$/.test(text);

export function extractBusiness(blocks: readonly Block[], statementsIndex: number): string[] {
  const paragraphs = findSectionProse(blocks, SECTIONS.business, statementsIndex).filter(
    ({ text }) => isSentence(text) && !/forward-looking/i.test(text),
  );
  const competitorParagraphs = selectBestParagraphs(paragraphs, 1_400, (text) =>
    countMatches(text, /\bcompetitors\b/i, /\bcompetes? with\b/i, /highly competitive/i),
  );
  return [...new Set([...selectBestParagraphs(paragraphs.slice(0, 4), 1_600, () => 1), ...competitorParagraphs])];
}

export function extractDiscussion(blocks: readonly Block[], statementsIndex: number): string[] {
  return selectBestParagraphs(findSectionProse(blocks, SECTIONS.discussion, statementsIndex), 12_000, (text) => {
    if (!isSentence(text) || /forward-looking|accounting (standard|polic)|non-GAAP/i.test(text)) return 0;
    const subjectPattern = /\b(revenues?|sales|margins?|operating income|net (income|earnings)|cash flows?|demand)\b/i;
    const detailPatterns = [
      /\b(increased?|decreased?|grew|declined?|up|down)\b/,
      /\b(due to|driven by|reflect\w+)\b/,
      /\d%|\$\d/,
    ];
    return subjectPattern.test(text)
      ? countMatches(text, ...detailPatterns, /\b(expects?|outlook|anticipates?)\b/i)
      : 0;
  });
}

/**
 * Extracts the risk factor titles, each a one-sentence summary. Plain text has no emphasis, so its titles are detected
 * by wording.
 */
export function extractRisks(blocks: readonly Block[], statementsIndex: number): string[] {
  const sentences = findSectionProse(blocks, SECTIONS.risks, statementsIndex).filter(
    ({ text }) => text.length >= 25 && !/^[a-z]|\b(following|below|carefully)\b/.test(text),
  );
  const titles = sentences.filter(
    ({ emphasized, text }) =>
      emphasized && text.length <= 600 && text.split(" ").length >= 6 && !/^risks? relat/i.test(text),
  );
  if (titles.length >= 5) return selectBestParagraphs(titles, 8_000, () => 1);
  return selectBestParagraphs(sentences, 8_000, (text) =>
    isSentence(text) && /\b(could|may|can|subject to|depends?|faces?|exposed)\b/.test(text)
      ? 1 + countMatches(text, /^[^.]{50,300}\.$/, /^[^.]*\b(adverse\w*|harm|risks?)\b/)
      : 0,
  );
}
