// Tests of filing parsing and extraction on real 10-Ks.
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { createMockModelClient } from "../../agents/backtest/ticker.ts";
import { createMockExtraction } from "../../agents/filings/mock.ts";
import { runPipeline } from "../../agents/filings/pipeline.ts";
import { loadPrompt } from "../../config/prompts.ts";
import { buildDigest } from "../../domain/filings/brief.ts";
import { formatEvidence } from "../../domain/filings/evidence.ts";
import { checkClaims } from "../../domain/filings/extraction.ts";
import { EXTENDED_AMOUNTS } from "../../domain/filings/figures.ts";
import { readFiling } from "../../domain/filings/read-filing.ts";
import { auditEvidence, computeScore } from "../../domain/filings/score.ts";
import { extractCompanyFactsTruth } from "../../domain/filings/ground-truth.ts";
import { readDataJson, getDataPath, hasData } from "../support/data.ts";

const readGzipFile = (path) => gunzipSync(readFileSync(getDataPath(`sec/${path}`))).toString();
const readCompanyFacts = (cik) => JSON.parse(readGzipFile(`companyfacts/CIK${String(cik).padStart(10, "0")}.json.gz`));

(hasData ? describe : describe.skip)("nine real 10-Ks", () => {
  const filings = new Map();
  beforeAll(() => {
    for (const name of readdirSync(getDataPath("sec/10-k"))) {
      const parsed = readFiling([readGzipFile(`10-k/${name}`)]);
      filings.set(name, {
        ...parsed,
        truth: parsed.truth ?? extractCompanyFactsTruth(readCompanyFacts(parsed.about.cik), parsed.about.accession),
      });
    }
  });
  const findFiling = (prefix) => [...filings].find(([name]) => name.startsWith(prefix))[1];

  const runMock = ({ evidence }) =>
    runPipeline({
      evidence,
      model: { name: "mock", maxOutputTokens: 1, contextTokens: 1e6 },
      skills: {},
      figureSet: 2,
      prompts: loadPrompt,
      createClient: () => createMockModelClient(loadPrompt),
    });

  test("NVIDIA's digest includes marketable securities, and prefers XBRL figures to the mock's", async () => {
    const { truth, ...filing } = findFiling("NVDA");
    const findings = await runMock(filing);
    expect(buildDigest(findings, "mock", truth)).toContain("$8,589 million plus marketable securities $34,621 million");
    const wrongFindings = { ...findings, extraction: { ...findings.extraction, totalRevenue: "1000000" } };
    expect(buildDigest(wrongFindings, "mock", truth)).toMatch(/^as tagged in XBRL: revenue \$130,497 million/);
  });

  test("Merck's statements, whose totals have no labels, are parsed", () => {
    const { evidence } = readFiling([
      gunzipSync(readFileSync(getDataPath("cases/filings/MRK-10-K-2025-02-25.txt.gz"))).toString(),
    ]);
    expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject({
      // Only the note on earnings per share prints the share count.
      dilutedShares: "2541000000",
      totalRevenue: "64168000000",
      totalAssets: "117106000000",
    });
  });

  test("inline XBRL figures match those of an independent parser", () => {
    for (const [name, figures] of Object.entries(readDataJson("sec/10-k-figures.json"))) {
      const amounts = Object.entries(filings.get(name).truth.amounts).map(([figure, value]) => [figure, Number(value)]);
      expect(Object.fromEntries(amounts)).toMatchObject(figures);
    }
  });

  test.each([
    ["AAPL-10-K-2024", 320193, "0000320193-24-000123", "2024-09-28", 391_035, 93_736, 364_980],
    ["AAPL-10-K-2025", 320193, "0000320193-25-000079", "2025-09-27", 416_161, 112_010, 359_241],
    ["MSFT", 789019, "0000950170-25-100235", "2025-06-30", 281_724, 101_832, 619_003],
    ["NVDA", 1045810, "0001045810-25-000023", "2025-01-26", 130_497, 72_880, 111_601],
    ["WMT", 104169, "0000104169-25-000021", "2025-01-31", 680_985, 19_436, 260_823],
    ["JPM", 19617, "0001628280-26-008131", "2025-12-31", 182_447, 57_048, 4_424_900],
  ])("companyfacts gives %s's totals for its own year", (name, cik, accession, periodEnd, ...expectedMillions) => {
    const truth = extractCompanyFactsTruth(readCompanyFacts(cik), accession);
    const { totalRevenue, netIncome, totalAssets } = truth.amounts;
    expect(truth.periodEnd).toBe(periodEnd);
    expect([totalRevenue, netIncome, totalAssets].map((value) => value / 1e6)).toEqual(expectedMillions);
    expect(truth.amounts).toEqual(findFiling(name).truth.amounts);
  });

  test("the evidence is within its size limit, has every section and ground-truth amount, and has no hidden XBRL", () => {
    expect(filings.size).toBe(9);
    for (const { evidence, truth } of filings.values()) {
      expect(formatEvidence(evidence).length).toBeLessThanOrEqual(60_000);
      expect(formatEvidence(evidence)).not.toMatch(/us-gaap|fasb\.org|iso4217/);
      expect(evidence.map(({ kind }) => kind)).toEqual(
        expect.arrayContaining(["income", "balance", "cashFlow", "segments", "risks", "discussion"]),
      );
      expect(auditEvidence(evidence, truth).notInEvidence).toEqual([]);
    }
  });

  test("the mock extracts every figure, and segments that sum to revenue", () => {
    for (const [name, filing] of filings) {
      const extraction = checkClaims(createMockExtraction(filing.evidence), filing.evidence);
      const { misses } = computeScore(filing, {
        extraction,
        judgement: { citation: 1, balance: 1, consistency: 1 },
        tokens: 0,
      });
      expect({ name, misses, withheld: extraction.withheld, hasSegments: extraction.segments.length > 1 }).toEqual({
        name,
        misses: [],
        withheld: [],
        hasSegments: true,
      });
    }
  });

  // Copied from the printed statements, in millions: operating cash flow, capital expenditure, repurchases, shares.
  test.each([
    ["AAPL-10-K-2024", 118_254, 9_447, 94_949, 15_408.095],
    ["AAPL-10-K-2025", 111_482, 12_715, 90_711, 15_004.697],
    ["AMZN", 115_877, 82_999, null, 10_721],
    ["JPM", -147_782, null, 31_591, 2_781.5],
    ["META", 91_328, 37_256, 30_125, 2_614],
    ["MSFT", 136_162, 64_551, 18_420, 7_465],
    ["NVDA", 64_089, 3_236, 33_706, 24_804],
    ["TSLA", 14_923, 11_339, null, 3_498],
    ["WMT", 36_443, 23_783, 4_494, 8_081],
  ])("XBRL and the mock give %s's printed cash flows and share count", (name, ...expectedMillions) => {
    const { evidence, truth } = findFiling(name);
    for (const amounts of [truth.amounts, checkClaims(createMockExtraction(evidence), evidence)])
      expect(EXTENDED_AMOUNTS.map((figure) => amounts[figure] && amounts[figure] / 1e6)).toEqual(expectedMillions);
  });

  test("a bank has no gross profit or operating income", () => {
    const { evidence } = findFiling("JPM");
    expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject({
      sector: "bank",
      costOfRevenue: null,
      grossProfit: null,
      operatingMargin: null,
    });
  });
});
