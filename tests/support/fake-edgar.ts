// EDGAR's listings and archives, over invented companies. It pages, wants a user agent, and counts requests.
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { serveOnLoopback, type Answer } from "./loopback.ts";

const YEARS = [2025, 2024, 2023];

export async function startFakeEdgar(tickers: string[]) {
  const buildAccession = (cik: number, year: number): string =>
    `${String(cik).padStart(10, "0")}-${(year + 1) % 100}-000001`;
  const buildListing = (cik: number, years: number[], form = "10-K") => ({
    form: years.flatMap(() => ["10-K/A", form]),
    items: years.flatMap(() => ["", ""]),
    filingDate: years.flatMap((year) => [`${year + 1}-04-30`, `${year + 1}-02-20`]),
    reportDate: years.flatMap((year) => [`${year}-12-31`, `${year}-12-31`]),
    accessionNumber: years.flatMap((year) => ["0000000000-00-000000", buildAccession(cik, year)]),
    primaryDocument: years.flatMap((year) => ["amended.htm", `report-${year}.htm`]),
  });

  function buildResponse(path: string): Answer {
    if (path === "/files/company_tickers.json")
      return { body: Object.fromEntries(tickers.map((ticker, index) => [index, { cik_str: index + 1, ticker }])) };
    const cik = Number(/(?:CIK|data\/)(\d+)/.exec(path)?.[1]);
    const ticker = tickers[cik - 1] ?? "";
    const company = `${ticker[0]}${ticker.slice(1).toLowerCase()}ware Inc.`;
    if (path.endsWith("-001.json")) return { body: buildListing(cik, YEARS.slice(1)) };
    if (path.startsWith("/submissions/")) {
      const files =
        ticker === "FUND"
          ? []
          : [{ name: `CIK${cik}-submissions-001.json`, filingFrom: "2010-01-01", filingTo: "2025-12-31" }];
      return {
        body: {
          name: company,
          filings: { recent: buildListing(cik, YEARS.slice(0, 1), ticker === "FUND" ? "N-CSR" : "10-K"), files },
        },
      };
    }
    const year = Number(/-(20\d\d)\.htm$/.exec(path)?.[1]);
    if (path.endsWith("-index.html")) {
      const buildRow = (number: number, name: string, type: string): string =>
        `<tr><td>${number}</td><td>${type}</td><td><a>${name}</a> iXBRL</td><td>${type}</td><td>12345</td></tr>`;
      return {
        body: `<html><body><table>${buildRow(1, "report-2025.htm", "10-K")}${buildRow(2, "annual-2025.htm", "EX-13")}</table></body></html>`,
      };
    }
    if (state.inMaintenance) return { body: "<html><p>Down for maintenance.</p></html>" };
    if (ticker === "EXHB" && path.includes("report-"))
      return { body: "<html><p>Item 8. Refer to the Annual Report to Stockholders, filed as Exhibit 13.</p></html>" };
    return year
      ? { body: generateFiling({ ticker, company, year, seed: cik * 100 + (year % 100) }) }
      : { status: 404, body: "Not found" };
  }

  const state = { paths: [] as string[], blocked: false, inMaintenance: false };
  const server = await serveOnLoopback(({ pathname }, { headers }) => {
    state.paths.push(pathname);
    return state.blocked || !headers["user-agent"]?.includes("@")
      ? { status: 403, body: "<html>Undeclared automated tool</html>" }
      : buildResponse(pathname);
  });
  return Object.assign(state, server, {
    env: {
      COUNCIL_MARKET: "yahoo",
      COUNCIL_YAHOO_URL: server.url,
      COUNCIL_FRED_URL: server.url,
      COUNCIL_SEC_URL: server.url,
      SEC_USER_AGENT: "Tests tests@example.com",
    },
  });
}
