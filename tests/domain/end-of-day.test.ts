import { expect, test } from "@jest/globals";
import { addDays } from "../../domain/core/dates.ts";
import { computePerformance } from "../../domain/core/statistics.ts";
import { getNextTradingDay } from "../../domain/market/calendar.ts";
import { REPLAY_FILL_POLICY, LIVE_FILL_POLICY } from "../../domain/market/market.ts";
import { applyEntryToAccount } from "../../domain/portfolio/account-state.ts";
import { listClosedTrades } from "../../domain/portfolio/closed-trades.ts";
import { processEndOfDay } from "../../domain/portfolio/end-of-day.ts";
import { buildTradePosting } from "../../domain/portfolio/ledger.ts";
import { computeResult } from "../../domain/portfolio/performance.ts";
import { SEEDED, buildTrade } from "../support/fixtures.ts";

import * as fc from "fast-check";

const BUY_DATE = "2025-03-03";

function buildAccount(...buys) {
  const emptyAccount = {
    cash: "10000.00",
    lots: [],
    lastProcessedDate: null,
    marks: {},
    shadowOrders: [],
    soldSince: [],
    formerTickers: {},
  };
  return buys.reduce((account, overrides, index) => {
    const buy = buildTrade("BUY", BUY_DATE, 10, 100, {
      stopLossPrice: "95.00",
      takeProfitPrice: "110.00",
      ...overrides,
    });
    return applyEntryToAccount(account, buildTradePosting(`buy-${index}`, buy).entry);
  }, emptyAccount);
}

/** Each of `rows` is [open, high, low, close], on consecutive trading days from `BUY_DATE`. */
function buildMarketData(rows, { splits = [], dividends = [] } = {}) {
  let date = addDays(BUY_DATE, -1);
  const bars = rows.map(([open, high, low, close]) => ({
    date: (date = getNextTradingDay(date)),
    open,
    high,
    low,
    close,
    volume: 1,
    payoutFactor: 1,
  }));
  const series = new Map([["ACME", { ticker: "ACME", currency: "USD", bars, splits, dividends }]]);
  return {
    through: date,
    fillPolicy: LIVE_FILL_POLICY,
    crypto: false,
    feeRate: "0",
    series,
    splits: () => splits,
    findConversion: () => ({}),
  };
}
const FLAT_BAR = [100, 100, 100, 100];
const listSells = ({ postings }) =>
  postings.filter(({ entry }) => entry.kind === "SELL").map(({ entry }) => [entry.date, entry.price]);

test.each([
  ["a stop fills at the stop price", [99, 99, 90, 98], "95.00"],
  ["a target fills at the target price", [101, 115, 100, 102], "110.00"],
  ["a gap down fills at the open", [80, 85, 79, 84], "80.00"],
  ["a gap up fills at the open", [120, 125, 118, 119], "120.00"],
  ["the stop takes precedence when a bar reaches both the stop and the target", [100, 115, 90, 100], "95.00"],
  ["a bar with only a close fills at the close", [null, null, null, 91], "91.00"],
])("%s", (_, bar, price) => {
  expect(listSells(processEndOfDay(buildAccount({}), buildMarketData([FLAT_BAR, bar])))).toEqual([
    ["2025-03-04", price],
  ]);
});

test("only prices after the buy can trigger its stop", () => {
  const intradayLowMarket = buildMarketData([[100, 101, 90, 100]]);
  expect(listSells(processEndOfDay(buildAccount({}), intradayLowMarket))).toEqual([]);
  expect(listSells(processEndOfDay(buildAccount({ atOpen: true }), intradayLowMarket))).toEqual([[BUY_DATE, "95.00"]]);
  expect(listSells(processEndOfDay(buildAccount({}), buildMarketData([[104, 105, 90, 92]])))).toEqual([
    [BUY_DATE, "95.00"],
  ]);
});

test("each lot has its own stop and target", () => {
  const result = processEndOfDay(
    buildAccount({ stopLossPrice: "80.00" }, { quantity: "3" }),
    buildMarketData([FLAT_BAR, [99, 99, 90, 98]]),
  );
  expect(result.lots).toMatchObject([{ quantity: "10", stopLossPrice: "80.00" }]);
  expect(result.cash).toBe("8985.00");
});

test("a reverse split adjusts the quantity, price and stop, and does not change the value", () => {
  const account = buildAccount({ price: "90.00", stopLossPrice: "80.00" });
  const result = processEndOfDay(
    account,
    buildMarketData(
      [
        [90, 90, 90, 90],
        [180, 180, 180, 180],
      ],
      { splits: [{ date: "2025-03-04", ratio: 0.5 }] },
    ),
  );
  expect(result.lots).toMatchObject([{ quantity: "5", price: "180.00", stopLossPrice: "160.00" }]);
  expect(result.closes.map(({ value }) => value)).toEqual(["10000.00", "10000.00"]);
});

test("a dividend is paid on shares held at the previous close, even if the stop triggers on the ex-dividend date", () => {
  const dividends = [BUY_DATE, "2025-03-04", "2025-03-05"].map((date) => ({ date, amount: 1 }));
  const { postings } = processEndOfDay(
    buildAccount({}),
    buildMarketData([FLAT_BAR, [99, 99, 90, 98], FLAT_BAR], { dividends }),
  );
  expect(postings.map(({ entry }) => [entry.kind, entry.date])).toEqual([
    ["DIVIDEND", "2025-03-04"],
    ["SELL", "2025-03-04"],
  ]);
});

test("shares that are sold on the ex-dividend date receive the dividend once", () => {
  const market = buildMarketData([FLAT_BAR, FLAT_BAR, FLAT_BAR], { dividends: [{ date: "2025-03-04", amount: 1 }] });
  const accountAfterSale = applyEntryToAccount(
    processEndOfDay(buildAccount({}), { ...market, through: BUY_DATE }),
    buildTrade("SELL", "2025-03-04", 10, 100),
  );
  expect(processEndOfDay(processEndOfDay(accountAfterSale, market), market)).toMatchObject({
    cash: "10010.00",
    soldSince: [],
  });
});

test("a stop sale's loss is computed from its own lot", () => {
  const buys = [buildTrade("BUY", BUY_DATE, 10, 100, { lot: "a" }), buildTrade("BUY", BUY_DATE, 10, 200, { lot: "b" })];
  expect(listClosedTrades([...buys, buildTrade("SELL", "2025-03-04", 10, 190, { lot: "b" })])).toMatchObject([
    { profit: "-100.00" },
  ]);
});

test("closing values are market values, and a holding with no later bars uses its last close", () => {
  const { closes } = processEndOfDay(buildAccount({}), {
    ...buildMarketData([FLAT_BAR, [104, 104, 104, 104]]),
    through: "2025-03-06",
  });
  expect(closes.map(({ value }) => value)).toEqual(["10000.00", "10040.00", "10040.00", "10040.00"]);
});

test("a bar that arrives after its date was processed still triggers the stop", () => {
  const accountWithoutBars = processEndOfDay(buildAccount({}), {
    ...buildMarketData([FLAT_BAR]),
    through: "2025-03-05",
  });
  expect(
    listSells(processEndOfDay(accountWithoutBars, buildMarketData([FLAT_BAR, [99, 99, 90, 98], FLAT_BAR, FLAT_BAR]))),
  ).toEqual([["2025-03-04", "95.00"]]);
});

test("processing all days in one call equals processing them one day at a time", async () => {
  const priceArbitrary = fc.integer({ min: 88, max: 114 });
  const bar = fc
    .tuple(priceArbitrary, priceArbitrary)
    .map(([open, close]) => [open, Math.max(open, close) + 1, Math.min(open, close) - 1, close]);
  await fc.assert(
    fc.property(
      fc.array(bar, { minLength: 6, maxLength: 15 }),
      fc.constantFrom(LIVE_FILL_POLICY, REPLAY_FILL_POLICY),
      (rows, fillPolicy) => {
        const splitRows = rows.map((row, dayIndex) => (dayIndex < 3 ? row : row.map((price) => price / 2)));
        const events = {
          splits: [{ date: "2025-03-06", ratio: 2 }],
          dividends: [{ date: "2025-03-07", amount: 0.25 }],
        };
        const market = { ...buildMarketData(splitRows, events), fillPolicy };
        const initialAccount = buildAccount({}, { stopLossPrice: "88.00", takeProfitPrice: "114.00" });
        let account = initialAccount;
        let postings = [];
        let closes = new Map();
        for (let through = BUY_DATE; through <= market.through; through = addDays(through, 1)) {
          account = processEndOfDay(account, { ...market, through });
          postings.push(...account.postings);
          for (const { date, value } of account.closes) closes.set(date, value);
        }
        const batchResult = processEndOfDay(initialAccount, market);
        expect(postings).toEqual(batchResult.postings);
        expect([...closes]).toEqual(batchResult.closes.map(({ date, value }) => [date, value]));
      },
    ),
    SEEDED,
  );
});

test("maximum drawdown, annual growth and beta are computed from the value series", () => {
  expect(computePerformance([100, 90, 75]).maxDrawdown).toBe(0.25);
  const basis = {
    dates: ["2024-01-01", "2024-06-01", "2025-01-01"],
    start: "100",
    benchmark: ["100", "110", "121"],
    crypto: false,
  };
  expect(computeResult(["100", "120", "200"], null, basis).annualGrowth).toBeCloseTo(1, 1);
  expect(computeResult(["100", "120", "96"], null, { ...basis, benchmark: ["100", "110", "99"] }).beta).toBeCloseTo(2);
});
