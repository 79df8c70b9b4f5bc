import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { z } from "zod";
import { FILING_TOOLS } from "../../agents/research/filing-tools.ts";
import { migrateDatabase, openDatabase } from "../../db/database.ts";
import { saveFiling } from "../../db/filings/filings.ts";
import { addDays } from "../../domain/core/dates.ts";
import { readFiling } from "../../domain/filings/read-filing.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { factSchema } from "../../domain/research/fact.ts";
import { splitFiling } from "../../domain/research/split-filing.ts";
import { connectEdgar } from "../../providers/sec.ts";
import { connectYahoo } from "../../providers/yahoo/client.ts";
import { createYahooHistory } from "../../services/market/yahoo-history.ts";
import { createYahooMarket } from "../../services/market/yahoo-market.ts";
import { createResearchContext } from "../../services/research/context.ts";
import { FILING_TOOL_HANDLERS } from "../../services/research/filing-tools.ts";
import { getDataPath, readDataJson, readDataText } from "../support/data.ts";
import { buildForm4, buildHtml, getAccession, serveEdgar, serveYahoo } from "../support/fake-filing-sources.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { describeWithData, SEEDED } from "../support/fixtures.ts";
import { createIsolatedServers, createSettableClock } from "../support/service.ts";

const TODAY = "2025-03-14";
const clock = createSettableClock(`${TODAY}T12:00:00-04:00`);
let database;
let fake;
let callYahoo;
let edgar;
let filings;
let pageSize;
let yahoo;
let override;
let splitCount;

const clearDatabase = () =>
  database.db.execute("delete from market_cache; delete from filing_documents; delete from filings");
const connectFakeEdgar = () => connectEdgar("Tests tests@example.com", fake.url, () => Promise.resolve());

beforeAll(async () => {
  const { DATABASE_URL } = await createIsolatedServers();
  await migrateDatabase(DATABASE_URL);
  database = openDatabase(DATABASE_URL, () => undefined);
  fake = await startFakeMarket(clock.now);
  fake.companies.ACME = { name: "Acme", price: 100 };
  fake.companies.FUND = { name: "Fund", price: 100, quoteType: "ETF" };
  fake.override = (url) => override(url) ?? serveEdgar(url, filings, pageSize) ?? serveYahoo(url, yahoo);
  callYahoo = connectYahoo(fake.url);
});
afterAll(() => Promise.all([database.close(), fake.close()]));
beforeEach(async () => {
  clock.set(`${TODAY}T12:00:00-04:00`);
  edgar = connectFakeEdgar();
  filings = [];
  pageSize = 1_000;
  yahoo = {};
  override = () => undefined;
  splitCount = 0;
  fake.requests.length = 0;
  await clearDatabase();
});

async function createContext(scope = {}) {
  const sources = { db: database.db, now: clock.now, call: callYahoo, callYahoo, edgar };
  const externalSources = { ...sources, yahoo: createYahooHistory(sources) };
  const context = await createResearchContext(
    { ...sources, externalSources, market: createYahooMarket(externalSources) },
    scope,
  );
  return { ...context, splitFiling: async (document, form) => (splitCount++, splitFiling(document, form)) };
}

async function runTool(name, input = {}, scope = {}) {
  const parsedInput = FILING_TOOLS[name].input.parse(name === "search_filings" ? input : { ticker: "ACME", ...input });
  const output = await FILING_TOOL_HANDLERS[name].run(parsedInput, await createContext(scope));
  expect(output.text.length).toBeLessThanOrEqual(8_000);
  z.array(factSchema).parse(output.facts ?? []);
  return output;
}

const readToolText = async (...args) => (await runTool(...args)).text;
const listRequests = (pattern) => fake.requests.filter(({ pathname }) => pattern.test(pathname));

function addFiling(form, filedOn, rest = {}) {
  const filing = { ticker: "ACME", form, filedOn, serial: filings.length + 1, ...rest };
  filings.push(filing);
  return getAccession(filing);
}

function addForm4(filedOn, report) {
  return addFiling(report.form ?? "4", filedOn, {
    ticker: report.listedUnder ?? report.ticker ?? "ACME",
    body: buildForm4(report),
  });
}

function buildAnnualReport(marker) {
  const risks = Array.from({ length: 50 }, (_, index) =>
    `Risk ${index} of ${marker} could harm our results. `.repeat(6),
  );
  return buildHtml(
    ["Item 1. Business", `We make ${marker} anvils.`, "Item 1A. Risk Factors", ...risks, "New tariffs raise costs."],
    ["Item 7. Management's Discussion and Analysis", `Sales of ${marker} anvils grew.`],
  );
}

function buildRelease(marker) {
  return {
    items: "2.02,9.01",
    body: buildHtml("FORM 8-K", "Item 2.02 Results of Operations", "See the exhibit."),
    exhibits: { "EX-99.1": buildHtml(`Revenue was ${marker}.`), "EX-99.2": buildHtml("Our outlook is higher.") },
  };
}

test("each definition is plain JSON Schema, and a tool on one company requires only a ticker", () => {
  const schemas = Object.entries(FILING_TOOLS).map(([name, { input }]) => [
    name,
    z.toJSONSchema(input, { io: "input" }),
  ]);
  expect(JSON.stringify(schemas)).not.toMatch(/anyOf|oneOf|allOf|\$ref|pattern/);
  expect(Object.fromEntries(schemas.map(([name, { required = [] }]) => [name, required.join()]))).toEqual({
    list_filings: "ticker",
    read_filing: "ticker",
    get_earnings_release: "ticker",
    get_insider_trades: "ticker",
    get_earnings: "ticker",
    list_market_movers: "",
    find_insider_buys: "",
    search_filings: "query",
  });
});

test.each([
  { accession: "../../main.htm" },
  { form: "8-K&x=1" },
  { page: 0 },
  { query: "???" },
  { query: "a".repeat(201) },
])("read_filing rejects %j", (input) => {
  const { error } = FILING_TOOLS.read_filing.input.safeParse({ ticker: "ACME", ...input });
  expect(error.issues[0].path).toEqual(Object.keys(input));
});

test("a tool is offered only where it has a source", async () => {
  async function listAvailableTools(scope) {
    const context = await createContext(scope);
    return Object.keys(FILING_TOOLS).filter((name) => FILING_TOOL_HANDLERS[name].isAvailable?.(context) ?? true);
  }
  const storedTools = ["list_filings", "read_filing"];
  const pastTools = [...storedTools, "get_earnings_release", "get_insider_trades", "get_earnings"];
  expect(await listAvailableTools({})).toEqual(Object.keys(FILING_TOOLS));
  expect(await listAvailableTools({ date: "2025-03-13" })).toEqual(pastTools);
  expect(await listAvailableTools({ source: "yahoo" })).toEqual(pastTools);
  expect(await listAvailableTools({ offline: true })).toEqual(storedTools);
  edgar = undefined;
  expect(await listAvailableTools({})).toEqual([
    ...storedTools,
    "get_insider_trades",
    "get_earnings",
    "list_market_movers",
  ]);
  expect(await listAvailableTools({ date: "2025-03-13" })).toEqual(storedTools);
});

test("filings on or after a past date change no result and no error", async () => {
  const date = "2024-06-14";
  const forms = fc.constantFrom("10-K", "8-K", "4", "4/A", "S-3");
  const listFilings = (min, max) => fc.array(fc.tuple(forms, fc.integer({ min, max })), { maxLength: 6 });
  async function runTools(entries) {
    filings = [];
    await clearDatabase();
    for (const [index, [form, dayOffset]] of entries.entries()) {
      const filedOn = addDays(date, dayOffset);
      // Every transaction precedes `date`, so only the filing date can exclude it.
      if (form.startsWith("4"))
        addForm4(filedOn, { form, lines: [{ shares: index + 1, price: 5, date: "2024-06-03" }] });
      else addFiling(form, filedOn, form === "8-K" ? buildRelease(index) : { body: buildAnnualReport(index) });
    }
    const calls = [
      ...["list_filings", "read_filing", "get_earnings_release", "get_insider_trades", "get_earnings"].map((name) => [
        name,
        {},
      ]),
      ["read_filing", { accession: getAccession({ serial: 4 }) }],
    ];
    return Promise.all(calls.map(([name, input]) => runTool(name, input, { date }).catch(({ message }) => message)));
  }
  pageSize = 2;
  await fc.assert(
    fc.asyncProperty(listFilings(-5, -1), listFilings(0, 2), async (earlier, later) => {
      expect(await runTools([...earlier, ...later])).toEqual(await runTools(earlier));
    }),
    { ...SEEDED, numRuns: 20 },
  );
});

describe("list_filings", () => {
  test("lists topics, omits routine and delayed forms, and includes today's filings only when live", async () => {
    const offering = addFiling("424B5", TODAY);
    const release = addFiling("8-K", "2025-03-13", { items: "2.02,9.01" });
    addFiling("4", "2025-03-12");
    addFiling("CORRESP", "2025-03-11");
    const listRows = async (...args) => (await readToolText("list_filings", ...args)).split("\n").slice(1);
    const expectedRows = [`${TODAY} 424B5 ${offering}: offering prospectus`, `2025-03-13 8-K ${release}: results`];
    expect(await listRows()).toEqual(expectedRows);
    expect(await listRows({ form: "" }, { source: "yahoo" })).toEqual(expectedRows.slice(1));
    expect(await listRows({ form: "form 4" })).toEqual([expect.stringContaining("2025-03-12 4 ")]);
  });

  test("a past date fetches only the older pages that it needs", async () => {
    pageSize = 2;
    for (let year = 2018; year <= 2025; year++) addFiling("10-K", `${year}-02-20`, { body: buildAnnualReport(year) });
    const { filing } = await runTool("read_filing", {}, { date: "2021-02-20" });
    expect(filing.filedOn).toBe("2020-02-20");
    expect(listRequests(/submissions-/).map(({ pathname }) => pathname.slice(-8))).toEqual(["002.json"]);
  });

  test("a listing expires, and yesterday's copy does not serve a backtest of today", async () => {
    addFiling("10-Q", "2025-03-03");
    await runTool("list_filings");
    const accession = addFiling("8-K", TODAY);
    expect(await readToolText("list_filings")).not.toContain(accession);
    clock.set("2025-03-15T09:00:00-04:00");
    expect(await readToolText("list_filings", {}, { source: "yahoo" })).toContain(accession);
  });

  test("an unlisted ticker has the same error as one that lists later", async () => {
    addFiling("S-1", "2025-01-06");
    const getError = (ticker) =>
      runTool("list_filings", { ticker }, { date: "2024-01-02" }).catch(({ message }) => message);
    expect(await getError("ACME")).toMatch(/^EDGAR lists no filing under ACME/);
    expect((await getError("NOPE")).replace("NOPE", "ACME")).toBe(await getError("ACME"));
  });
});

describe("read_filing", () => {
  test("reads sections, pages and passages, and parses the document once", async () => {
    const accession = addFiling("10-K", "2025-02-20", { body: buildAnnualReport("steel") });
    addFiling("10-K/A", "2025-03-03");
    const [overview, firstPage, lastPage, matches, noMatches] = await Promise.all(
      [{}, { section: "1A" }, { form: "10k", section: "risks", page: 3 }, { query: "tariff" }, { query: "zebra" }].map(
        (input) => runTool("read_filing", input),
      ),
    );
    expect(overview.text).toMatch(
      /Sections: 1 business; 1A risk factors; 7 MD&A\.\n7 MD&A, page 1 of 1:\n.*\nSales of steel/,
    );
    expect(overview.filing).toEqual({
      form: "10-K",
      filedOn: "2025-02-20",
      accession,
      url: "https://www.sec.gov/Archives/edgar/data/1/000000000925000001/main.htm",
    });
    expect(firstPage.text).toMatch(/page 1 of 3:\nItem 1A\. Risk Factors\nRisk 0 /);
    expect(lastPage.text).toMatch(/page 3 of 3:[^]*New tariffs raise costs\.$/);
    expect(matches.text).toMatch(/page 1 of 1:\n\[1A\] New tariffs raise costs\.$/);
    expect(noMatches).toEqual({ text: expect.stringContaining("No passage matches") });
    await expect(runTool("read_filing", { section: "1A", page: 4 })).rejects.toThrow("has 3 pages");
    await expect(runTool("read_filing", { section: "9Z" })).rejects.toThrow("Sections: 1 business");
    clock.set("2025-06-02T12:00:00-04:00");
    expect(await runTool("read_filing", { accession: accession.replaceAll("-", "") })).toEqual(overview);
    expect([splitCount, listRequests(/Archives/).length]).toEqual([1, 1]);
  });

  test("reads a merger's 8-K with its agreement, and a proxy without items", async () => {
    addFiling("8-K", "2025-03-03", {
      body: buildHtml(
        "Item 1.01 Entry into an Agreement",
        "Holders get $42.00.",
        "Item 8.01 Other Events",
        "We spoke.",
      ),
      exhibits: { "EX-2.1": buildHtml("The termination fee is $9 million."), "EX-21": buildHtml("Subsidiaries") },
    });
    addFiling("DEFM14A", "2025-03-10", { body: buildHtml("The vote is on April 9.") });
    expect(await readToolText("read_filing", { form: "8-K" })).toMatch(
      /8\.01 other events; EX-2\.1 exhibit\.[^]*42\.00[^]*We spoke/,
    );
    const { text, filing } = await runTool("read_filing", { form: "8-K", query: "termination fee" });
    expect([text.split("\n").at(-1), filing.url.split("/").at(-1)]).toEqual([
      "[EX-2.1] The termination fee is $9 million.",
      "ex0.htm",
    ]);
    expect(await readToolText("read_filing", { form: "defm14a" })).toContain("April 9");
  });

  test("reads the annual report that a 10-K includes as Exhibit 13", async () => {
    addFiling("10-K", "2025-02-20", {
      body: buildHtml("Item 7. Management's Discussion", "Refer to Exhibit 13."),
      exhibits: { "EX-13": buildHtml("Margins widened.") },
    });
    expect(await readToolText("read_filing", { section: "Exhibit 13" })).toContain("Margins widened.");
  });

  test.each([
    [{ status: 500, body: "" }, "EDGAR failed: EDGAR answered HTTP 500"],
    [{ body: "<html><p>Down for maintenance.</p></html>" }, "another page"],
  ])("the response %j is an error, and is not cached", async (answer, expectedMessage) => {
    addFiling("10-K", "2025-02-20", { body: buildAnnualReport("steel") });
    override = ({ pathname }) => (pathname.endsWith("main.htm") ? answer : undefined);
    await expect(runTool("read_filing")).rejects.toThrow(expectedMessage);
    override = () => undefined;
    expect(await readToolText("read_filing")).toContain("Sales of steel");
  });

  test("refuses a PDF and an invalid file name without requesting them", async () => {
    addFiling("ARS", "2025-02-20", { fileName: "report.pdf" });
    addFiling("10-Q", "2025-02-20", { fileName: "../../other.htm" });
    await expect(runTool("read_filing", { form: "ARS" })).rejects.toThrow("not HTML or plain text");
    await expect(runTool("read_filing")).rejects.toThrow("invalid CIK, accession number or file name");
    expect(listRequests(/Archives|other/)).toEqual([]);
  });

  test("without EDGAR, uses the stored 10-Ks that were filed before the date", async () => {
    edgar = undefined;
    async function storeReport(id, year, about) {
      const parsed = readFiling([generateFiling({ ticker: "ACME", company: "Acme Inc.", year, seed: year })]);
      await saveFiling(database.db, { ...parsed, id, about: { ...parsed.about, source: "file.htm", ...about } });
    }
    await storeReport("f-0a", 2022, { filedOn: null, accession: null });
    const scope = { date: "2024-02-20" };
    const earlierResults = await Promise.all([runTool("list_filings", {}, scope), runTool("read_filing", {}, scope)]);
    expect(earlierResults[0].text).toMatch(
      /^EDGAR is off.*\n10-K for the period to 2022-12-31, due by 2023-03-31, accession f-0a$/,
    );
    expect(await runTool("read_filing", { accession: "f-0a" }, scope)).toEqual(earlierResults[1]);
    await storeReport("f-0b", 2023, { filedOn: "2024-02-20", accession: "0000000001-24-000001", cik: 1 });
    await storeReport("f-00", 2022, { filedOn: "2024-02-20", accession: "0000000001-24-000002", cik: 1 });
    expect(await Promise.all([runTool("list_filings", {}, scope), runTool("read_filing", {}, scope)])).toEqual(
      earlierResults,
    );
    const { text, filing } = await runTool("read_filing", { section: "8" }, { date: "2024-02-21" });
    expect(text).toMatch(/^EDGAR is off.*2023-12-31[^]*Income statement \(amounts in/);
    expect(filing.url).toBe(
      "https://www.sec.gov/Archives/edgar/data/1/000000000124000001/0000000001-24-000001-index.html",
    );
    await expect(runTool("list_filings", {}, { date: "2023-03-31" })).rejects.toThrow(
      "None of ACME was filed by 2023-03-30",
    );
    await expect(runTool("read_filing", { form: "8-K" })).rejects.toThrow("Form 8-K needs EDGAR");
    expect(fake.requests).toEqual([]);
  });
});

test("get_earnings_release reads the latest release, and names the previous one", async () => {
  const previous = addFiling("8-K", "2024-11-01", { ...buildRelease("$8 million"), exhibits: {} });
  addFiling("8-K", "2025-02-03", buildRelease("$9 million"));
  addFiling("8-K", "2025-03-03", { items: "5.02" });
  const { text, filing } = await runTool("get_earnings_release");
  expect(text).toMatch(new RegExp(`other exhibits: EX-99.2[^]*accession ${previous}[^]*Revenue was \\$9 million\\.$`));
  expect(filing).toMatchObject({ filedOn: "2025-02-03", url: expect.stringMatching(/ex0\.htm$/) });
  expect(await readToolText("get_earnings_release", { query: "outlook" })).toContain(
    "[EX-99.2] Our outlook is higher.",
  );
  expect(await readToolText("get_earnings_release", {}, { date: "2025-02-03" })).toMatch(
    /no EX-99 exhibit[^]*See the exhibit/,
  );
});

describe("get_insider_trades", () => {
  test("sums a filing's lines, and reports stakes, joint filers, plans, placements and missing prices", async () => {
    const lines = [
      { shares: 1_000, price: 10, after: 9_000 },
      { shares: 3_000, price: 14, after: 12_000 },
    ];
    const accession = addForm4("2025-03-10", { lines });
    addForm4("2025-03-07", {
      owners: [
        ["Roe Fund", 21],
        ["Roe Ray", 22],
      ],
      lines: [{ shares: 500, note: "Paid in a private placement." }],
    });
    addForm4("2025-03-06", { owners: [["Roe Ray", 22]], lines: [{ shares: 100, price: 1, after: 100 }] });
    addForm4("2025-03-05", { extra: "<aff10b5One>1</aff10b5One>", lines: [{ code: "S", shares: 10, price: 20 }] });
    addForm4("2025-03-04", {
      lines: [
        { code: "S", shares: 20, price: 20, note: "Under a Rule 10b5-1 plan." },
        { code: "A", shares: 7, price: 0 },
      ],
    });
    addForm4("2025-03-04", { ticker: "BOLT", listedUnder: "ACME", lines });
    addForm4("2024-03-04", { lines });
    const { text, facts } = await runTool("get_insider_trades");
    expect(text.split("\n")).toEqual([
      "ACME Form 4s filed from 2024-12-14 to 2025-03-14: 3 purchases by 2 insiders, value at least 52.1K; 2 sales by 1 insider, value 600; 1 other transaction (grants, exercises, tax, gifts).",
      "2025-03-03 Doe Jane (CEO) bought 4K shares at 13.00 for 52K; stake +50.0%, holds 12K; filed 2025-03-10",
      '2025-03-03 Roe Fund (CEO) and 1 joint filer bought 500 shares at an unstated price (footnote: "Paid in a private placement."); stake +5.3%, holds 10K; placement or offering; filed 2025-03-07',
      "2025-03-03 Roe Ray (CEO) bought 100 shares at 1.00 for 100; new stake; filed 2025-03-06",
      "2025-03-03 Doe Jane (CEO) sold 10 shares at 20.00 for 200; holds 10K; 10b5-1 plan; filed 2025-03-05",
      "2025-03-03 Doe Jane (CEO) sold 20 shares at 20.00 for 400; holds 10K; 10b5-1 plan; filed 2025-03-04",
    ]);
    expect(facts).toContainEqual({
      ticker: "ACME",
      metric: "insiderValue",
      value: 52_000,
      date: "2025-03-03",
      filing: expect.objectContaining({ form: "4", accession }),
    });
  });

  const first = { shares: 100, price: 10 };
  const second = { shares: 200, price: 11 };
  test.each([
    ["repeats the form", [first, second], "value 3.2K"],
    ["corrects one line", [{ ...second, shares: 300 }], "value 4.3K"],
    ["adds an omitted line", [{ shares: 50, price: 12 }], "value 3.8K"],
    ["corrects the code", [first, second].map((line) => ({ ...line, code: "A" })), "no purchases"],
  ])("an amendment that %s applies from its own filing date", async (_, lines, expectedTotal) => {
    addForm4("2025-03-04", { lines: [first, second] });
    addForm4("2025-03-10", {
      form: "4/A",
      extra: "<dateOfOriginalSubmission>2025-03-04</dateOfOriginalSubmission>",
      lines,
    });
    expect(await readToolText("get_insider_trades")).toContain(`${expectedTotal}; no sales`);
    expect(await readToolText("get_insider_trades", {}, { date: "2025-03-10" })).toContain("value 3.2K; no sales");
  });

  test("an unreadable filing is reported and retried, and never counts as no trades", async () => {
    await expect(runTool("get_insider_trades", { ticker: "BOLT" })).rejects.toThrow("no Form 4 under BOLT");
    addForm4("2025-03-04", { lines: [first] });
    addForm4("2025-03-05", { lines: [second] });
    override = ({ pathname }) => (pathname.endsWith(".xml") ? { body: "<html>Error</html>" } : undefined);
    await expect(runTool("get_insider_trades")).rejects.toThrow("not the XML of a Form 4");
    override = ({ pathname }) => (pathname.endsWith("2/form4.xml") ? { status: 500, body: "" } : undefined);
    expect(await readToolText("get_insider_trades")).toContain("Incomplete: 1 of 2 filings could not be read");
    override = () => undefined;
    expect(await readToolText("get_insider_trades")).toContain("2 purchases by 1 insider, value 3.2K");
    expect(await readToolText("get_insider_trades", { days: 1 })).toContain("no purchases; no sales");
  });

  test("reads at most 60 filings, and says so", async () => {
    for (let index = 0; index < 65; index++) addForm4(addDays(TODAY, -index), { lines: [first] });
    expect(await readToolText("get_insider_trades")).toMatch(
      /only the latest 60 filings were read, back to 2025-01-14[^]*50 more trades/,
    );
    expect(listRequests(/Archives/)).toHaveLength(60);
  });

  test("falls back to Yahoo when live without EDGAR", async () => {
    edgar = undefined;
    expect(await readToolText("get_insider_trades")).toMatch(
      /from Yahoo.*1 purchase; 4 sales\.\n2025-02-12 DIRECTOR ONE \(Director\) bought 1\.5K shares, value 150K/,
    );
    await expect(runTool("get_insider_trades", { ticker: "FUND" })).rejects.toThrow("no insider data");
  });
});

describe("find_insider_buys", () => {
  test("ranks companies by the value of open-market purchases, and reads each filing once", async () => {
    addForm4(TODAY, { lines: [{ shares: 100, price: 10 }] });
    addForm4(TODAY, { ticker: "BOLT", lines: [{ shares: 60, price: 10 }] });
    addForm4(TODAY, { ticker: "BOLT", owners: [["Roe Ray", 22]], lines: [{ shares: 70, price: 10 }] });
    addForm4(TODAY, {
      ticker: "CORE",
      lines: [
        { code: "S", shares: 900, price: 10 },
        { shares: 900, price: 9, note: "A private placement." },
      ],
    });
    addFiling("424B2", TODAY);
    const [output, concurrentOutput] = await Promise.all([runTool("find_insider_buys"), runTool("find_insider_buys")]);
    expect(output.text.split("\n")).toEqual([
      expect.stringContaining("the latest 4 Form 4s, accepted from 2025-03-14 10:30"),
      expect.stringMatching(/^BOLT \(BOLT Inc\.\): 2 purchases by 2 insiders, value 1\.3K\. Largest: .*Roe Ray/),
      expect.stringMatching(/^ACME .* bought 100 shares at 10\.00 for 1K/),
    ]);
    expect([concurrentOutput, await runTool("find_insider_buys")]).toEqual([output, output]);
    expect(fake.requests).toHaveLength(1 + 4);
  });

  test("bounds its requests, and fails on a page that is not the feed", async () => {
    override = () => ({ body: "<html>Down for maintenance</html>" });
    await expect(runTool("find_insider_buys")).rejects.toThrow("not the feed");
    override = () => undefined;
    fake.requests.length = 0;
    for (let index = 0; index < 200; index++) addForm4(TODAY, { lines: [{ code: "A", shares: 1, price: 0 }] });
    expect(await readToolText("find_insider_buys")).toMatch(/^No open-market purchase in the latest 120 Form 4s/);
    expect(fake.requests).toHaveLength(3 + 120);
  });
});

test("search_filings gives one row for each filing, and applies its filters", async () => {
  const body = buildHtml("A merger agreement with R&D Corp.");
  const accession = addFiling("8-K", "2025-03-10", { items: "1.01", body, exhibits: { "EX-2.1": body } });
  addFiling("DEFM14A", "2025-01-06", { ticker: "BOLT", body });
  const listRows = async (input) =>
    (await readToolText("search_filings", { query: '"agreement with R&D"', ...input })).split("\n").slice(1);
  const expectedRows = [`ACME (Example (Holdings), Inc.) 2025-03-10 8-K ${accession}: material agreement`];
  expect(await listRows({})).toEqual(expectedRows);
  expect(await listRows({ days: 90, form: "8k" })).toEqual(expectedRows);
  expect(await listRows({ days: 90, ticker: "bolt" })).toEqual([expect.stringMatching(/^BOLT .*merger proxy$/)]);
  expect(await readToolText("search_filings", { query: "zebra" })).toMatch(/^No filing from 2025-02-12 to 2025-03-14/);
  await expect(listRows({ ticker: "NOPE" })).rejects.toThrow("no company with the ticker NOPE");
  override = () => ({ body: { errorType: "ResponseError" } });
  await expect(listRows({ days: 2 })).rejects.toThrow("unexpected form");
  override = () => undefined;
  clock.set("2025-03-24T12:00:00-04:00");
  await listRows({});
  expect((await database.db.execute("select key from market_cache")).rows).toHaveLength(1);
});

describe("get_earnings", () => {
  test("a past date has only EDGAR's dates, and sends no request to Yahoo", async () => {
    const accession = addFiling("8-K", "2024-11-01", buildRelease(1));
    addFiling("8-K", "2025-02-03", buildRelease(2));
    expect(await runTool("get_earnings", {}, { date: "2025-02-03" })).toEqual({
      text: `ACME filed results (8-K item 2.02) on 2024-11-01 (${accession}).\nEstimates, short interest and ratings are not available for 2025-02-03.`,
    });
    expect(listRequests(/finance/)).toEqual([]);
  });

  test("a live context has estimates, and a missing figure is unknown", async () => {
    yahoo.summary = {
      earningsHistory: { history: [{ quarter: 1_735_603_200, epsActual: 1.1, epsEstimate: 1, surprisePercent: 0.1 }] },
      earningsTrend: {
        trend: [
          {
            period: "0q",
            endDate: "2025-03-31",
            earningsEstimate: { avg: 1.2 },
            revenueEstimate: { avg: 0 },
            epsTrend: { "30daysAgo": 1.15 },
          },
          { period: "+5y", endDate: null },
        ],
      },
    };
    const { text, facts } = await runTool("get_earnings");
    expect(text.split("\n").slice(1)).toEqual([
      "Next report: no date is known.",
      "Estimate for the quarter to 2025-03-31: EPS 1.20, revenue unknown; EPS was 1.15 30d ago",
      "Quarter to 2024-12-31: EPS 1.10 against 1.00 expected, surprise 10.0%",
      "Short interest: unknown.",
      "Ratings: unknown.",
      expect.stringMatching(/^EDGAR lists no 8-K/),
    ]);
    expect(facts.map(({ metric, value }) => `${metric} ${value}`).join()).toBe(
      "epsEstimate 1.2,epsEstimate 1.15,epsDiluted 1.1,epsEstimate 1,epsSurprise 0.1",
    );
  });

  test("one failed source is named, and the tool fails only if both do", async () => {
    override = ({ pathname }) => (pathname.includes("submissions") ? { status: 500, body: "" } : undefined);
    expect(await readToolText("get_earnings")).toMatch(
      /Next report: 2025-04-03\.\n.*EPS 1\.25[^]*days to cover 6\.5[^]*EDGAR failed/,
    );
    await expect(runTool("get_earnings", { ticker: "BOLT" })).rejects.toThrow(/Yahoo failed.*\nEDGAR failed/);
    await expect(runTool("get_earnings", { ticker: "FUND" })).rejects.toThrow("not a company");
  });
});

test("list_market_movers drops an invalid row, and fails if every row is invalid", async () => {
  const quote = { symbol: "ACME", longName: "Acme\nInc.", regularMarketTime: 1_741_968_000, regularMarketPrice: 12.5 };
  yahoo.quotes = [{ ...quote, regularMarketChangePercent: 25 }, { symbol: "BOLT" }];
  const { text, facts } = await runTool("list_market_movers", { list: "most_shorted_stocks" });
  expect(text.split("\n").slice(2)).toEqual(["ACME | Acme Inc. | 12.50 | 25.0% | unknown | unknown"]);
  expect(facts).toContainEqual({ ticker: "ACME", metric: "change1", value: 0.25, date: TODAY });
  expect(listRequests(/screener/)[0].searchParams.get("scrIds")).toBe("most_shorted_stocks");
  yahoo.quotes = [{ symbol: "BOLT" }];
  await expect(runTool("list_market_movers")).rejects.toThrow("no row of day_gainers");
});

describeWithData("recordings", () => {
  const readGzipFile = (path) => gunzipSync(readFileSync(getDataPath(`sec/${path}.gz`))).toString();

  test("Apple's listing leads to the 10-K that was current on a past date", async () => {
    const responses = {
      "/files/company_tickers.json": () => readDataText("sec/company_tickers.json"),
      "/submissions/CIK0000320193.json": () => readDataText("sec/submissions/CIK0000320193.json"),
      "/Archives/edgar/data/320193/000032019324000123/aapl-20240928.htm": () =>
        readGzipFile("10-k/AAPL-10-K-2024-11-01.htm"),
    };
    override = ({ pathname }) => ({ status: pathname in responses ? 200 : 404, body: responses[pathname]?.() ?? "" });
    const scope = { date: "2025-01-31" };
    expect((await readToolText("list_filings", { ticker: "AAPL" }, scope)).split("\n")[1]).toBe(
      "2025-01-30 8-K 0000320193-25-000007: results",
    );
    expect(
      await readToolText("read_filing", { ticker: "AAPL", section: "7", query: "total net sales" }, scope),
    ).toMatch(/Total net sales \| 391,035/);
  });

  test("Buckle's earnings release", async () => {
    const exhibits = { "EX-99.1": readGzipFile("forms/8-K-Buckle-EX-99.1.htm") };
    addFiling("8-K", "2024-11-22", { items: "2.02,9.01", body: readGzipFile("forms/8-K-Buckle.htm"), exhibits });
    expect(await readToolText("get_earnings_release")).toContain("was $44.2 million, or $0.89 per share");
  });

  test("the Form 4s of Snowflake and 374Water", async () => {
    const readForm4 = (name) => readDataText(`sec/forms/form4-${name}.xml`).replace(/<issuerCik>\d+/, "<issuerCik>1");
    addFiling("4", "2025-03-03", { body: readForm4("SNOW") });
    addFiling("4", "2025-03-04", { body: readForm4("374Water") });
    const { text, facts } = await runTool("get_insider_trades");
    expect(text).toMatch(
      /no purchases; 1 sale by 1 insider.*2 other transactions.*\n.*Scarpelli Michael \(Chief Financial Officer\) sold/,
    );
    expect(facts).toContainEqual(expect.objectContaining({ metric: "insiderShares", value: 200_000 }));
  });

  test("the feed's 100 entries are read as one request for each filing", async () => {
    const feed = readGzipFile("forms/latest-form-4.atom");
    const filingCount = new Set(feed.match(/accession-number=[\d-]+/g)).size;
    const form4 = readDataText("sec/forms/form4-374Water.xml");
    override = ({ pathname, searchParams }) => ({
      body: pathname.endsWith(".txt") ? form4 : searchParams.get("start") === "0" ? feed : "<feed></feed>",
    });
    expect(await readToolText("find_insider_buys")).toContain(
      `latest ${filingCount} Form 4s, accepted from 2025-12-12 17:32 to 2025-12-12 18:02`,
    );
    expect(listRequests(/Archives/)).toHaveLength(filingCount);
  });

  test("Amazon's estimates, and a list of stocks", async () => {
    edgar = undefined;
    yahoo.summary = readDataJson("yahoo/quoteSummary-all-AMZN.json").quoteSummary.result[0];
    yahoo.quotes = readDataJson("yahoo/screener-aggressive_small_caps.json").finance.result[0].quotes;
    expect((await readToolText("get_earnings", { ticker: "AMZN" })).split("\n")).toEqual(
      expect.arrayContaining([
        "Next report: 2025-04-28 to 2025-05-02 (estimated).",
        "Estimate for the quarter to 2025-03-31: EPS 1.35, revenue 155B; EPS was 1.36 7d ago, 1.39 30d ago, 1.37 90d ago; 8 raised and 19 cut in 30d",
        "Quarter to 2024-12-31: EPS 1.86 against 1.48 expected, surprise 25.4%",
        "Short interest on 2025-01-31: 0.8% of the float, days to cover 2.2, shares short -14.6% in a month.",
      ]),
    );
    expect(await readToolText("list_market_movers")).toContain("ATUS | Altice USA, Inc. | 2.81 | 1.8% | 1.302B | 0.9x");
  });
});
