import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import {
  formatFundamentals,
  formatFundamentalsRow,
  listFundamentalsRowFacts,
} from "../../agents/research/fundamentals-text.ts";
import { addDays } from "../../domain/core/dates.ts";
import { computeCompanyFigures } from "../../domain/research/company-figures.ts";
import { findTickerInFileName, parseTickerList } from "../../domain/research/facts-import.ts";
import { listFiledFigures, parseFilerFacts, selectFiledBefore } from "../../domain/research/filer-facts.ts";
import { parseConditions, parseSortOrder } from "../../domain/research/screen-conditions.ts";
import { parseScreenQuery, screenCompanies } from "../../domain/research/screen.ts";
import { generateCompanyFacts } from "../../domain/research/synthetic.ts";
import { getDataPath, hasData } from "../support/data.ts";
import { SEEDED } from "../support/fixtures.ts";

import * as fc from "fast-check";

function computeCompany(filer, date, { close = 100, ticker = "ACME", ...series } = {}) {
  const bars = [{ date, open: close, high: close, low: close, close, volume: 1, payoutFactor: 1 }];
  return computeCompanyFigures(ticker, date, {
    series: { ticker, name: null, currency: "USD", bars, splits: [], dividends: [], ...series },
    filers: [selectFiledBefore(filer, date)],
  });
}

function getValues({ figures }) {
  return Object.fromEntries(Object.entries(figures).map(([metric, figure]) => [metric, figure?.value ?? null]));
}

const computeValues = (...args) => getValues(computeCompany(...args).fundamentals.value);

/** Each filing is `[form, filed, { "start/end" or "end": { tag: value or values } }]`. */
function buildFiler(filings, currency = "USD") {
  const facts = { dei: {}, "us-gaap": {} };
  for (const [index, [form, filed, periods]] of filings.entries()) {
    for (const [period, amounts] of Object.entries(periods)) {
      const [end, start] = period.split("/").reverse();
      for (const [tag, values] of Object.entries(amounts)) {
        const unit = tag.includes("PerShare") ? `${currency}/shares` : tag.includes("Shares") ? "shares" : currency;
        const { units } = (facts[tag.startsWith("Entity") ? "dei" : "us-gaap"][tag] ??= { units: { [unit]: [] } });
        const accn = `0000000007-24-00000${index}`;
        units[unit].push(...[values].flat().map((val) => ({ start, end, val, accn, form, filed })));
      }
    }
  }
  return parseFilerFacts({ cik: 7, facts }).filer;
}

const YEAR_2022 = "2022-01-01/2022-12-31";
const YEAR_2023 = "2023-01-01/2023-12-31";
const buildAnnualFiler = (flows, balances = {}, currency = "USD") =>
  buildFiler(
    [["10-K", "2024-02-15", { [YEAR_2023]: { Revenues: 1_000, ...flows }, "2023-12-31": balances }]],
    currency,
  );
const DILUTED_SHARES = "WeightedAverageNumberOfDilutedSharesOutstanding";

describe("fundamentals of invented filings", () => {
  test("every metric equals a calculation by hand", () => {
    const filer = buildFiler([
      [
        "10-K",
        "2024-02-15",
        {
          [YEAR_2022]: { Revenues: 800, NetIncomeLoss: 100, EarningsPerShareDiluted: 8 },
          [YEAR_2023]: {
            Revenues: 1_000,
            RevenueFromContractWithCustomerExcludingAssessedTax: 990,
            CostOfRevenue: 600,
            OperatingIncomeLoss: 200,
            IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest: 160,
            IncomeTaxExpenseBenefit: 40,
            NetIncomeLoss: 120,
            EarningsPerShareDiluted: 10,
            NetCashProvidedByUsedInOperatingActivities: 180,
            PaymentsToAcquireProductiveAssets: 30,
            PaymentsForRepurchaseOfCommonStock: 0,
            PaymentsOfDividends: 12,
          },
          "2022-12-31": { StockholdersEquity: 300, Assets: 900, LongTermDebtNoncurrent: 100 },
          "2023-12-31": {
            StockholdersEquity: 500,
            Assets: 1_100,
            LongTermDebt: 90,
            LongTermDebtNoncurrent: 70,
            LongTermDebtCurrent: 20,
            CommercialPaper: 10,
            CashAndCashEquivalentsAtCarryingValue: 50,
            ShortTermInvestments: 25,
          },
          "2024-02-01": { EntityCommonStockSharesOutstanding: [9, 3] },
        },
      ],
    ]);
    const fundamentals = computeCompany(filer, "2024-03-01", { close: 250 }).fundamentals.value;
    expect(getValues(fundamentals)).toEqual({
      revenue: 1_000,
      grossProfit: 400,
      operatingIncome: 200,
      netIncome: 120,
      epsDiluted: 10,
      operatingCashFlow: 180,
      capitalExpenditure: 30,
      freeCashFlow: 150,
      buybacks: 0,
      dividendsPaid: 12,
      cash: 75,
      debt: 100,
      equity: 500,
      assets: 1_100,
      sharesOutstanding: 12,
      revenueGrowth: 0.25,
      netIncomeGrowth: expect.closeTo(0.2, 9),
      epsGrowth: 0.25,
      grossMargin: 0.4,
      operatingMargin: 0.2,
      netMargin: 0.12,
      freeCashFlowMargin: 0.15,
      returnOnEquity: 0.3,
      returnOnAssets: 0.12,
      returnOnInvestedCapital: 0.3,
      debtToEquity: 0.2,
      marketCap: 3_000,
      enterpriseValue: 3_025,
      priceToEarnings: 25,
      priceToSales: 3,
      priceToBook: 6,
      freeCashFlowYield: 0.05,
    });
    expect(new Set(Object.values(fundamentals.figures).map(({ filing }) => filing.url))).toEqual(
      new Set(["https://www.sec.gov/Archives/edgar/data/7/000000000724000000/0000000007-24-000000-index.htm"]),
    );
    expect(formatFundamentalsRow(fundamentals)).toBe(
      "3K | 25.00 | 1K | 25.0% | 12.0% | 5.0% | 30.0% | 0.20 | 2024-02-15",
    );
    expect(listFundamentalsRowFacts(fundamentals)).toHaveLength(8);
  });

  test("a filing, and a restatement, count from the day after their own filing date", () => {
    const filer = buildFiler([
      ["10-K", "2024-02-15", { [YEAR_2023]: { Revenues: 1_000 } }],
      ["10-K/A", "2024-04-10", { [YEAR_2023]: { RevenueFromContractWithCustomerExcludingAssessedTax: 900 } }],
    ]);
    const revenues = ["2024-02-15", "2024-02-16", "2024-04-10", "2024-04-11"].map(
      (date) => computeCompany(filer, date).fundamentals.value?.figures.revenue.value,
    );
    expect(revenues).toEqual([undefined, 1_000, 1_000, 900]);
  });

  test("a discontinued tag gives null, and a company that stopped filing has no fundamentals", () => {
    const filer = buildFiler([
      [
        "10-K",
        "2023-02-15",
        {
          [YEAR_2022]: { Revenues: 800, PaymentsToAcquirePropertyPlantAndEquipment: 30 },
          "2022-12-31": { LongTermDebt: 50, ShortTermInvestments: 40, EntityCommonStockSharesOutstanding: 10 },
        },
      ],
      ["10-K", "2024-02-15", { [YEAR_2023]: { Revenues: 1_000 }, "2023-12-31": { Cash: 5 } }],
    ]);
    expect(computeValues(filer, "2024-03-01")).toMatchObject({
      revenue: 1_000,
      capitalExpenditure: null,
      debt: null,
      cash: null,
      marketCap: null,
    });
    expect(computeCompany(filer, "2025-06-01").fundamentals.missing).toContain("out of date");
  });

  test("a ratio with a denominator that is not positive is null", () => {
    const filer = buildAnnualFiler(
      { NetIncomeLoss: -50, EarningsPerShareDiluted: -5, [DILUTED_SHARES]: 10 },
      { StockholdersEquity: -20, LongTermDebt: 90 },
    );
    expect(computeValues(filer, "2024-03-01")).toMatchObject({
      netMargin: -0.05,
      marketCap: 1_000,
      priceToEarnings: null,
      priceToBook: null,
      returnOnEquity: null,
      debtToEquity: null,
    });
  });

  test("a bank's revenue is net interest income plus noninterest income, and not its fees", () => {
    const amounts = {
      InterestIncomeExpenseNet: 70,
      NoninterestIncome: 30,
      RevenueFromContractWithCustomerExcludingAssessedTax: 12,
    };
    expect(computeValues(buildFiler([["10-K", "2024-02-15", { [YEAR_2023]: amounts }]]), "2024-03-01").revenue).toBe(
      100,
    );
  });

  test("a price in another currency gives no valuation, and pence are converted to pounds", () => {
    const filer = buildAnnualFiler({ EarningsPerShareDiluted: 0.1, [DILUTED_SHARES]: 10 }, {}, "GBP");
    const inDollars = computeCompany(filer, "2024-03-01").fundamentals.value;
    expect(getValues(inDollars)).toMatchObject({ revenue: 1_000, priceToEarnings: null, marketCap: null });
    expect(inDollars.valuationProblem).toBe("its price is in USD and its figures are in GBP");
    expect(computeValues(filer, "2024-03-01", { close: 200, currency: "GBp" }).priceToEarnings).toBe(20);
  });

  test("a cover page that counts one share class is replaced by the diluted average", () => {
    const filer = buildAnnualFiler({ [DILUTED_SHARES]: 100 }, { EntityCommonStockSharesOutstanding: 30 });
    expect(computeValues(filer, "2024-03-01").sharesOutstanding).toBe(100);
  });

  test.each([
    ["a split", 4, { epsDiluted: 2, sharesOutstanding: 40 }],
    ["a reverse split", 0.1, { epsDiluted: 80, sharesOutstanding: 1 }],
    ["a spin-off that is recorded as a split", 1.054, { epsDiluted: 8, sharesOutstanding: 10 }],
  ])("per-share figures after %s", (_, ratio, expected) => {
    const filer = buildAnnualFiler({ EarningsPerShareDiluted: 8 }, { CommonStockSharesOutstanding: 10 });
    expect(computeValues(filer, "2024-03-01", { splits: [{ date: "2024-02-20", ratio }] })).toMatchObject(expected);
  });

  test.each([[[{ date: "2024-03-20", ratio: 4 }]], [[]]])(
    "trailing EPS spans a split, with price splits %j",
    (splits) => {
      const buildAmounts = (eps, shares) => ({ Revenues: 1, EarningsPerShareDiluted: eps, [DILUTED_SHARES]: shares });
      const filer = buildFiler([
        ["10-Q", "2023-05-01", { "2023-01-01/2023-03-31": buildAmounts(2, 10) }],
        ["10-K", "2024-02-15", { [YEAR_2023]: buildAmounts(8, 10) }],
        [
          "10-Q",
          "2024-05-01",
          { "2023-01-01/2023-03-31": buildAmounts(0.5, 40), "2024-01-01/2024-03-31": buildAmounts(0.75, 40) },
        ],
      ]);
      expect(computeValues(filer, "2024-06-03", { splits }).epsDiluted).toBe(2.25);
    },
  );

  test("prices that are adjusted for a split that they do not list give no valuation", () => {
    const filer = buildFiler([
      [
        "10-K",
        "2024-02-15",
        { [YEAR_2023]: { Revenues: 1, [DILUTED_SHARES]: 10 }, "2023-06-30": { EntityPublicFloat: 950 } },
      ],
    ]);
    const computeMarketCap = (close, splits = []) =>
      computeValues(filer, "2024-03-01", {
        splits,
        bars: ["2023-06-30", "2024-03-01"].map((date) => ({ date, close })),
      }).marketCap;
    expect([computeMarketCap(100), computeMarketCap(25)]).toEqual([1_000, null]);
    expect(computeMarketCap(100, [{ date: "2023-09-01", ratio: 1.781 }])).toBe(1_000);
  });

  test("the fourth quarter is the year minus three quarters if no nine-month amount is reported", () => {
    const quarters = ["2023-01-01/2023-03-31", "2023-04-01/2023-06-30", "2023-07-01/2023-09-30"];
    const periods = Object.fromEntries(quarters.map((period) => [period, { Revenues: 200 }]));
    const filer = buildFiler([["10-K", "2024-02-15", { ...periods, [YEAR_2023]: { Revenues: 1_000 } }]]);
    expect(getValues(computeCompany(filer, "2024-03-01").fundamentals.value.quarters[0]).revenue).toBe(400);
  });

  test("synthetic companies have every metric, four quarters sum to the trailing year, and later filings change nothing", async () => {
    const property = fc.property(fc.nat(1_000), fc.nat(700), (seed, dayOffset) => {
      const date = addDays("2024-01-02", dayOffset);
      const computeUntil = (to) => {
        const facts = generateCompanyFacts({ company: "Acme", seed, from: "2024-01-02", to, firstPrice: 100 });
        return computeCompany(parseFilerFacts(facts).filer, date).fundamentals.value;
      };
      const fundamentals = computeUntil("2026-12-31");
      expect(computeUntil(addDays(date, -1))).toEqual(fundamentals);
      expect(Object.values(getValues(fundamentals))).not.toContain(null);
      expect(fundamentals.filing.url).toBeNull();
      for (const metric of ["revenue", "freeCashFlow"]) {
        const total = fundamentals.quarters.slice(0, 4).reduce((sum, { figures }) => sum + figures[metric].value, 0);
        expect(total).toBe(fundamentals.figures[metric].value);
      }
      expect(formatFundamentals(fundamentals).text.length).toBeLessThan(1_500);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 25 });
  });
});

(hasData ? describe : describe.skip)("fundamentals of public filings", () => {
  const CONTRACT_REVENUE = "RevenueFromContractWithCustomerExcludingAssessedTax";
  const COMPANIES = {
    AAPL: { cik: 320_193, revenueTag: CONTRACT_REVENUE, splits: [{ date: "2020-08-31", ratio: 4 }] },
    NVDA: {
      cik: 1_045_810,
      revenueTag: ["Revenues", CONTRACT_REVENUE],
      splits: [
        { date: "2021-07-20", ratio: 4 },
        { date: "2024-06-10", ratio: 10 },
      ],
    },
    TSLA: {
      cik: 1_318_605,
      splits: [
        { date: "2020-08-31", ratio: 5 },
        { date: "2022-08-25", ratio: 3 },
      ],
    },
    MSFT: { cik: 789_019, revenueTag: CONTRACT_REVENUE, splits: [] },
    JPM: { cik: 19_617, revenueTag: "RevenuesNetOfInterestExpense", splits: [] },
    WMT: { cik: 104_169, splits: [{ date: "2024-02-26", ratio: 3 }] },
  };
  const loadedCompanies = new Map();
  function loadCompany(ticker) {
    if (!loadedCompanies.has(ticker)) {
      const path = getDataPath(`sec/companyfacts/CIK${String(COMPANIES[ticker].cik).padStart(10, "0")}.json.gz`);
      const document = JSON.parse(gunzipSync(readFileSync(path)).toString());
      loadedCompanies.set(ticker, { document, filer: parseFilerFacts(document).filer });
    }
    return loadedCompanies.get(ticker);
  }

  /**
   * The independent calculation. It returns the last fiscal year if no 10-Q follows it. Otherwise it builds every
   * quarter from the differences of the raw cumulative facts, and sums the last four.
   */
  function sumLastFourQuarters(document, tags, date, splits = []) {
    const countMonths = ({ start, end }) => Math.round((Date.parse(end) - Date.parse(start)) / 86_400_000 / 30.4);
    const factByPeriod = new Map();
    const facts = [tags].flat().flatMap((tag) => Object.values(document.facts["us-gaap"][tag].units)[0]);
    for (const fact of facts.toSorted((a, b) => a.filed.localeCompare(b.filed))) {
      if (fact.filed >= date || !fact.form.startsWith("10-")) continue;
      const laterSplits = splits.filter((split) => split.date > fact.filed && split.date <= date);
      const val = laterSplits.reduce((value, { ratio }) => value / ratio, fact.val);
      factByPeriod.set(fact.start + fact.end, { ...fact, val });
    }
    const periods = [...factByPeriod.values()].sort((a, b) => a.end.localeCompare(b.end));
    const year = periods.findLast((period) => countMonths(period) === 12);
    if (year.end === periods.at(-1).end) return year.val;
    const quarters = [year.start, addDays(year.end, 1)].flatMap((start) =>
      periods
        .filter((period) => period.start === start)
        .map(({ val }, index, cumulative) => val - (cumulative[index - 1]?.val ?? 0)),
    );
    return quarters.slice(-4).reduce((total, value) => total + value);
  }

  test.each(Object.keys(COMPANIES))("trailing figures of %s agree with an independent calculation", (ticker) => {
    const { document, filer } = loadCompany(ticker);
    const { revenueTag = "Revenues", splits } = COMPANIES[ticker];
    const dates = ["2020-09-15", "2020-11-16", "2021-06-15", "2021-09-15", "2022-03-31", "2022-09-01", "2022-12-01"];
    if (ticker !== "TSLA")
      dates.push("2024-03-01", "2024-06-07", "2024-06-10", "2024-09-03", "2025-06-02", "2026-06-01");
    for (const date of dates) {
      const values = computeValues(filer, date, { splits: splits.filter((split) => split.date <= date) });
      expect({ date, ...values }).toMatchObject({
        date,
        revenue: sumLastFourQuarters(document, revenueTag, date),
        netIncome: sumLastFourQuarters(document, "NetIncomeLoss", date),
        operatingCashFlow: sumLastFourQuarters(document, "NetCashProvidedByUsedInOperatingActivities", date),
        epsDiluted: expect.closeTo(sumLastFourQuarters(document, "EarningsPerShareDiluted", date, splits), 6),
      });
    }
  });

  test("figures agree with the amounts that the companies published", () => {
    const nvidia = computeCompany(loadCompany("NVDA").filer, "2024-09-03").fundamentals.value;
    // No split is passed, so the one of June 2024 is inferred from the restated 10-Q.
    expect(getValues(nvidia)).toMatchObject({
      epsDiluted: expect.closeTo(2.13, 2),
      capitalExpenditure: 1_878e6,
      sharesOutstanding: 24_530e6,
    });
    const apple = computeCompany(loadCompany("AAPL").filer, "2024-11-04").fundamentals.value;
    expect(getValues(apple)).toMatchObject({ revenue: 391_035e6, cash: 65_171e6, debt: 106_629e6 });
    expect(getValues(apple.quarters[0])).toMatchObject({ revenue: 94_930e6, operatingCashFlow: 26_811e6 });
    expect(apple.filing).toMatchObject({ form: "10-K", accession: "0000320193-24-000123" });
    expect(computeValues(loadCompany("WMT").filer, "2025-03-17").revenue).toBe(680_985e6);
    expect(computeValues(loadCompany("JPM").filer, "2026-02-17")).toMatchObject({
      revenue: 182_447e6,
      freeCashFlow: null,
    });
  });

  test("a backtest's figures have the hash that they had when they were extracted from the raw documents", () => {
    const hash = createHash("sha256");
    for (const ticker of Object.keys(COMPANIES))
      hash.update(JSON.stringify(listFiledFigures([loadCompany(ticker).filer])));
    expect(hash.digest("hex")).toBe("9e03b427315d80fd161ca87bf7f6a953cef27d44f8f76e2856307efff77e4e97");
  });
});

describe("screens", () => {
  test.each([
    ["priceToEarnings < 20", "priceToEarnings", "<", 20],
    ["pe<20", "priceToEarnings", "<", 20],
    ["P/E ≤ 20x", "priceToEarnings", "<=", 20],
    ["revenue_growth >= 15%", "revenueGrowth", ">=", 0.15],
    ["Net Margin > 0.2", "netMargin", ">", 0.2],
    ["change30 < -7.5 %", "change30", "<", -0.075],
    ["marketCap > 10B", "marketCap", ">", 1e10],
    ["revenueTtm > $1.1 billion", "revenue", ">", 1.1e9],
    ["fcf > 1,000,000", "freeCashFlow", ">", 1e6],
    ["netIncome > 0", "netIncome", ">", 0],
    ["price > average200", "price", ">", "average200"],
    ["price > 200-day average", "price", ">", "average200"],
  ])("%s is parsed", (text, field, operator, operand) => {
    expect(parseConditions([text])).toEqual([{ field, operator, operand }]);
  });

  test("conditions are split at `and`, and at a comma", () => {
    expect(parseConditions(["pe<20 AND roe>15%, pb<3", "", "price>5"])).toHaveLength(4);
  });

  test.each([
    ["netMargin > 20", /ambiguous. Write 20%, or 2000% if you mean the fraction/],
    ["marketCap > 10", /ambiguous. Write 10M/],
    ["revenuGrowth > 5%", /Did you mean revenueGrowth\?\nThe fields are revenue, /],
    ["constructor > 5", /is not a field/],
    ["pe < 20%", /cannot have the suffix "%"/],
    ["pe < 1,5", /is not a number/],
    ["price > -average200", /is not a field/],
    ["price > 2 * average200", /is not a number/],
    ["pe", /is not a condition/],
    ["10 < pe < 20", /is not a condition/],
    ["pe < 10 or pb < 1", /only by "and"/],
    ["price > revenue", /different units/],
  ])("%s is refused", (text, message) => {
    expect(() => parseConditions([text])).toThrow(message);
  });

  test("a sort order has a default direction that a sign or a word overrides", () => {
    const directions = ["pe", "-pe", "marketCap", "market_cap asc", "pe:DESC"].map(
      (text) => parseSortOrder(text).direction,
    );
    expect(directions).toEqual(["asc", "desc", "desc", "asc", "desc"]);
  });

  test("each member matches, fails a condition, or is listed with the reason for its missing data", () => {
    const companies = Object.entries({ CHEAP: 10, FAIR: 6, DEAR: 1, LOSS: -1, NOEPS: [] }).map(([ticker, eps]) =>
      computeCompany(buildAnnualFiler({ EarningsPerShareDiluted: eps }), "2024-03-01", { ticker }),
    );
    const { matches, noData } = screenCompanies(companies, parseScreenQuery(["pe < 20"], "pe desc"));
    expect(matches.map(({ ticker }) => ticker)).toEqual(["FAIR", "CHEAP"]);
    expect(noData).toEqual([
      { ticker: "LOSS", reason: "it has no P/E, because its EPS is not positive" },
      { ticker: "NOEPS", reason: "it has no P/E" },
    ]);
  });
});

describe("tickers of imported files", () => {
  test.each([
    ["data/AAPL.json", "AAPL"],
    ["C:\\data\\brk.b.JSON.gz", "BRK-B"],
    ["msft_companyfacts (1).json", "MSFT"],
    ["ACME.DEMO.json", "ACME.DEMO"],
    ["CIK0000320193.json.gz", undefined],
    ["companyfacts.json", undefined],
    ["apple.json", undefined],
  ])("the name %s gives %s", (name, expected) => {
    expect(findTickerInFileName(name)).toBe(expected);
  });

  test("a CIK gives its share classes, and not its preferred shares or notes", () => {
    const entries = ["GOOGL", "GOOG", "GOOGL-PA", "AMJB"].map((ticker, index) => [index, { cik_str: 1, ticker }]);
    expect(parseTickerList(Object.fromEntries(entries)).get(1)).toEqual(["GOOGL", "GOOG"]);
  });
});
