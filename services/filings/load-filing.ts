// Parses and stores a filing from an uploaded file or from EDGAR.
import type { Db } from "../../db/database.ts";
import {
  saveGroundTruth,
  loadCachedDocument,
  findFiling,
  deleteCachedDocuments,
  saveFiling,
  listStoredFilings,
  type FilingRow,
} from "../../db/filings/filings.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { hashText, deriveId } from "../../domain/core/hash.ts";
import { isTable } from "../../domain/filings/document.ts";
import { READER_VERSION } from "../../domain/filings/filing.ts";
import type { ParsedFiling, FilingParseResult } from "../../domain/filings/read-filing.ts";
import { extractCompanyFactsTruth } from "../../domain/filings/ground-truth.ts";
import { getFiscalYear } from "../../domain/market/statements.ts";
import type { AnnualReport, Edgar } from "../../providers/sec.ts";

export interface FilingDependencies {
  db: Db;
  /** The external data sources. Undefined with `COUNCIL_MARKET=files`. */
  externalSources?: { edgar: Edgar | undefined };
  /** Runs in a worker thread. */
  readFiling(this: void, documents: string[]): Promise<FilingParseResult>;
}

const deriveFilingId = (key: string): string => deriveId("f", key, String(READER_VERSION));

function requireReadable(source: string, parseResult: FilingParseResult): ParsedFiling {
  if ("refused" in parseResult)
    throw new DomainError(
      "invalid",
      `${source}: ${parseResult.refused}${parseResult.refused.endsWith("?") ? "" : "."}`,
    );
  return parseResult;
}

export async function importFiling(
  { db, readFiling }: FilingDependencies,
  name: string,
  content: string,
): Promise<FilingRow> {
  const id = deriveFilingId(`${name} ${hashText(content)}`);
  const stored = await findFiling(db, id);
  if (stored) return stored;
  const { about, ...parsedFiling } = requireReadable(name, await readFiling([content]));
  return saveFiling(db, { id, about: { ...about, source: name }, ...parsedFiling });
}

/** Fetches the EX-13 exhibits that the filing's index page lists. */
async function fetchExhibits(
  { url, accession }: AnnualReport,
  fetchDocument: (url: string) => Promise<string>,
): Promise<string[]> {
  const { readHtml } = await import("../../domain/filings/html.ts");
  const { blocks } = readHtml(await fetchDocument(new URL(`${accession}-index.html`, url).href));
  const rows = blocks.flatMap((block) => (isTable(block) ? block.rows.map((cells) => cells.join(" ")) : [block.text]));
  const names = rows.flatMap((row) => /([\w.-]+\.(?:html?|txt)) (?:iXBRL )?EX-13\b/.exec(row)?.[1] ?? []);
  return Promise.all(names.map((name) => fetchDocument(new URL(name, url).href)));
}

async function fetchFiling(
  { db, readFiling }: FilingDependencies,
  edgar: Edgar,
  ticker: string,
  report: AnnualReport,
): Promise<FilingRow> {
  const { url, ...reportMetadata } = report;
  const stored = await findFiling(db, deriveFilingId(url));
  if (stored) return stored;
  const fetchedUrls: string[] = [];
  const loadDocument = (documentUrl: string): Promise<string> => {
    fetchedUrls.push(documentUrl);
    return loadCachedDocument(db, documentUrl, edgar.fetchDocument);
  };
  const mainDocument = await loadDocument(url);
  let parseResult = await readFiling([mainDocument]);
  if ("refused" in parseResult && parseResult.inExhibit) {
    const resultWithExhibits = await readFiling([mainDocument, ...(await fetchExhibits(report, loadDocument))]);
    parseResult =
      "refused" in resultWithExhibits
        ? { ...parseResult, refused: "its financial statements are in Exhibit 13, and none could be read there" }
        : resultWithExhibits;
  }
  if ("refused" in parseResult) {
    // Evict the documents from the cache, because the response may have been a maintenance page.
    await deleteCachedDocuments(db, fetchedUrls);
    if (!parseResult.inExhibit && !/10\W{0,8}K|annual\s+report/i.test(mainDocument))
      throw new DomainError(
        "unavailable",
        `EDGAR returned another page instead of the filing at ${url}. Try again later.`,
      );
  }
  const { evidence, truth } = requireReadable(`${ticker}'s 10-K of ${report.filedOn}`, parseResult);
  return saveFiling(db, {
    id: deriveFilingId(url),
    about: { ...reportMetadata, ticker, source: url },
    evidence,
    truth,
  });
}

export interface FilingLocation {
  year: number;
  loadFiling(this: void): Promise<FilingRow>;
}

/** Returns up to `requested.count` 10-Ks of `ticker`, newest first. Uses stored filings if EDGAR is not configured. */
export async function locateFilings(
  dependencies: FilingDependencies,
  ticker: string,
  requested: { count: number; year?: number },
): Promise<[FilingLocation, ...FilingLocation[]]> {
  const edgar = dependencies.externalSources?.edgar;
  const locations = edgar
    ? (await edgar.fetchAnnualReports(ticker, requested)).map((report) => ({
        year: getFiscalYear(report.periodEnd),
        loadFiling: () => fetchFiling(dependencies, edgar, ticker, report),
      }))
    : (await listStoredFilings(dependencies.db, ticker)).map((filing) => ({
        year: getFiscalYear(filing.about.periodEnd ?? ""),
        loadFiling: () => Promise.resolve(filing),
      }));
  const [first, ...others] = locations
    .filter(({ year }) => year === (requested.year ?? year))
    .slice(0, requested.count);
  if (first) return [first, ...others];
  const description = `10-K of ${ticker}${requested.year === undefined ? "" : ` for a fiscal year that ends in ${requested.year}`}`;
  if (edgar) throw new DomainError("not-found", `EDGAR has no ${description}. Funds and foreign companies file none.`);
  const remedy = dependencies.externalSources
    ? 'Set SEC_USER_AGENT to "Name contact@example.com", as on the System page'
    : "EDGAR is off while the server uses imported prices. Switch to live prices, as on the System page";
  throw new DomainError("unavailable", `No ${description} is stored. ${remedy}, or give a file.`);
}

/**
 * Adds ground truth from EDGAR's company facts to a filing without inline XBRL, such as a text file or one before 2019.
 */
export async function attachGroundTruth(
  { db, externalSources }: FilingDependencies,
  filing: FilingRow,
): Promise<FilingRow> {
  const { cik, accession } = filing.about;
  if (filing.truth || cik === null || accession === null) return filing;
  const facts = await externalSources?.edgar?.fetchCompanyFacts(cik);
  const truth = facts === undefined ? null : extractCompanyFactsTruth(facts, accession);
  if (truth) await saveGroundTruth(db, filing.id, truth);
  return { ...filing, truth };
}
