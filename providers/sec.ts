// The client for the SEC's EDGAR.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { DAY_MS, MINUTE_MS } from "../domain/core/dates.ts";
import { DomainError } from "../domain/core/errors.ts";
import { MAX_FILING_BYTES } from "../domain/filings/filing.ts";
import { describeEventItems, isReportForm, type Filing } from "../domain/market/research.ts";
import { getFiscalYear } from "../domain/market/statements.ts";
import { createEdgarResearch, type EdgarResearch } from "./edgar/research.ts";

const TIMEOUT_MS = { data: 20_000, document: 120_000 };
/** EDGAR allows ten requests per second. */
export const EDGAR_RATE = { requests: 8, perMs: 1_000 };
/** The approximate duration of an EDGAR block. Each request during a block extends it. */
const BLOCK_DURATION_MS = 10 * MINUTE_MS;
const MAX_RECENT_FILINGS = 20;

const columnSchema = z.array(z.string());
const submissionsSchema = z.object({
  filings: z.object({
    recent: z.object({ form: columnSchema, filingDate: columnSchema, reportDate: columnSchema, items: columnSchema }),
  }),
});
const tickersSchema = z.record(z.string(), z.object({ cik_str: z.number(), ticker: z.string() }));

const listingSchema = z.object({
  form: columnSchema,
  filingDate: columnSchema,
  reportDate: columnSchema,
  accessionNumber: columnSchema,
  primaryDocument: columnSchema,
});
const archiveSchema = z.object({
  name: z.string(),
  filings: z.object({
    recent: listingSchema,
    files: z
      .array(z.object({ name: z.string().regex(/^[\w.-]+$/), filingFrom: z.string(), filingTo: z.string() }))
      .default([]),
  }),
});

/** After a holding company takes over a ticker, its earlier filings stay under the predecessor's CIK. */
const PREDECESSOR_CIKS = new Map([[2_115_436, 34_088]]);

export interface AnnualReport {
  company: string;
  cik: number;
  accession: string;
  filedOn: string;
  periodEnd: string;
  /** The URL of the primary document on EDGAR. */
  url: string;
}

/** Lists the 10-Ks in `listing`. Amendments (10-K/A) are excluded, since they rarely contain the statements. */
function extractReports(listing: z.infer<typeof listingSchema>, company: string, cik: number): AnnualReport[] {
  return listing.form.flatMap((form, index) => {
    if (form !== "10-K" && form !== "10-K405") return [];
    const accession = listing.accessionNumber[index] ?? "";
    const filedOn = listing.filingDate[index] ?? "";
    // Before 2001 a filing was one file.
    const file = listing.primaryDocument[index] || `${accession}.txt`;
    const url = `https://www.sec.gov/Archives/edgar/data/${cik}/${encodeURIComponent(accession.replaceAll("-", ""))}/${encodeURIComponent(file)}`;
    return [{ company, cik, accession, filedOn, periodEnd: listing.reportDate[index] || filedOn, url }];
  });
}

/** The lists are empty for a ticker that does not file with the SEC. */
export interface Edgar extends EdgarResearch {
  /** 8-K, 10-Q and 10-K, newest first. */
  fetchRecentFilings(this: void, ticker: string): Promise<Filing[]>;
  /** The unparsed companyfacts of the ticker's filer, after those of its predecessor. */
  fetchTickerFacts(this: void, ticker: string): Promise<unknown[]>;
  /** The latest `count` 10-Ks, newest first, or the one for a fiscal year. */
  fetchAnnualReports(this: void, ticker: string, requested: { count: number; year?: number }): Promise<AnnualReport[]>;
  fetchDocument(this: void, url: string): Promise<string>;
  fetchCompanyFacts(this: void, cik: number): Promise<unknown>;
}

/** `baseUrl` replaces all of EDGAR's hosts. `waitForRateLimit` enforces the rate limit across all workers. */
export function connectEdgar(
  userAgent: string,
  baseUrl: string | undefined,
  waitForRateLimit: () => Promise<void>,
): Edgar {
  let blockedUntil = 0;
  let cikCache: { ciks: Promise<Map<string, number>>; expiresAt: number } | undefined;

  async function sendRequest(host: string, path: string, timeoutMs: number): Promise<Response | undefined> {
    const blockedError = new DomainError(
      "unavailable",
      "EDGAR is refusing requests. Check SEC_USER_AGENT, or wait ten minutes",
    );
    await waitForRateLimit();
    if (Date.now() < blockedUntil) throw blockedError;
    const options = { headers: { "user-agent": userAgent }, signal: AbortSignal.timeout(timeoutMs) };
    const response = await fetch(`${baseUrl ?? `https://${host}`}${path}`, options);
    if (response.ok) return response;
    if (response.status === 404 && host === "data.sec.gov") return undefined;
    if (response.status === 404 && path.startsWith("/Archives/"))
      throw new DomainError("not-found", `EDGAR has no document at https://${host}${path}.`);
    if (response.status !== 403 && response.status !== 429) throw new Error(`EDGAR answered HTTP ${response.status}`);
    blockedUntil = Date.now() + BLOCK_DURATION_MS;
    throw blockedError;
  }

  const fetchJson = async (host: string, path: string): Promise<unknown> =>
    (await sendRequest(host, path, TIMEOUT_MS.data))?.json();
  const fetchCikFile = (pathPrefix: string, cik: number): Promise<unknown> =>
    fetchJson("data.sec.gov", `${pathPrefix}/CIK${String(cik).padStart(10, "0")}.json`);

  async function findCik(ticker: string): Promise<number | undefined> {
    if (!cikCache || Date.now() > cikCache.expiresAt) {
      const listing = fetchJson("www.sec.gov", "/files/company_tickers.json").then((response) =>
        Object.values(tickersSchema.parse(response)),
      );
      cikCache = {
        ciks: listing.then((companies) => new Map(companies.map((company) => [company.ticker, company.cik_str]))),
        expiresAt: Date.now() + DAY_MS,
      };
      listing.catch(() => (cikCache = undefined));
    }
    return (await cikCache.ciks).get(ticker);
  }

  async function fetchCompanyFile(ticker: string, pathPrefix: string): Promise<unknown> {
    const cik = await findCik(ticker);
    return cik === undefined ? undefined : fetchCikFile(pathPrefix, cik);
  }

  async function listAnnualReports(
    ticker: string,
    cik: number,
    { count, year }: { count: number; year?: number },
  ): Promise<AnnualReport[]> {
    const response = await fetchCikFile("/submissions", cik);
    const { name, filings } = response === undefined ? { name: "", filings: undefined } : archiveSchema.parse(response);
    const isRequested = ({ periodEnd }: AnnualReport): boolean =>
      year === undefined || getFiscalYear(periodEnd) === year;
    const reports = filings ? extractReports(filings.recent, name, cik).filter(isRequested) : [];
    // A bank files thousands of notes a month, so its older 10-Ks can be many pages back.
    for (const page of filings?.files.toSorted((a, b) => b.filingTo.localeCompare(a.filingTo)) ?? []) {
      if (reports.length >= count) break;
      if (year !== undefined && (page.filingTo < `${year}` || page.filingFrom >= `${year + 2}`)) continue;
      const olderListing = await fetchJson("data.sec.gov", `/submissions/${page.name}`);
      if (olderListing === undefined) throw new Error(`EDGAR lacks ${page.name}, a page of ${ticker}'s filings`);
      reports.push(...extractReports(listingSchema.parse(olderListing), name, cik).filter(isRequested));
    }
    const predecessor = PREDECESSOR_CIKS.get(cik);
    if (reports.length < count && predecessor !== undefined)
      reports.push(...(await listAnnualReports(ticker, predecessor, { count: count - reports.length, year })));
    return reports.sort((a, b) => b.periodEnd.localeCompare(a.periodEnd)).slice(0, count);
  }

  async function fetchDocument(url: string): Promise<string> {
    const { pathname, search } = new URL(url);
    const response = await sendRequest("www.sec.gov", pathname + search, TIMEOUT_MS.document);
    const chunks: Uint8Array[] = [];
    let byteCount = 0;
    for await (const chunk of (response?.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((byteCount += chunk.length) > MAX_FILING_BYTES)
        throw new DomainError("too-large", `${url} is over the limit of ${MAX_FILING_BYTES / 1e6} MB.`);
      chunks.push(chunk);
    }
    return legacyHookDecode(Buffer.concat(chunks));
  }

  async function listCiks(ticker: string): Promise<number[]> {
    const cik = await findCik(ticker);
    return cik === undefined ? [] : [PREDECESSOR_CIKS.get(cik) ?? [], cik].flat();
  }

  return {
    ...createEdgarResearch({ fetchJson, fetchCikFile, fetchText: fetchDocument, listCiks }),
    async fetchRecentFilings(ticker) {
      const response = await fetchCompanyFile(ticker, "/submissions");
      if (response === undefined) return [];
      const { form: forms, filingDate, reportDate, items } = submissionsSchema.parse(response).filings.recent;
      const filings = forms.flatMap((form, index): Filing[] => {
        if (!isReportForm(form)) return [];
        const about = form.startsWith("8-K")
          ? describeEventItems(items[index] ?? "")
          : `for the period to ${reportDate[index]}`;
        return [{ date: filingDate[index] ?? "", form, about }];
      });
      return filings.slice(0, MAX_RECENT_FILINGS);
    },
    async fetchAnnualReports(ticker, requested) {
      const cik = await findCik(ticker);
      return cik === undefined ? [] : listAnnualReports(ticker, cik, requested);
    },
    fetchDocument,

    fetchCompanyFacts: (cik) => fetchCikFile("/api/xbrl/companyfacts", cik),

    async fetchTickerFacts(ticker) {
      const cik = await findCik(ticker);
      const ciks = cik === undefined ? [] : [PREDECESSOR_CIKS.get(cik) ?? [], cik].flat();
      const responses = await Promise.all(ciks.map((filerCik) => fetchCikFile("/api/xbrl/companyfacts", filerCik)));
      return responses.filter((response) => response !== undefined);
    },
  };
}
