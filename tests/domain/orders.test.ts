import { expect, test } from "@jest/globals";
import Big from "big.js";
import * as fc from "fast-check";
import { applyEntry, sumShares } from "../../domain/portfolio/ledger.ts";
import { executeOrders } from "../../domain/portfolio/orders.ts";
import { computePricedBalance, toValuation } from "../../domain/portfolio/valuation.ts";
import { buildQuote, SEEDED, buildTrade } from "../support/fixtures.ts";

const rules = { maxTrades: 5, feeRate: "0.01", maxSlippage: "0.03" };
const buildOrder = (action, ticker, quantity, overrides = {}) => {
  const prices = { checkedPrice: "100.00", approvedPrice: "100.00", stopLossPrice: "90.00", takeProfitPrice: "150.00" };
  return {
    line: 1,
    action,
    ticker,
    name: ticker,
    quantity: String(quantity),
    reasoning: "",
    rules,
    ...prices,
    ...overrides,
  };
};
const buildBalance = (cash, heldShareCount = 0) => ({
  cash,
  lots: heldShareCount
    ? applyEntry({ cash, lots: [] }, buildTrade("BUY", "2025-01-02", heldShareCount, 100, { ticker: "HELD" })).lots
    : [],
});
const executeTestOrders = (balance, orders, prices, filled = []) =>
  executeOrders(
    balance,
    orders,
    ({ ticker }) => (prices[ticker] ? { price: prices[ticker], date: "2025-03-14" } : { waitReason: "Halted." }),
    filled,
  ).map(([, result]) => result);

test.each([
  ["103.00", "filled", /^$/],
  ["103.0001", "unfilled", "more than 3% above"],
  ["90.01", "filled", /^$/],
  ["90.00", "unfilled", "The stop of 90.00 is not below the price of 90.00"],
])("a buy approved at 100 with a stop of 90, at a market price of %s, is %s", (price, status, note) => {
  const [result] = executeTestOrders(buildBalance("5000.00"), [buildOrder("BUY", "A", 10)], { A: price });
  expect(result.status).toEqual(status);
  expect(result.note ?? "").toEqual(expect.stringMatching(note));
});

test("a sell fills at any price", () => {
  expect(
    executeTestOrders(buildBalance("0.00", 10), [buildOrder("SELL", "HELD", 10)], { HELD: "40.00" }),
  ).toMatchObject([{ trade: { price: "40.00", fee: "4.00" } }]);
});

test("a buy's quantity is reduced to the available cash after a price rise", () => {
  expect(executeTestOrders(buildBalance("1010.00"), [buildOrder("BUY", "A", 10)], { A: "102.00" })).toMatchObject([
    { trade: { quantity: "9" }, note: expect.stringContaining("Shrunk from 10") },
  ]);
});

test("a buy's quantity is reduced when the sell that funds it has lower proceeds, in the same or an earlier call", () => {
  const buy = buildOrder("BUY", "A", 9);
  const sell = buildOrder("SELL", "HELD", 10);
  const [sellResult, buyResult] = executeTestOrders(buildBalance("0.00", 10), [buy, sell], {
    A: "100.00",
    HELD: "80.00",
  });
  expect(sellResult.trade.kind).toBe("SELL");
  expect(buyResult.trade.quantity).toBe("7");
  expect(
    executeTestOrders(buildBalance("792.00"), [buy], { A: "100.00" }, [{ order: sell, trade: sellResult.trade }])[0]
      .trade.quantity,
  ).toBe("7");
});

test("a buy whose cash was spent by another approval is not partially filled", () => {
  expect(executeTestOrders(buildBalance("394.00"), [buildOrder("BUY", "A", 6)], { A: "100.00" })).toMatchObject([
    { status: "unfilled" },
  ]);
});

test("buys wait while a sell is waiting", () => {
  const results = executeTestOrders(
    buildBalance("5000.00", 10),
    [buildOrder("BUY", "A", 1), buildOrder("SELL", "HELD", 10)],
    { A: "100.00" },
  );
  expect(results.map(({ status }) => status)).toEqual(["waiting", "waiting"]);
});

test("cash and shares are never negative, for any orders and prices", async () => {
  const price = fc.integer({ min: 1, max: 1_500_000 }).map((units) => (units / 10_000).toFixed(4));
  const line = fc.tuple(fc.constantFrom("BUY", "SELL"), fc.constantFrom("A", "HELD"), fc.integer({ min: 1, max: 30 }));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), price, price, fc.nat(300_000), (lines, A, HELD, cents) => {
      let balance = buildBalance((cents / 100).toFixed(2), 10);
      for (const result of executeTestOrders(
        balance,
        lines.map((args) => buildOrder(...args, { stopLossPrice: null })),
        { A, HELD },
      )) {
        if (result.trade) balance = applyEntry(balance, result.trade);
        expect(balance.cash).toMatch(/^\d+\.\d\d$/);
        expect(sumShares(balance.lots, "HELD").gte(0)).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("a trade at an unchanged price reduces the value by exactly its fee", async () => {
  await fc.assert(
    fc.property(
      fc.constantFrom("BUY", "SELL"),
      fc.integer({ min: 1, max: 10 }),
      fc.integer({ min: 9_001, max: 10_300 }),
      (action, shares, cents) => {
        const initialBalance = buildBalance("5000.00", 10);
        const price = (cents / 100).toFixed(2);
        const [{ trade: filled }] = executeTestOrders(initialBalance, [buildOrder(action, "HELD", shares)], {
          HELD: price,
        });
        const computeValue = (balance) =>
          computePricedBalance(balance, (ticker) => ({ value: buildQuote(ticker, price) })).value;
        expect(
          Big(computeValue(initialBalance))
            .minus(computeValue(applyEntry(initialBalance, filled)))
            .toFixed(2),
        ).toBe(filled.fee);
      },
    ),
    SEEDED,
  );
});

test("10 shares at 90 with a stop of 80 are 5 at 180 with a stop of 160 after a 1-for-2 split, and no gain", () => {
  const balanceAfterBuy = applyEntry(
    { cash: "900.00", lots: [] },
    buildTrade("BUY", "2025-01-02", 10, 90, { stopLossPrice: "80.00" }),
  );
  const balanceAfterSplit = applyEntry(balanceAfterBuy, {
    kind: "SPLIT",
    date: "2025-02-03",
    ticker: "ACME",
    ratio: "0.5",
  });
  expect(
    toValuation(computePricedBalance(balanceAfterSplit, () => ({ value: buildQuote("ACME", 180) }))).holdings,
  ).toMatchObject([{ quantity: "5", averageCost: "180.00", stopLossPrice: "160.00", gain: "0.00" }]);
});

test.each([[{ missing: "Yahoo failed" }], [{ value: buildQuote("HELD", 0) }]])(
  "a holding with no usable quote keeps its last price: %j",
  (quoteResult) => {
    expect(toValuation(computePricedBalance(buildBalance("0.00", 10), () => quoteResult))).toMatchObject({
      value: "1000.00",
      holdings: [{ priceProblem: expect.any(String) }],
    });
  },
);
