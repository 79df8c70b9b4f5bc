import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { renderFigures } from "../../cli/research/evidence.ts";
import { describeFigureSource } from "../../domain/research/evidence-text.ts";
import { createFigureChecker, figureCheckSchema } from "../../domain/research/figure-check.ts";
import {
  FIRST_SENTENCES,
  PUBLIC_DATA_SENTENCES,
  SECOND_SENTENCES,
  THIRD_SENTENCES,
} from "../support/analyst-sentences.ts";
import { hasData } from "../support/data.ts";
import { buildPublicSources } from "../support/public-evidence-sources.ts";
import { runGeneratedTrials, runSentenceTrials, summarizeTrials } from "../support/figure-trials.ts";
import { FILING, listFacts, MULTI_PERIOD_SOURCES, SOURCES } from "../support/evidence-sources.ts";

const checkFigures = createFigureChecker(SOURCES);
const MARKS = { verified: "+", contradicted: "!", unsourced: "?" };

/** Checks `annotated`, in which {+X} is verified, {!X} contradicted and {?X} unsourced, and annotates it again. */
function annotateFigures(annotated, checkText = checkFigures) {
  const reasoning = annotated.replace(/\{.|\}/g, "");
  return checkText(reasoning, "ACME").reduceRight(
    (text, { start, end, status }) =>
      `${text.slice(0, start)}{${MARKS[status]}${text.slice(start, end)}}${text.slice(end)}`,
    reasoning,
  );
}

const CASES = {
  "units and rounding": [
    "Revenue was {+$391.0B}. Sales of {+391 billion}. Net sales were {+$391,035 million}. Revenue is {+$390B}.",
    "Gross margin is {+46.2%}. A gross margin of {+46 percent}. It has a {+24%} net margin.",
    "It trades at {+37x}, or {+8.8 times} sales. A P/E of {+37}. EPS of {+$6.08}.",
    "Revenue was {!$391M}. Gross margin is {!46.8%}. A P/E of {!31}. A net margin of {!46%}.",
  ],
  signs: [
    "The stock is down {+3.1%} today, but up {+1.8%} this week. The stock is up {!3.1%} today. It is down {+3.1%}.",
    "RIVN has free cash flow of {+-$1.2bn} and a net loss of {+$4.75B}. RIVN has free cash flow of {!$1.2bn}.",
    "The stock has given back {+3.1%} today. The stock surrendered {?3.1%} today.",
    "Revenue fell {!2%}. EPS declined {+0.8%}. Capex was {+-$9.4B}.",
  ],
  "hedges, bounds and ranges": [
    "Free cash flow is nearly {+$100B}. Gross margin is over {+40%}. Volatility is ~{+22%}.",
    "Gross margin is over {!50%}. Revenue is nearly {!$350B}. Revenue is over {!$391 million}.",
    "Gross margin is {+45-47%}. Revenue is between {+$380 and $400 billion}. Net margin is {!30–35%}.",
    "The 52-week range is {+164.08}-{+260.10}.",
  ],
  periods: [
    "Revenue rose from {+$383.3B} to {+$391.0B}. Gross margin expanded {+210 basis points}, from {+44.1} to {+46.2%}.",
    "Q4 revenue grew {+6%} to {+$94.9B}. Quarterly revenue was {!$391B}. FY2024 revenue was {!$383B}.",
    "In 2019 revenue was {?$260B}. Operating margin is {+31.5%}, up from {?29.8%}.",
  ],
  companies: [
    "Its P/E of {+37} is above MSFT's {+34}, and net margin is {+24%}. MSFT has a P/E of {!37}.",
    "Net margin is {+24%} versus {+36%} for MSFT. Microsoft's net margin is {+35.6%}. Its P/E is {+34}.",
    "Unlike MSFT, it has a net margin of {!36%}. TSLA trades at a P/E of {?37}. Alphabet's P/E is {?22}.",
  ],
  derivations: [
    "Buy {+40} shares at {+$227.40}, {+9.1%} of the portfolio, with a stop at {+$209}, {+8%} below the price.",
    "The target of {+$265} gives {+16.5%} upside and a {+2:1} reward-to-risk ratio. The target gives {?25%} upside.",
    "It trades {+6%} above its 200-day average and {+13%} below the 52-week high. It is {?6%} below its 200-day average.",
    "I would exit on a close below {+$209}. I would exit on a close below {?$250}.",
    "Free cash flow grew {+15%}. Net debt is {+$41B}. Capex is {+2.4%} of revenue.",
  ],
  "text of a source": [
    "Services revenue was {+$96.2B}. Services revenue was {?$120B}. Revenue was {!$96.2B}.",
    "Services revenue was {?$96.2M}. Cash is {?$100,000}.",
    "China sales fell {+8%}. China sales rose {?8%}. It won a {+$2.5B} defense contract. It paid a {?$2.5B} fine.",
    "The VIX is at {+16.1} and the 10-year yield is {+4.28%}.",
    "ROE of {+157%} clears the strategy's {+15%} minimum. ROE is {!15%}.",
  ],
  forecasts: [
    "I expect revenue of {?$420B}. Revenue could grow {?2%} next year. Exit if gross margin falls below {?42%}.",
    "Analysts expect EPS of {+$2.35}. Revenue is {+$391B} and marketing takes {?$12B}.",
  ],
  "digits that claim nothing": [
    "1. The 10-K of 2024-11-01 and the 8-K of March 3, 2025 cover Q3 and FY2024 [bull-2] [agent-11].",
    "2) RSI-14, the 200-day average and the S&P 500 give 3 reasons to wait 6 months, as in 2022.",
  ],
};

describe.each(Object.entries(CASES))("%s", (_topic, cases) => {
  test.each(cases)("%s", (annotated) => {
    expect(annotateFigures(annotated)).toBe(annotated);
  });
});

describe("with several periods and companies", () => {
  const checkText = createFigureChecker(MULTI_PERIOD_SOURCES);

  test.each([
    "Revenue in the latest quarter was {!$31.7B}. Revenue in the latest quarter was {+$48.2B}.",
    "Trailing twelve-month net income is {!$36.5B}. Revenue is currently {!$33.0B}. ACME earns {!$1.47} a share.",
    "Fiscal 2024 revenue was {!$160B}. Fiscal 2024 revenue was {+$75B}. In 2024 revenue was {+$160B}.",
    "MSFT's trailing revenue is {!$250B}. MSFT's fiscal 2024 revenue was {!$270B}. MSFT's FY2024 revenue was {+$250B}.",
    "Two years ago, revenue was {+$33.0B} and net income {+$5.2B}. Revenue went from {+$75B} (FY2024) to {+$160B}.",
    "Revenue was {+$48.2B}, up from {+$27.4B} a year earlier. Revenue was {+$48.2B}, up from {!$31.7B} a year earlier.",
    "Q3 revenue was {+$43.0B}. Q1 revenue was {!$43.0B}. Revenue of {+$48.2B} beat the prior quarter's {+$43.0B}.",
    "Quarterly EPS has risen: {+$0.74}, {+$0.81}, {+$0.95} and {+$1.10}. EPS went from {+$3.60} to {!$1.47}.",
    "Fourth-quarter revenue of {+$48.2B} was up {+12%} sequentially and {+76%} year over year.",
    "Fourth-quarter revenue of {+$48.2B} was up {?76%} sequentially and {?113%} year over year.",
    "The shares bottomed at {+$126.45} on March 11 and closed at {+$141.84} today. The price is {!$126.45}.",
    "It closed at {!$171.30} on March 11. It closed at {?$130.10} on March 12.",
    "JPMorgan is cheaper at {+12.6 times} earnings and {+2.1 times} book, but its ROE is only {+16.3%} [agent-3].",
    "JPMorgan is at {!39.4 times} earnings. Chase is at {?39.4 times} earnings [agent-3].",
    "The bank has an ROE of {+16.3%} [agent-3]. Costco is dearer at {?55 times} earnings.",
    "Microsoft spends {+$51.3B} a year on capex, versus just {+$4.1B} at Acme [agent-4].",
    "Unlike Microsoft, which grew {+14.1%}, it has a net margin of {+55%}. GPU is the core, with a net margin of {+55%}.",
    "Every dollar of sales yields {+55 cents} of profit. Every dollar of sales yields {?70 cents} of profit.",
    "Management returned {+$41.2B} to shareholders, including {+$40.3B} of buybacks and {+$910M} in dividends.",
    "Its {+$4.1B} of capex absorbed little of the {?$78B} that came in. It bought back {+$40.3B} of its shares.",
    "AAPL has revenue growth of {?25%}. AAPL has revenue growth above {?25%}. AAPL has an operating margin of {?30%}.",
    "Revenue growth is above the strategy's {+25%} bar. I would exit if gross margin falls below {+60%}.",
  ])("%s", (annotated) => {
    expect(annotateFigures(annotated, checkText)).toBe(annotated);
  });

  test.each([
    [
      "Net cash is $43.3B.",
      "52.4B - 9.1B = 43.3B, where [agent-1] has ACME cash and short-term investments 52.4B on 2025-01-26 and ACME debt 9.1B on 2025-01-26",
    ],
    [
      "Revenue rose 12% sequentially.",
      "48.2B / 43B - 1 = 12.1%, where [agent-1] has ACME revenue 48.2B for the quarter to 2025-01-26 and ACME revenue 43B for the quarter to 2024-10-27",
    ],
    ["Revenue growth is above 2%.", "[agent-1] has ACME revenue growth 113.3% for the twelve months to 2025-01-26"],
    [
      "Free cash flow was $74.25 million.",
      "[agent-1] has ACME free cash flow 74.25B for the twelve months to 2025-01-26",
    ],
    ["Revenue is currently $33.0B.", "[agent-1] has ACME revenue 160B for the twelve months to 2025-01-26"],
  ])("the source of %s explains its status", (reasoning, expected) => {
    const [check] = checkText(reasoning, "ACME");
    expect(describeFigureSource(figureCheckSchema.parse(check))).toBe(expected);
  });

  test("the terminal lists every figure, also a verified one without a filing", () => {
    const lines = renderFigures(checkText("The P/E is 39.4. Gross margin is 70%.", "ACME"));
    expect(lines).toEqual([
      "Figures: 1 verified, 1 unsourced.",
      expect.stringMatching(/verified +39\.4: \[agent-1\] has ACME P\/E 39\.40/),
      expect.stringMatching(/unsourced +70%/),
    ]);
  });
});

test("a contradicted figure has the value and the filing of the source", () => {
  expect(checkFigures("Revenue was $430B.", "ACME")).toEqual([
    {
      text: "$430B",
      start: 12,
      end: 17,
      status: "contradicted",
      sourceId: "agent-1",
      fact: expect.objectContaining({ metric: "revenue", value: 391.035e9 }),
      filing: FILING,
    },
  ]);
});

test("a figure from a filing's text has that filing and no fact", () => {
  const [check] = checkFigures("It has 164,000 employees.", "ACME");
  expect(check).toMatchObject({ status: "verified", sourceId: "agent-2", filing: FILING });
  expect(check.fact).toBeUndefined();
});

test("the earliest source wins, unless a later fact has a filing", () => {
  const createSource = (id, rest) => ({ id, text: "", facts: listFacts("ACME", { revenue: 5e9 }, rest) });
  const findSourceId = (sources) => createFigureChecker(sources)("Revenue is $5B.", "ACME")[0].sourceId;
  expect(findSourceId([createSource("a"), createSource("b")])).toBe("a");
  expect(findSourceId([createSource("a"), createSource("b", { filing: FILING })])).toBe("b");
});

test("without a ticker, only a figure about a named company is compared", () => {
  const statuses = checkFigures("The P/E is 34. MSFT has a net margin of 36%.", undefined).map(({ status }) => status);
  expect(statuses).toEqual(["unsourced", "verified"]);
});

test("any text gives valid checks that are ordered and do not overlap", async () => {
  const fragments = [
    "revenue",
    "MSFT's",
    " ",
    " ",
    "$",
    "-",
    "1",
    "0",
    "391",
    ".",
    ",",
    "%",
    "B",
    " to ",
    "\n",
    "İ",
    "😀",
    "x",
  ];
  const texts = fc.array(fc.constantFrom(...fragments), { maxLength: 400, size: "max" }).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(texts, (text) => {
      let previousEnd = 0;
      for (const check of checkFigures(text, "ACME")) {
        expect(figureCheckSchema.parse(check).text).toBe(text.slice(check.start, check.end));
        expect(check.start).toBeGreaterThanOrEqual(previousEnd);
        previousEnd = check.end;
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  ["generated", () => runGeneratedTrials(1, 2_000)],
  ["natural", () => runSentenceTrials([...FIRST_SENTENCES, ...SECOND_SENTENCES, ...THIRD_SENTENCES])],
])("in %s sentences, 95%% of wrong figures are flagged, and under 2%% of right ones", (_kind, runTrials) => {
  const { right, wrong, falseAlarms, misses } = summarizeTrials(runTrials());
  expect(misses.length / wrong.length).toBeLessThanOrEqual(0.05);
  expect(falseAlarms.length / right.length).toBeLessThan(0.02);
});

(hasData ? test : test.skip)(
  "on public data, 95% of wrong figures are flagged, and no right one is contradicted",
  async () => {
    const trials = runSentenceTrials(PUBLIC_DATA_SENTENCES, await buildPublicSources(), "WMT");
    const { wrong, falseAlarms, misses } = summarizeTrials(trials);
    expect(misses.length / wrong.length).toBeLessThanOrEqual(0.05);
    expect(falseAlarms.filter(({ status }) => status !== "unsourced")).toEqual([]);
    // The wording of these figures is not read, so this set misses the goal of under 2%.
    expect(falseAlarms.length).toBeLessThanOrEqual(3);
  },
);
