// Sanitizes and formats text.
import { distance } from "fastest-levenshtein";

// Control and bidirectional override characters can alter terminal output or disguise the text that a user approves.
const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

export function stripControlCharacters(text: string): string {
  return text.replace(CONTROL_CHARACTERS, "").toWellFormed();
}

export function truncateText(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).toWellFormed()}…`;
}

export function toSingleLine(text: string, maxChars: number): string {
  return truncateText(stripControlCharacters(text).replace(/\s+/g, " ").trim(), maxChars);
}

/** Returns the element of `knownWords` of which `word` is probably a misspelling. */
export function findClosestWord(word: string, knownWords: readonly string[]): string | undefined {
  const [closest] = knownWords.toSorted((a, b) => distance(word, a) - distance(word, b));
  if (closest !== undefined && distance(word, closest) <= Math.max(2, word.length / 4)) return closest;
  return word.length >= 4 ? knownWords.find((candidate) => candidate.includes(word)) : undefined;
}

export function formatSuggestion(word: string, knownWords: readonly string[]): string {
  const suggestion = findClosestWord(word, knownWords);
  return suggestion === undefined ? "" : ` Did you mean ${suggestion}?`;
}

export function formatCount(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function formatPercent(fraction: number): string {
  return `${Number((fraction * 100).toFixed(2))}%`;
}

export function formatSignedPercent(fraction: number): string {
  const rounded = Number((fraction * 100).toFixed(1));
  return `${rounded >= 0 ? "+" : ""}${rounded.toFixed(1)}%`;
}
