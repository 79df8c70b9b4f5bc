import { gunzipSync } from "node:zlib";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { addDays } from "../../domain/core/dates.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { getLatestTradingDay, getNextTradingDay } from "../../domain/market/calendar.ts";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import { generateCompanyFacts } from "../../domain/research/synthetic.ts";
import { createToolContext, executeTool, selectResearchTools } from "../../services/research/tool-registry.ts";
import { getDataPath, readDataText } from "../support/data.ts";
import { buildDecision, startFakeModels } from "../support/fake-models.ts";
import { describeWithData, SEEDED } from "../support/fixtures.ts";
import { startReplayService } from "../support/replay.ts";

const FIRST_DATE = "2022-01-03";
let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startReplayService(models.env);
});
afterAll(() => Promise.all([service.stop(), models.close()]));

const importFacts = (ticker, facts) =>
  service.post("/fundamentals", { files: [{ name: `${ticker}.json`, content: JSON.stringify(facts) }] });
const importNews = (ticker, at, title) =>
  service.post("/news", { name: "news.csv", content: `date,ticker,title\n${at},${ticker},${title}` });
const importUniverse = (name, ...rows) =>
  service.post("/universes", { name, content: ["ticker,start_date,end_date", ...rows].join("\n") });

/** One or more calls of each tool, on a company that is listed by the date and on one that is listed after it. */
function listCalls(ticker, laterTicker, universe) {
  const listCompanyCalls = (symbol) => [
    ...[
      "get_quote",
      "get_price_history",
      "get_news",
      "get_fundamentals",
      "list_filings",
      "read_filing",
      "get_portfolio_record",
    ].map((name) => [name, { ticker: symbol }]),
    ["size_position", { ticker: symbol, weightPercent: 10 }],
    [
      "check_trades",
      { trades: [{ ticker: symbol, action: "BUY", quantity: 1, stopLossPrice: 1, takeProfitPrice: 9_999 }] },
    ],
    ["search_companies", { query: symbol }],
    ["screen_stocks", { tickers: [symbol], where: ["pe > 0"] }],
  ];
  return [
    ...[ticker, laterTicker].flatMap(listCompanyCalls),
    ["get_macro", {}],
    ["screen_stocks", { where: ["price > 0"] }],
    ["screen_stocks", { universe, where: ["revenue > 0", "marketCap > 0", "dividendYield > 0"] }],
  ];
}

test("changing anything after a date changes no tool's result on it", async () => {
  let runIndex = 0;
  const scenario = fc.record({
    seed: fc.nat(1_000),
    dayOffset: fc.integer({ min: 420, max: 780 }),
    splitRatio: fc.constantFrom(2, 4, 10),
    restatement: fc.constantFrom(0.5, 2),
  });
  await fc.assert(
    fc.asyncProperty(scenario, async ({ seed, dayOffset, splitRatio, restatement }) => {
      const [ticker, laterTicker, universe] = ["OLD", "NEW", "index"].map((prefix) => `${prefix}${runIndex}`);
      runIndex++;
      const date = getLatestTradingDay(addDays(FIRST_DATE, dayOffset));
      const nextDate = getNextTradingDay(date);
      const lastDate = addDays(date, 200);
      const generatePrices = (symbol, from, to, firstPrice = 100) =>
        generatePriceFile({
          ticker: symbol,
          company: `Maker ${symbol}`,
          seed,
          from,
          to,
          firstPrice,
          drift: 0.1,
          volatility: 0.2,
        });
      const addDividend = (file, rowIndex) =>
        file
          .split("\n")
          .map((row, index) => `${row},${index === 0 ? "Dividends" : index === rowIndex ? 0.1 : 0}`)
          .join("\n");
      const generateFacts = (to) =>
        generateCompanyFacts({ company: "Maker", seed, from: FIRST_DATE, to, firstPrice: 100 });

      const pastPrices = generatePrices(ticker, FIRST_DATE, date);
      await service.importPrices(
        { "past.csv": addDividend(pastPrices, 280), "vix.csv": generatePrices("^VIX", FIRST_DATE, date, 20) },
        { replace: true },
      );
      await importFacts(ticker, generateFacts(addDays(date, -1)));
      await importNews(ticker, `${addDays(date, -2)}T12:00:00Z`, "An earlier headline");
      await importUniverse(universe, `${ticker},${FIRST_DATE},`);
      service.setDate(date);
      const portfolioId = await service.add({ llm_provider: "mock" });
      await service.trade(portfolioId, "BUY", ticker, 3);

      const setup = await selectResearchTools(
        service.dependencies,
        { maxCalls: 1, scope: { date }, watchlist: [] },
        portfolioId,
      );
      const calls = listCalls(ticker, laterTicker, universe);
      expect(new Set(calls.map(([name]) => name))).toEqual(new Set(setup.tools));
      async function runCalls(scopeDate) {
        const context = await createToolContext(
          service.dependencies,
          { ...setup, scope: { date: scopeDate } },
          portfolioId,
        );
        return Promise.all(
          calls.map(async ([name, input]) => ({
            name,
            ...(await executeTool(context, setup.tools, { name, input: JSON.stringify(input) })),
          })),
        );
      }
      const before = await runCalls(date);
      const failedTools = before.filter((result) => result.failed && result.ticker === ticker).map(({ name }) => name);
      expect(failedTools).toEqual(["list_filings", "read_filing"]);

      const splitPrice = Number(pastPrices.split("\n").at(-1).split(",")[6]) / splitRatio;
      const laterPrices = generatePrices(ticker, nextDate, lastDate, splitPrice).replace(
        /(\n.*),1\n/,
        `$1,${splitRatio}\n`,
      );
      await service.importPrices(
        { "later.csv": addDividend(laterPrices, 5), "new.csv": generatePrices(laterTicker, nextDate, lastDate) },
        { replace: true },
      );
      const laterFacts = generateFacts(lastDate);
      for (const { units } of Object.values(laterFacts.facts["us-gaap"]))
        for (const fact of Object.values(units).flat()) if (fact.filed >= date) fact.val *= restatement;
      await importFacts(ticker, laterFacts);
      await importFacts(
        laterTicker,
        generateCompanyFacts({
          company: "New",
          seed,
          from: addDays(date, 800),
          to: addDays(date, 900),
          firstPrice: 100,
        }),
      );
      await importNews(ticker, `${date}T22:00:00Z`, "A headline after the close");
      await importNews(laterTicker, `${nextDate}T12:00:00Z`, "A new listing");
      await importUniverse(universe, `${ticker},${FIRST_DATE},${nextDate}`, `${laterTicker},${nextDate},`);
      await service.post("/filings", {
        name: `${ticker}.htm`,
        content: generateFiling({ ticker, company: "Maker", year: Number(date.slice(0, 4)), seed }),
      });

      expect(await runCalls(date)).toEqual(before);
      expect(await runCalls(lastDate)).not.toEqual(before);
    }),
    { ...SEEDED, numRuns: 4, endOnFailure: true },
  );
});

test("the mock screens its universe, and the figures that it quotes are verified", async () => {
  const series = { seed: 5, from: "2024-01-02", to: "2025-03-14", firstPrice: 50, company: "Riser" };
  await service.importPrices({
    "RISE.csv": generatePriceFile({ ...series, ticker: "RISE", drift: 0.4, volatility: 0.12 }),
  });
  await importFacts("RISE", generateCompanyFacts(series));
  await importUniverse("risers", "RISE,2024-01-02,");
  service.setDate("2025-03-14");
  const { proposal, toolCalls } = await service.run(await service.add({ llm_provider: "mock", universe: "Risers" }));
  expect(toolCalls.map(({ tool }) => tool)).toEqual(["screen_stocks", "check_trades", "get_fundamentals"]);
  expect(proposal.lines).toMatchObject([{ ticker: "RISE", problems: [] }]);
  expect(proposal.lines[0].evidence.figures.map(({ status }) => status)).toEqual(Array(5).fill("verified"));
});

describeWithData("on public data", () => {
  test("a model with no watchlist screens a past date, reads a company's figures, and each of its numbers leads to the filing", async () => {
    const ciks = { AAPL: "0000320193", NVDA: "0001045810", WMT: "0000104169" };
    for (const [ticker, cik] of Object.entries(ciks)) {
      await service.importPrices({ [`${ticker}.csv`]: readDataText(`prices/with-actions/${ticker}.csv`) });
      const content = gunzipSync(readFileSync(getDataPath(`sec/companyfacts/CIK${cik}.json.gz`))).toString();
      await service.post("/fundamentals", { files: [{ name: `${ticker}.json`, content }] });
    }
    await service.post("/universes", {
      name: "sp500",
      content: readDataText("index-members/sp500_ticker_start_end.csv"),
    });
    service.setDate("2025-03-03");
    models.script = ({ toolResults: [screen, fundamentals] }) => {
      if (!screen) return { calls: [{ name: "screen_stocks", input: { where: ["revenueGrowth > 50%"] } }] };
      const ticker = /^([A-Z]+)\|/m.exec(screen.output)[1];
      if (!fundamentals) return { calls: [{ name: "get_fundamentals", input: { ticker } }] };
      return buildDecision({
        ticker,
        reasoning: "Revenue was $130.5 billion and net income $72.9B [agent-2], at a gross margin of 40%.",
      });
    };
    const run = await service.run(await service.add({ universe: "sp500" }));
    const filing = {
      form: "10-K",
      filedOn: "2025-02-26",
      url: expect.stringContaining("/1045810/000104581025000023/"),
    };
    expect(run.proposal.lines).toMatchObject([
      {
        ticker: "NVDA",
        problems: [],
        evidence: {
          figures: [
            { status: "verified", fact: { value: 130_497e6 }, filing },
            { status: "verified", fact: { value: 72_880e6 }, filing },
            { status: "contradicted", fact: { metric: "grossMargin" }, filing },
          ],
        },
      },
    ]);
    expect(models.requests.at(-1).toolResults[0].output).toMatch(/1 of 503 tickers[^]*No data for 500/);
  });
});
