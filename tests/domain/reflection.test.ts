import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { addDays } from "../../domain/core/dates.ts";
import { listClosedTrades } from "../../domain/portfolio/closed-trades.ts";
import { applyEntry, EMPTY_BALANCE } from "../../domain/portfolio/ledger.ts";
import { buildReflection } from "../../domain/portfolio/reflection.ts";
import { SEEDED, buildTrade } from "../support/fixtures.ts";

const getDate = (offset) => addDays("2025-01-01", offset);
/** Each of `roundTrips` is [profit, heldDays, reasoning] for one share that is bought at 100 and then sold. */
const reflectOnTrades = (...roundTrips) =>
  buildReflection(
    roundTrips.flatMap(([profit, heldDays, reasoning = ""], index) => [
      buildTrade("BUY", getDate(0), 1, 100, { ticker: `T${index}`, reasoning }),
      buildTrade("SELL", getDate(heldDays), 1, 100 + profit, { ticker: `T${index}` }),
    ]),
  );

test("buying 10 and selling 5 and 5 closes two trades, after fees", () => {
  const entries = [
    buildTrade("BUY", getDate(0), 10, 100, { fee: "10.00" }),
    buildTrade("SELL", getDate(3), 5, 110, { fee: "5.50" }),
    buildTrade("SELL", getDate(10), 5, 101, { fee: "5.05" }),
  ];
  expect(listClosedTrades(entries)).toMatchObject([
    { profit: "39.50", heldDays: 3 },
    { profit: "-5.05", heldDays: 10 },
  ]);
});

test("a sell closes the oldest lot first, across a split", () => {
  const entries = [
    buildTrade("BUY", getDate(0), 2, 100),
    { kind: "SPLIT", date: getDate(5), ticker: "ACME", ratio: "2" },
    buildTrade("BUY", getDate(6), 4, 60),
    buildTrade("SELL", getDate(8), 5, 55),
  ];
  expect(listClosedTrades(entries).map(({ profit }) => profit)).toEqual(["20.00", "-5.00"]);
});

test("after all shares are sold, realized profit equals the change in cash, to the cent", async () => {
  const fill = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 99_999 }), fc.nat(999));
  await fc.assert(
    fc.property(fc.array(fill, { minLength: 1, maxLength: 8 }), (fills) => {
      const buildOrderedTrade = (kind, [shares, cents, fee]) =>
        buildTrade(kind, getDate(0), shares, cents / 100, { fee: (fee / 100).toFixed(2) });
      const entries = [
        ...fills.map((buyFill) => buildOrderedTrade("BUY", buyFill)),
        ...fills.toReversed().map(([shares, cents, fee]) => buildOrderedTrade("SELL", [shares, cents + 37, fee])),
      ];
      expect(buildReflection(entries).realizedProfit).toBe(entries.reduce(applyEntry, EMPTY_BALANCE).cash);
    }),
    SEEDED,
  );
});

test("short winning trades and long losing trades produce the bias flags, warnings and insights", () => {
  const reflection = reflectOnTrades([5, 2, "Best idea"], [-20, 60, "Worst idea"], [3, 2], [-4, 40], [1, 1]);
  expect(reflection).toMatchObject({
    wins: 3,
    losses: 2,
    winRate: 0.6,
    averageGain: "3.00",
    averageLoss: "12.00",
    loserDays: 50,
    realizedProfit: "-15.00",
    best: { profit: "5.00", buyReasoning: "Best idea" },
    worst: { profit: "-20.00", buyReasoning: "Worst idea" },
    biases: { quickTrades: 3, overtrading: true, earlyProfitTaking: true, lossAversion: true },
  });
  expect(reflection.warnings.join()).toMatch(/average loss.*Cutting winners.*Holding losers.*Overtrading/);
  expect(reflection.insights.join()).toMatch(/Most trades win.*win rate of 80%.*weeks/);
});

test("a value equal to a threshold does not trigger a bias or a warning", () => {
  expect(reflectOnTrades([9, 7], [9, 6], [-1, 21], [-1, 6]).biases).toMatchObject({
    quickTrades: 2,
    overtrading: false,
  });
  expect(reflectOnTrades([9, 10], [-1, 30]).biases).toMatchObject({ earlyProfitTaking: false, lossAversion: false });
  expect(reflectOnTrades([9, 9], [9, 9], [-1, 9], [-1, 9], [-1, 9]).warnings).toEqual([]);
});

test("a low win rate is a warning only with at least five trades", () => {
  expect(reflectOnTrades([9, 9], [-1, 9], [-1, 9], [-1, 9]).warnings).toEqual([]);
  expect(reflectOnTrades([9, 9], [-1, 9], [-1, 9], [-1, 9], [-1, 9]).warnings).toEqual(["Low win rate: 20%."]);
});

test("keyword matching does not classify 'opportunity' as FOMO or 'diversification' as RSI", () => {
  const reflection = reflectOnTrades(
    [1, 9, "A fine opportunity"],
    [1, 9, "For diversification"],
    [1, 9, "Earnings beat, with no earnings miss"],
  );
  expect(reflection.biases.fomoBuys).toBe(0);
  expect(reflection.insights.at(-1)).toBe("Buys rest on one theme: earnings.");
  expect(reflectOnTrades([1, 9, "Don't want to miss the rally"], [1, 9, "To the moon!"]).biases.fomoBuys).toBe(2);
});

test("with no closed trades the statistics are null, not zero", () => {
  expect(buildReflection([buildTrade("BUY", getDate(0), 1, 100)])).toMatchObject({
    winRate: null,
    averageGain: null,
    best: null,
    warnings: [],
  });
});
