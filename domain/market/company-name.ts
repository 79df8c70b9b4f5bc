// Decides whether a company name refers to a listing.
import type { Quote, SearchHit } from "./market.ts";

/** Words that denote a legal form or a share type, and do not identify a company. */
const STOP_WORDS = new Set(
  `the and inc incorporated corp corporation co company companies ltd limited plc llc lp sa nv ag se spa ab asa oyj
   holding holdings group com adr ads sponsored common stock shares ordinary new`.split(/\s+/),
);

function splitWords(name: string): string[] {
  const words = name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\.com\b|\b(class|cl|series) [a-c]\b|[\p{M}.'’]/gu, "")
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);
  const significantWords = words.filter((word) => !STOP_WORDS.has(word));
  return significantWords.length > 0 ? significantWords : words;
}

/** Returns a key that is equal for names that differ only in suffixes, spacing, case or accents. */
export function normalizeCompanyName(name: string): string {
  return splitWords(name).join("");
}

export function hasName(names: readonly string[], claimedName: string): boolean {
  return names.some((name) => normalizeCompanyName(name) === normalizeCompanyName(claimedName));
}

function containsAllWords(name: string, claimedName: string): boolean {
  const nameWords = new Set(splitWords(name));
  const claimedWords = new Set(splitWords(claimedName));
  return claimedWords.size > 0 && (nameWords.isSubsetOf(claimedWords) || claimedWords.isSubsetOf(nameWords));
}

/**
 * Whether `claimedName` refers to `listing` without being one of its names. `hits` are the search results for
 * `claimedName`.
 */
export function matchesListing(claimedName: string, listing: Quote, hits: readonly SearchHit[]): boolean {
  const isListing = (hit: SearchHit): boolean =>
    hit.ticker === listing.ticker || hit.names.some((name) => hasName(listing.names, name));
  if (hits[0] && isListing(hits[0])) return true;
  // "Disney" is Walt Disney, but "Apple" is not Apple Hospitality: another company has exactly that name.
  if (hits.some((hit) => hasName(hit.names, claimedName))) return false;
  return listing.names.some((name) => containsAllWords(name, claimedName));
}
