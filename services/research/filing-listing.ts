// Finds the filings of a company that were known on a research date.
import { addDays, DAY_MS, MINUTE_MS, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import type { FilingEntry } from "../../domain/research/filing-entry.ts";
import type { Edgar } from "../../providers/sec.ts";
import type { ResearchContext } from "./context.ts";
import { loadCachedValue } from "./source-cache.ts";

/** The search is bounded by dates and not by pages, because later filings move the boundaries of EDGAR's pages. */
const LOOKBACK_DAYS = 1_096;
const LIFETIME_MS = { currentListing: 15 * MINUTE_MS, pastListing: DAY_MS, page: 7 * DAY_MS };

export interface FilingQuery {
  isMatch: (filing: FilingEntry) => boolean;
  count: number;
  /** The earliest filing date. Default: three years before the context's date. */
  since?: IsoDate;
}

export function requireEdgar({ edgar }: ResearchContext): Edgar {
  if (!edgar) throw new DomainError("unavailable", "EDGAR is off. It needs SEC_USER_AGENT and the live market.");
  return edgar;
}

/** A filing is known from the day after its filing date, because its time of day is unreliable. */
export function getLastFilingDate({ date, isLive }: ResearchContext): IsoDate {
  return isLive ? date : addDays(date, -1);
}

/** The message is the same for an unlisted ticker, so that it does not reveal whether a company lists later. */
export function createNoFilingError(context: ResearchContext, ticker: string, description: string): DomainError {
  return new DomainError(
    "not-found",
    `EDGAR lists no ${description} under ${ticker} in the three years to ${getLastFilingDate(context)}. Funds, foreign listings and delisted tickers may have none.`,
  );
}

/** Returns the latest `count` matching filings, latest first. Older pages are fetched only as far as needed. */
export async function findFilings(
  context: ResearchContext,
  ticker: string,
  { isMatch, count, since = addDays(context.date, -LOOKBACK_DAYS) }: FilingQuery,
): Promise<FilingEntry[]> {
  const edgar = requireEdgar(context);
  const lastDate = getLastFilingDate(context);
  // A copy up to a day old is complete only for a date that had ended when the copy was stored.
  const isSettled = lastDate < addDays(toNewYorkDate(context.now()), -2);
  const lifetimeMs = isSettled ? LIFETIME_MS.pastListing : LIFETIME_MS.currentListing;
  const listing = await loadCachedValue(context, { kind: "edgar-listing", source: "EDGAR", lifetimeMs }, ticker, () =>
    edgar.fetchListing(ticker),
  );
  let matches: FilingEntry[] = [];
  function addMatches(filings: FilingEntry[]): void {
    const known = filings.filter((filing) => filing.filedOn >= since && filing.filedOn <= lastDate && isMatch(filing));
    matches = [...new Map([...known, ...matches].map((filing) => [filing.accession, filing])).values()]
      .sort((a, b) => (a.filedOn + a.accession < b.filedOn + b.accession ? 1 : -1))
      .slice(0, count);
  }
  addMatches(listing.filings);
  for (const page of listing.olderPages.toSorted((a, b) => b.filingTo.localeCompare(a.filingTo))) {
    if (page.filingTo < (matches[count - 1]?.filedOn ?? since)) break;
    if (page.filingFrom > lastDate) continue;
    // EDGAR reuses a page's name as its contents shift, so the key includes its range.
    const key = `${page.name}/${page.filingFrom}/${page.filingTo}`;
    const policy = { kind: "edgar-listing-page", source: "EDGAR", lifetimeMs: LIFETIME_MS.page };
    addMatches(await loadCachedValue(context, policy, key, () => edgar.fetchListingPage(page)));
  }
  return matches;
}
