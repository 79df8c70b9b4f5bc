// Routes for `FakeMarket.override`: EDGAR's listings, archives, feed and search, and Yahoo's estimates and lists.
import type { Answer } from "./loopback.ts";

export interface FakeFiling {
  ticker: string;
  form: string;
  filedOn: string;
  /** Makes the accession number unique. */
  serial: number;
  items?: string;
  fileName?: string;
  body?: string;
  /** By type, such as EX-99.1. */
  exhibits?: Record<string, string>;
}

const CIKS = { ACME: 1, BOLT: 2, CORE: 3 };
const formatCik = (cik) => String(cik).padStart(10, "0");
const isForm4 = ({ form }) => /^4(\/A)?$/.test(form);

export const getAccession = ({ serial }) => `0000000009-25-${String(serial).padStart(6, "0")}`;

export function buildHtml(...paragraphs: (string | string[])[]): string {
  const blocks = paragraphs.flat().map((text) => (text.startsWith("<") ? text : `<p>${text}</p>`));
  return `<html><body>${blocks.join("")}</body></html>`;
}

/** A line is `{ code, shares, price, date, after, note }`. Without `price`, the footnote `note` stands in for it. */
export function buildForm4({ ticker = "ACME", owners = [["Doe Jane", 11]], lines, extra = "", form = "4" }): string {
  const buildOwner = ([name, cik]) =>
    `<reportingOwner><reportingOwnerId><rptOwnerCik>${formatCik(cik)}</rptOwnerCik><rptOwnerName>${name}</rptOwnerName></reportingOwnerId>
    <reportingOwnerRelationship><isDirector>0</isDirector><isOfficer>1</isOfficer><officerTitle>CEO</officerTitle></reportingOwnerRelationship></reportingOwner>`;
  const buildLine = ({ code = "P", shares, price, date = "2025-03-03", after = 10_000, note }, index) =>
    `<nonDerivativeTransaction><securityTitle><value>Common Stock</value></securityTitle>
    <transactionDate><value>${date}</value></transactionDate><transactionCoding><transactionCode>${code}</transactionCode></transactionCoding>
    <transactionAmounts><transactionShares><value>${shares}</value></transactionShares>
    <transactionPricePerShare>${price === undefined ? "" : `<value>${price}</value>`}${note ? `<footnoteId id="F${index}"/>` : ""}</transactionPricePerShare>
    <transactionAcquiredDisposedCode><value>${code === "S" ? "D" : "A"}</value></transactionAcquiredDisposedCode></transactionAmounts>
    <postTransactionAmounts><sharesOwnedFollowingTransaction><value>${after}</value></sharesOwnedFollowingTransaction></postTransactionAmounts>
    <ownershipNature><directOrIndirectOwnership><value>D</value></directOrIndirectOwnership></ownershipNature></nonDerivativeTransaction>`;
  const footnotes = lines.map(({ note }, index) => (note ? `<footnote id="F${index}">${note}</footnote>` : ""));
  return `<?xml version="1.0"?><ownershipDocument><documentType>${form}</documentType>${extra}
    <issuer><issuerCik>${formatCik(CIKS[ticker] ?? 99)}</issuerCik><issuerName>${ticker} Inc.</issuerName><issuerTradingSymbol>${ticker}</issuerTradingSymbol></issuer>
    ${owners.map(buildOwner).join("")}<nonDerivativeTable>${lines.map(buildLine).join("")}</nonDerivativeTable>
    <footnotes>${footnotes.join("")}</footnotes></ownershipDocument>`;
}

function buildColumns(filings: FakeFiling[]): object {
  return {
    accessionNumber: filings.map(getAccession),
    form: filings.map(({ form }) => form),
    filingDate: filings.map(({ filedOn }) => filedOn),
    reportDate: filings.map(() => ""),
    items: filings.map(({ items = "" }) => items),
    primaryDocument: filings.map(
      (filing) => filing.fileName ?? (isForm4(filing) ? "xslF345X05/form4.xml" : "main.htm"),
    ),
  };
}

/** Like EDGAR's, the pages are counted from the latest filing, so each new filing shifts all of them. */
function serveListing(filings: FakeFiling[], cik: number, pageNumber: number, pageSize: number): Answer {
  const pages = Iterator.from(Map.groupBy(filings, (_, index) => Math.floor(index / pageSize)).values()).toArray();
  if (pageNumber > 0) return { body: buildColumns(pages[pageNumber]) };
  const files = pages.slice(1).map((page, index) => ({
    name: `CIK${formatCik(cik)}-submissions-${String(index + 1).padStart(3, "0")}.json`,
    filingFrom: page.at(-1).filedOn,
    filingTo: page[0].filedOn,
  }));
  return { body: { filings: { recent: buildColumns(pages[0] ?? []), files } } };
}

function serveDocument(filing: FakeFiling | undefined, fileName: string): Answer {
  if (filing?.body === undefined) return { status: 404, body: "Not found" };
  const exhibits = Object.entries(filing.exhibits ?? {});
  if (fileName === `${getAccession(filing)}-index.html`) {
    const documents = [[filing.form, "main.htm"], ...exhibits.map(([type], index) => [type, `ex${index}.htm`])];
    const rows = documents.map(
      ([type, name]) => `<tr><td>1</td><td></td><td><a>${name}</a> &nbsp;iXBRL</td><td>${type}</td><td>100</td></tr>`,
    );
    return { body: buildHtml(`<table><tr><th>Seq</th></tr>${rows.join("")}</table>`) };
  }
  if (fileName === `${getAccession(filing)}.txt`)
    return { body: `<SEC-DOCUMENT><DOCUMENT><TYPE>${filing.form}\n<TEXT><XML>${filing.body}</XML></TEXT></DOCUMENT>` };
  const exhibit = exhibits[/^ex(\d)\.htm$/.exec(fileName)?.[1]];
  if (exhibit) return { body: exhibit[1] };
  return fileName === (isForm4(filing) ? "form4.xml" : "main.htm") ? { body: filing.body } : { status: 404, body: "" };
}

function serveFeed(filings: FakeFiling[], query: URLSearchParams): Answer {
  const entries = filings
    .filter(({ form }) => form.startsWith("4"))
    .flatMap((filing) =>
      [`Owner (${formatCik(77)}) (Reporting)`, `Issuer (${formatCik(CIKS[filing.ticker])}) (Issuer)`].map(
        (title) => `<entry><title>${filing.form} - ${title}</title><updated>${filing.filedOn}T10:30:00-04:00</updated>
        <category term="${filing.form}"/><id>urn:tag:sec.gov,2008:accession-number=${getAccession(filing)}</id></entry>`,
      ),
    );
  const start = Number(query.get("start"));
  return { body: `<feed>${entries.slice(start, start + Number(query.get("count"))).join("")}</feed>` };
}

/** Returns one hit for each matching document. */
function serveSearch(filings: FakeFiling[], query: URLSearchParams): Answer {
  const hits = filings
    .filter(({ filedOn }) => filedOn >= query.get("startdt") && filedOn <= query.get("enddt"))
    .filter(({ form }) => form === (query.get("forms") ?? form))
    .filter(({ ticker }) => query.get("ciks")?.includes(formatCik(CIKS[ticker])) ?? true)
    .flatMap((filing) =>
      [filing.body, ...Object.values(filing.exhibits ?? {})]
        .filter((text) => text?.includes(query.get("q").replaceAll('"', "")))
        .map(() => ({
          _source: {
            adsh: getAccession(filing),
            form: filing.form,
            file_date: filing.filedOn,
            items: filing.items?.split(","),
            display_names: [
              `Example (Holdings), Inc.  (${filing.ticker}, X-WT)  (CIK ${formatCik(CIKS[filing.ticker])})`,
            ],
          },
        })),
    );
  return { body: { timed_out: false, hits: { total: { value: hits.length }, hits } } };
}

/** Serves `filings` for the tickers ACME, BOLT and CORE. Returns undefined for any other route. */
export function serveEdgar(url: URL, filings: FakeFiling[], pageSize = 1_000): Answer | undefined {
  const { pathname, searchParams } = url;
  const latestFirst = filings.toSorted((a, b) => b.filedOn.localeCompare(a.filedOn));
  if (pathname === "/files/company_tickers.json")
    return { body: Object.fromEntries(Object.entries(CIKS).map(([ticker, cik]) => [cik, { ticker, cik_str: cik }])) };
  if (pathname === "/cgi-bin/browse-edgar") return serveFeed(latestFirst, searchParams);
  if (pathname === "/LATEST/search-index") return serveSearch(latestFirst, searchParams);
  const [, cik, pageNumber = 0] = /^\/submissions\/CIK(\d{10})(?:-submissions-(\d+))?\.json$/.exec(pathname) ?? [];
  if (cik) {
    const companyFilings = latestFirst.filter(({ ticker }) => CIKS[ticker] === Number(cik));
    return serveListing(companyFilings, Number(cik), Number(pageNumber), pageSize);
  }
  const [, directory, fileName] = /^\/Archives\/edgar\/data\/\d+\/(\d{18})\/(.+)$/.exec(pathname) ?? [];
  if (!directory) return undefined;
  return serveDocument(
    filings.find((filing) => getAccession(filing).replaceAll("-", "") === directory),
    fileName,
  );
}

/** Serves `summary` as the quoteSummary of every ticker, and `quotes` as every predefined list. */
export function serveYahoo({ pathname }: URL, { summary, quotes }: { summary?: object; quotes?: object[] }) {
  if (summary && pathname.startsWith("/v10/finance/quoteSummary/"))
    return { body: { quoteSummary: { result: [summary], error: null } } };
  if (quotes && pathname === "/v1/finance/screener/predefined/saved")
    return { body: { finance: { result: [{ quotes }], error: null } } };
  return undefined;
}
