// Divides text into passages and pages, and ranks passages against a query.
import { sum } from "simple-statistics";

export const MAX_PASSAGE_CHARS = 1_500;
/** A shorter paragraph is usually a heading or a caption, so it shares a passage with the text after it. */
const MIN_PASSAGE_CHARS = 200;
const PAGE_CHARS = 5_000;
const STOP_WORDS = new Set(
  "a about an and are as at by do does for from how in is it its of on or that the to was what which with".split(" "),
);
/** The usual constants of Okapi BM25. */
const BM25 = { saturation: 1.2, lengthWeight: 0.75 };

/** Splits `text` at the last line break, else sentence end, else space, that keeps a part within the limit. */
function splitLongText(text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  while (text.length - start > MAX_PASSAGE_CHARS) {
    const window = text.slice(start, start + MAX_PASSAGE_CHARS);
    const length =
      ["\n", ". ", " "]
        .map((separator) => window.lastIndexOf(separator) + 1)
        .find((end) => end > MAX_PASSAGE_CHARS / 2) ?? MAX_PASSAGE_CHARS;
    parts.push(window.slice(0, length).trim().toWellFormed());
    start += length;
  }
  return [...parts, text.slice(start).trim().toWellFormed()];
}

export function buildPassages(paragraphs: readonly string[]): string[] {
  const passages: string[] = [];
  for (const paragraph of paragraphs) {
    const prefix = (passages.at(-1)?.length ?? Infinity) < MIN_PASSAGE_CHARS ? `${passages.pop()}\n` : "";
    for (const part of splitLongText(prefix + paragraph)) passages.push(part);
  }
  return passages;
}

/** Groups `passages` in order into pages of at most `PAGE_CHARS`, counting one separator after each. */
export function paginatePassages(passages: readonly string[]): string[][] {
  const pages: string[][] = [];
  let remainingChars = 0;
  for (const passage of passages) {
    if (passage.length >= remainingChars) {
      pages.push([]);
      remainingChars = PAGE_CHARS;
    }
    pages.at(-1)?.push(passage);
    remainingChars -= passage.length + 1;
  }
  return pages;
}

/** Returns the source of a pattern that matches `word` and its inflections. `word` has only letters and digits. */
function buildTermPattern(word: string): string {
  const stem = word.replace(/(?<=[a-z]{4})(ies|ing|ed|es|[esy])$/, "");
  return stem.length <= 3 ? `${stem}s?\\b` : stem;
}

/** Returns the indexes of the `passages` that contain a word of `query`, best match first. */
export function rankPassages(passages: readonly string[], query: string): number[] {
  const words: string[] = query.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const terms = [...new Set(words.filter((word) => !STOP_WORDS.has(word)).map(buildTermPattern))];
  // The whole query counts as one more term, so that an exact phrase outranks its scattered words.
  const phrases = words.length > 1 ? [words.map(buildTermPattern).join("[a-z]*\\W+")] : [];
  const meanLength = sum(passages.map(({ length }) => length)) / passages.length;
  const scores = new Map<number, number>();
  for (const source of [...terms, ...phrases]) {
    const pattern = new RegExp(`\\b${source}`, "gi");
    const counts = passages.map((passage) => passage.match(pattern)?.length ?? 0);
    const rarity = Math.log(1 + passages.length / (counts.filter(Boolean).length + 0.5));
    for (const [index, count] of counts.entries()) {
      if (count === 0) continue;
      const lengthFactor = 1 + BM25.lengthWeight * ((passages[index]?.length ?? 0) / meanLength - 1);
      scores.set(index, (scores.get(index) ?? 0) + (rarity * count) / (count + BM25.saturation * lengthFactor));
    }
  }
  return [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([index]) => index);
}
