// The EDGAR requests of the research tools. The markup parsers load on first use, which keeps start-up fast.
import { DomainError } from "../../domain/core/errors.ts";
import { buildIndexUrl, type FilingEntry } from "../../domain/research/filing-entry.ts";
import type { OwnershipReport } from "../../domain/research/insider-trades.ts";
import type { Exhibit } from "./filing-index.ts";
import { buildSearchPath, parseSearchResponse, type TextSearch, type TextSearchResult } from "./full-text-search.ts";
import type { FeedEntry } from "./latest-filings.ts";
import { parseListing, parseListingPage, type FilingListing, type ListingPage } from "./submissions.ts";

export const FEED_PAGE_SIZE = 100;

export interface EdgarTransport {
  /** Resolves to undefined if data.sec.gov has no such file. */
  fetchJson(this: void, host: string, path: string): Promise<unknown>;
  fetchCikFile(this: void, pathPrefix: string, cik: number): Promise<unknown>;
  /** `url` is on www.sec.gov. */
  fetchText(this: void, url: string): Promise<string>;
  /** Returns the ticker's CIK and that of its predecessor, or nothing for a ticker that EDGAR does not list. */
  listCiks(this: void, ticker: string): Promise<number[]>;
}

export interface EdgarResearch {
  /** Both lists are empty for a ticker that does not file with the SEC. */
  fetchListing(this: void, ticker: string): Promise<FilingListing>;
  fetchListingPage(this: void, page: ListingPage): Promise<FilingEntry[]>;
  fetchExhibits(this: void, filing: FilingEntry): Promise<Exhibit[]>;
  fetchForm4(this: void, url: string): Promise<OwnershipReport>;
  /** Returns one page of the latest ownership filings of all companies. `pageIndex` starts at 0. */
  fetchLatestOwnershipFilings(this: void, pageIndex: number): Promise<FeedEntry[]>;
  searchFullText(this: void, search: TextSearch): Promise<TextSearchResult>;
}

export function createEdgarResearch({ fetchJson, fetchCikFile, fetchText, listCiks }: EdgarTransport): EdgarResearch {
  return {
    async fetchListing(ticker) {
      const listings = await Promise.all(
        (await listCiks(ticker)).map(async (cik) => {
          const response = await fetchCikFile("/submissions", cik);
          return response === undefined ? { filings: [], olderPages: [] } : parseListing(response, cik);
        }),
      );
      return {
        filings: listings.flatMap(({ filings }) => filings),
        olderPages: listings.flatMap(({ olderPages }) => olderPages),
      };
    },
    async fetchListingPage({ cik, name }) {
      const response = await fetchJson("data.sec.gov", `/submissions/${name}`);
      if (response === undefined) throw new Error("an older page of the company's filings is missing");
      return parseListingPage(response, cik);
    },
    async fetchExhibits(filing) {
      const { parseExhibits } = await import("./filing-index.ts");
      return parseExhibits(await fetchText(buildIndexUrl(filing)));
    },
    async fetchForm4(url) {
      const { parseForm4 } = await import("./form-4.ts");
      return parseForm4(await fetchText(url));
    },
    async fetchLatestOwnershipFilings(pageIndex) {
      const { parseLatestFilings } = await import("./latest-filings.ts");
      // `type` matches by prefix, so `owner=only` is what excludes forms such as 424B2.
      const query = `action=getcurrent&type=4&owner=only&count=${FEED_PAGE_SIZE}&start=${pageIndex * FEED_PAGE_SIZE}&output=atom`;
      return parseLatestFilings(await fetchText(`https://www.sec.gov/cgi-bin/browse-edgar?${query}`));
    },
    async searchFullText(search) {
      const ciks = search.ticker === undefined ? [] : await listCiks(search.ticker);
      if (search.ticker !== undefined && ciks.length === 0)
        throw new DomainError("not-found", `it lists no company with the ticker ${search.ticker}`);
      return parseSearchResponse(await fetchJson("efts.sec.gov", buildSearchPath(search, ciks)));
    },
  };
}
