// Finds the sentences of an opposing case that are about one company. The dashboard uses it, so it imports no library.
import { normalizeCompanyName } from "../market/company-name.ts";

const MAX_SENTENCES = 3;
const MAX_NAME_WORDS = 6;
/** `Intl.Segmenter` ends a sentence after these if a capital letter or a symbol follows. */
const ABBREVIATION_PATTERN =
  /(?:^|[\s(])(?:vs|approx|est|avg|Inc|Corp|Co|Ltd|Mrs?|Ms|Dr|St|No|e\.g|i\.e|U\.S|U\.K)\. +$/i;
const BLOCK_MARKER_PATTERN = /^\s*(?:[-*+>]|#{1,6}|\d+[.)])\s+/gm;

function splitSentences(text: string): string[] {
  const sentences: string[] = [];
  for (const { segment } of new Intl.Segmenter("en", { granularity: "sentence" }).segment(text))
    sentences.push(ABBREVIATION_PATTERN.test(sentences.at(-1) ?? "") ? sentences.pop() + segment : segment);
  return sentences.map((sentence) => sentence.trim());
}

/** A word in lower case starts no name, so that "price target" does not match Target. */
function hasMention(sentence: string, ticker: string, names: readonly string[]): boolean {
  const words = sentence.split(/[\s,;:()*_`$"“”!?—/|]+/).map((word) => word.replace(/(['’]s)?\.?$/, ""));
  const nameKeys = new Set(names.map(normalizeCompanyName).filter(Boolean));
  return words.some(
    (word, index) =>
      word === ticker ||
      (/^[^\p{Ll}]|^.\p{Lu}/u.test(word) &&
        normalizeCompanyName(word) !== "the" &&
        words
          .slice(index, index + MAX_NAME_WORDS)
          .some((_, lastIndex, phrase) =>
            nameKeys.has(normalizeCompanyName(phrase.slice(0, lastIndex + 1).join(" "))),
          )),
  );
}

/** Returns up to three sentences of the Markdown `text` that mention `ticker` or one of `names`. */
export function extractOpposingSentences(text: string, ticker: string, names: readonly string[]): string {
  // Bold text can span sentences, so its delimiters would be left unpaired.
  return splitSentences(text.replace(BLOCK_MARKER_PATTERN, "").replaceAll("**", ""))
    .filter((sentence) => hasMention(sentence, ticker, names))
    .slice(0, MAX_SENTENCES)
    .join(" ");
}
