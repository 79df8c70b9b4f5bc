// Tests of Kalshi fees, pricing, order sequencing, positions, the arbitrage scanner and the mock analyst.
import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { z } from "zod";
import { createMockAnswer } from "../../agents/prediction/mock.ts";
import { computePositions } from "../../domain/prediction/account.ts";
import {
  computePosterior,
  computeCalibration,
  computeKellyStake,
  simulateBets,
} from "../../domain/prediction/arithmetic.ts";
import { findNextOrder, buildUnwindLegs } from "../../domain/prediction/execution.ts";
import { computeFee, DEFAULT_FEES } from "../../domain/prediction/fees.ts";
import { listProposalCosts } from "../../domain/prediction/labels.ts";
import { getBestQuotes, findValidPrice } from "../../domain/prediction/market.ts";
import { validateLimits, buildPricedLegs, sumLegCosts } from "../../domain/prediction/pricing.ts";
import { confirmArbitrage, findArbitrageCandidates } from "../../domain/prediction/scanner.ts";
import { listUnhedgedLegs } from "../../domain/prediction/unwind.ts";
import { bookSchema, eventSchema, marketSchema } from "../../providers/kalshi/wire.ts";
import { readDataJson, hasData } from "../support/data.ts";

const LIMITS = { positionUsd: "100", totalUsd: "1000", orderContracts: 50, slippage: "0.03" };
const CENT_PRICE_RANGES = [{ start: "0", end: "1", step: "0.01" }];
const buildLevels = (...pairs) => pairs.map(([price, count]) => ({ price: String(price), count: String(count) }));
const buildMarket = (ticker, yesBid, yesAsk, overrides) => ({
  ticker,
  outcome: ticker,
  status: "active",
  yesBid,
  yesAsk,
  closeTime: "2030",
  rules: "If so, Yes.",
  moreRules: "A tie is No.",
  strikeType: null,
  floorStrike: null,
  capStrike: null,
  customStrike: null,
  priceRanges: CENT_PRICE_RANGES,
  ...overrides,
});
const buildListing = (yes, no) => ({
  market: buildMarket("M"),
  title: "",
  fees: DEFAULT_FEES,
  book: { yes: buildLevels(...yes), no: buildLevels(...no) },
});
const buildLegRequest = (name, overrides) => ({
  market: name,
  action: "buy",
  side: "yes",
  quantity: "20",
  ...overrides,
});

(hasData ? describe : describe.skip)("recorded Kalshi responses", () => {
  const parseEvents = (name) => z.array(eventSchema).parse(readDataJson(`kalshi/dollars/${name}.json`).events);

  test("the best quotes of an order book match the market's bid and ask, regardless of level order", () => {
    const rawBook = readDataJson("kalshi/dollars/orderbook.json");
    const { market: rawMarket } = readDataJson("kalshi/dollars/market.json");
    const expectedQuotes = { yesBid: { price: "0.89", count: "343.49" }, yesAsk: { price: "0.94", count: "641" } };
    expect(getBestQuotes(bookSchema.parse(rawBook))).toEqual(expectedQuotes);
    for (const side of Object.values(rawBook.orderbook_fp)) side.reverse();
    expect(getBestQuotes(bookSchema.parse(rawBook))).toEqual(expectedQuotes);
    expect(marketSchema.parse(rawMarket)).toMatchObject({ yesBid: "0.89", yesAsk: "0.94", settlementValue: null });
  });

  test("only finalized markets have a settlement value, and quotes of 0 and 1 parse as null", () => {
    const markets = z.array(marketSchema).parse(readDataJson("kalshi/dollars/markets-settled.json").markets);
    expect(
      Object.entries(Object.groupBy(markets, ({ settlementValue }) => settlementValue)).map(([value, group]) => [
        value,
        group.length,
      ]),
    ).toEqual([
      ["0", 21],
      ["1", 21],
      ["null", 2],
    ]);
    expect(markets[0]).toMatchObject({ yesBid: null, yesAsk: null });
  });

  test("finds no arbitrage in a partially listed weather event or across two teams' spreads", () => {
    const events = [...parseEvents("events-nested-weather-econ"), ...parseEvents("events-nested-sports")];
    expect(events).toHaveLength(21);
    expect(events.flatMap(findArbitrageCandidates)).toEqual([]);
  });

  test.each(["KXMLBTOTAL", "KXMLBSPREAD", "KXU3MAX"])("finds a price inversion in a recorded %s ladder", (series) => {
    const event = [...parseEvents("events-nested-weather-econ"), ...parseEvents("events-nested-sports")].find(
      ({ seriesTicker }) => seriesTicker === series,
    );
    const highestStrikeMarket = event.markets.reduce((highest, market) =>
      market.floorStrike > highest.floorStrike ? market : highest,
    );
    highestStrikeMarket.yesBid = "0.99";
    const [{ legs }] = findArbitrageCandidates(event);
    expect(
      legs.map(({ side, market }) => ({
        side,
        isHighestStrike: market === highestStrikeMarket,
        customStrike: market.customStrike,
      })),
    ).toEqual([
      { side: "yes", isHighestStrike: false, customStrike: highestStrikeMarket.customStrike },
      { side: "no", isHighestStrike: true, customStrike: highestStrikeMarket.customStrike },
    ]);
  });
});

test.each([
  ["taker", "quadratic", "1", 200, "3.50"],
  ["taker", "quadratic", "1", 100, "1.75"],
  ["taker", "quadratic", "0.5", 1, "0.01"],
  ["maker", "quadratic", "1", 100, "0.00"],
  ["maker", "quadratic_with_maker_fees", "1", 100, "0.44"],
  ["maker", "quadratic_with_combo_maker_fees", "1", 100, "0.88"],
])(
  "the %s fee of type %s with multiplier %s, for %d contracts at 0.50, is %s",
  (role, type, multiplier, count, fee) => {
    expect(computeFee(buildLevels(["0.5", count]), role, { type, multiplier })).toBe(fee);
  },
);

test("findValidPrice rounds down to the tick size, which is defined for YES prices", () => {
  const taperedRanges = [
    { start: "0", end: "0.1", step: "0.001" },
    { start: "0.1", end: "1", step: "0.01" },
  ];
  expect(findValidPrice("yes", "0.0555", taperedRanges)).toBe("0.055");
  expect(findValidPrice("no", "0.9555", taperedRanges)).toBe("0.955");
  expect(findValidPrice("no", "0.555", taperedRanges)).toBe("0.55");
  expect(findValidPrice("yes", "1.02", CENT_PRICE_RANGES)).toBe("0.99");
  expect(findValidPrice("yes", "0.0099", CENT_PRICE_RANGES)).toBeUndefined();
});

describe("pricing a recommendation", () => {
  const deepListing = buildListing(
    [[0.4, 500]],
    [
      [0.55, 10],
      [0.54, 500],
    ],
  );
  const thinListing = buildListing([[0.3, 5]], [[0.65, 8]]);

  test("the least liquid leg is a maker inside the spread, and the other is a taker priced across levels", () => {
    expect(
      buildPricedLegs([buildLegRequest("A"), buildLegRequest("B")], [deepListing, thinListing], LIMITS, true),
    ).toMatchObject([
      { role: "taker", price: "0.455", limit: "0.49", fee: "0.35", mostUsd: "10.15" },
      { role: "maker", price: "0.34", limit: "0.37", fee: "0.00", marketProbability: 0.325 },
    ]);
  });

  test("a sale is priced on the bids", () => {
    expect(buildPricedLegs([buildLegRequest("A", { action: "sell" })], [deepListing], LIMITS, false)).toMatchObject([
      { price: "0.40", limit: "0.37", mostUsd: "0.00" },
    ]);
  });

  test("a leg includes both rule texts, and marketProbability is null without a bid", () => {
    expect(buildPricedLegs([buildLegRequest("A")], [buildListing([], [[0.1, 50]])], LIMITS, false)).toMatchObject([
      { rules: "If so, Yes.\n\nA tie is No.", marketProbability: null },
    ]);
  });

  test("the amount at risk is listed even when a sale covers the cost of a purchase", () => {
    const legs = buildPricedLegs(
      [buildLegRequest("A", { action: "sell", quantity: "50" }), buildLegRequest("B")],
      [deepListing, deepListing],
      LIMITS,
      false,
    );
    expect(listProposalCosts(sumLegCosts(legs))).toMatchObject([{ label: "Brings in" }, { usd: "10.15" }]);
  });

  test("rejects a leg without an ask, and a taker leg with insufficient depth", () => {
    expect(() => buildPricedLegs([buildLegRequest("A")], [buildListing([[0.4, 5]], [])], LIMITS, true)).toThrow(
      "A: no quote: nobody offers YES",
    );
    expect(() =>
      buildPricedLegs([buildLegRequest("A"), buildLegRequest("B")], [thinListing, thinListing], LIMITS, true),
    ).toThrow("B: only 8 contracts");
  });

  test("limits include holdings and approved legs", () => {
    const [leg] = buildPricedLegs([buildLegRequest("A")], [deepListing], LIMITS, false);
    const buildHolding = (name, costUsd) => ({ market: name, side: "yes", contracts: "30", costUsd });
    expect(validateLimits([leg], [buildHolding("A", "89.85")], [], LIMITS)).toEqual([]);
    expect(validateLimits([leg], [buildHolding("A", "80")], [leg], LIMITS)).toEqual([
      expect.stringMatching(/\$100\.30 .* a position/),
    ]);
    expect(validateLimits([leg], [buildHolding("Z", "990")], [], LIMITS)).toEqual([
      expect.stringMatching(/\$1000\.15 .*KALSHI_MAX_TOTAL_USD/),
    ]);
    expect(validateLimits([{ ...leg, quantity: "51" }], [], [], LIMITS)).toEqual([
      expect.stringContaining("50 an order"),
    ]);
    const sale = { ...leg, action: "sell" };
    expect(validateLimits([sale], [buildHolding("A", "5")], [sale], LIMITS)).toEqual([
      expect.stringContaining("only 10 YES"),
    ]);
  });
});

test("for any fills, no order exceeds its hedge, and an unwind leaves the legs in proportion", async () => {
  const legsArbitrary = fc.array(
    fc.record({
      quantity: fc.integer({ min: 1, max: 50 }),
      depth: fc.nat(900),
      share: fc.constantFrom(1, 1, 1, 0.37, 0.5, 0),
    }),
    { minLength: 1, maxLength: 10 },
  );
  const property = fc.property(legsArbitrary, (samples) => {
    const legs = samples.map(({ quantity, depth }, index) => ({
      ...buildLegRequest(`M${index}`),
      quantity: String(quantity),
      depth: String(depth),
      role: index === 0 ? "maker" : "taker",
    }));
    const orders = [];
    for (let next; (next = findNextOrder(legs, orders));) {
      for (const { leg, filled } of orders)
        expect(next.count / legs[next.leg].quantity).toBeLessThanOrEqual(filled.count / legs[leg].quantity + 1e-9);
      orders.push({
        leg: next.leg,
        intent: next,
        filled: { count: (Math.floor(next.count * samples[next.leg].share * 100 + 1e-6) / 100).toFixed(2) },
      });
    }
    const unwind = buildUnwindLegs(legs, orders);
    const remainingRatios = legs.map(
      (leg, index) =>
        ((orders.find((order) => order.leg === index)?.filled.count ?? 0) -
          (unwind.find((request) => request.market === leg.market)?.quantity ?? 0)) /
        leg.quantity,
    );
    expect(orders[0].leg).toBe(0);
    expect(Math.max(...remainingRatios) - Math.min(...remainingRatios)).toBeLessThanOrEqual(0.0201);
    const isFullyHedged = orders.length === legs.length && samples.slice(1).every(({ share }) => share === 1);
    expect(isFullyHedged ? unwind : []).toEqual([]);
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a purchase that offset contracts of the opposite side is unwound by buying them back", () => {
  const buildOrder = (proposalId, side, count) => ({
    proposalId,
    leg: 0,
    intent: { market: "M", side, count },
    filled: { count, costUsd: "1", feeUsd: "0" },
  });
  const legs = ["M", "HEDGE"].map((name) => ({ market: name, action: "buy", side: "no", quantity: "20" }));
  const listRemainingLegs = (...earlierOrders) =>
    listUnhedgedLegs({ id: "k", legs }, [], [...earlierOrders, buildOrder("k", "no", "20")]);
  expect(listRemainingLegs()).toEqual([{ market: "M", action: "sell", side: "no", quantity: "20" }]);
  expect(listRemainingLegs(buildOrder("old", "yes", "30"))).toEqual([
    { market: "M", action: "buy", side: "yes", quantity: "20" },
  ]);
});

test("later trades that hedge or sell a half-done group reduce the quantity to unwind", () => {
  const buildOrder = (proposalId, name, side, count, requestedCount = count) => ({
    proposalId,
    leg: name === "M" ? 0 : 1,
    intent: { market: name, side, count: requestedCount },
    filled: { count, costUsd: "1", feeUsd: "0" },
  });
  const legs = ["M", "HEDGE"].map((name) => ({ market: name, action: "buy", side: "no", quantity: "20" }));
  const groupOrders = [buildOrder("k", "M", "no", "20"), buildOrder("k", "HEDGE", "no", "0", "20")];
  const listRemainingLegs = (...laterOrders) =>
    listUnhedgedLegs({ id: "k", legs }, [{ id: "undo-j", unwinds: "j" }], [...groupOrders, ...laterOrders]).map(
      (request) => request.quantity,
    );
  expect(listRemainingLegs(buildOrder("j", "HEDGE", "no", "15"))).toEqual(["5"]);
  expect(listRemainingLegs(buildOrder("j", "M", "yes", "20"))).toEqual([]);
  expect(listRemainingLegs(buildOrder("j", "M", "no", "20"), buildOrder("j", "HEDGE", "no", "20"))).toEqual(["20"]);
  expect(listRemainingLegs(buildOrder("j", "M", "no", "20"), buildOrder("undo-j", "M", "yes", "20"))).toEqual(["20"]);
});

test("the schemas reject an order book with unknown fields and a market without a ticker", () => {
  expect(bookSchema.parse({ orderbook_fp: { yes_dollars: null } })).toEqual({ yes: [], no: [] });
  expect(bookSchema.safeParse({ orderbook_fp: { bids: [["0.5", "1"]] } }).success).toBe(false);
  expect(marketSchema.safeParse({}).error.issues.map(({ path }) => path[0])).toContain("ticker");
});

test("opposite sides offset each other, and settlement realizes the remaining position", () => {
  const buildPurchase = (side, count, costUsd) => ({ market: "M", side, filled: { count, costUsd, feeUsd: "0.10" } });
  const purchases = [buildPurchase("yes", "10", "4"), buildPurchase("no", "4", "2")];
  expect(computePositions(purchases, new Map())).toEqual({
    held: [{ market: "M", side: "yes", contracts: "6", costUsd: "2.4" }],
    realizedUsd: "0.20",
  });
  expect(computePositions(purchases, new Map([["M", "1"]]))).toEqual({ held: [], realizedUsd: "3.80" });
  expect(computePositions([...purchases, buildPurchase("no", "10", "7")], new Map()).held).toEqual([
    { market: "M", side: "no", contracts: "4", costUsd: "2.8" },
  ]);
});

describe("the scanner", () => {
  const findExclusiveArbitrage = (...bids) =>
    findArbitrageCandidates({
      ticker: "E",
      mutuallyExclusive: true,
      markets: bids.map((bid, index) => buildMarket(`M${index}`, String(bid), "0.99")),
    });
  const buildBook = (...pairs) => ({ yes: buildLevels(...pairs), no: [] });

  test("limits the size to the depth that is profitable", () => {
    const finding = confirmArbitrage(
      findExclusiveArbitrage(0.6, 0.5)[0],
      [buildBook([0.6, 12], [0.45, 99]), buildBook([0.5, 99])],
      DEFAULT_FEES,
      50,
    );
    expect(finding).toMatchObject({ contracts: 12, costUsd: "11.22", profitUsd: "0.78" });
  });

  test("rejects a candidate that is unprofitable after fees", () => {
    expect(
      confirmArbitrage(
        findExclusiveArbitrage(0.52, 0.5)[0],
        [buildBook([0.52, 99]), buildBook([0.5, 99])],
        DEFAULT_FEES,
        50,
      ),
    ).toBeUndefined();
  });

  test("ignores buying every YES of an exclusive event, and compares strikes only for the same player", () => {
    expect(
      findArbitrageCandidates({
        mutuallyExclusive: true,
        markets: [buildMarket("A", "0.1", "0.12"), buildMarket("B", "0.1", "0.12")],
      }),
    ).toEqual([]);
    const buildStrikeMarket = (player, strike, bid, ask) =>
      buildMarket(player + strike, bid, ask, {
        strikeType: "greater",
        floorStrike: strike,
        rules: `If ${player} scores over ${strike}.`,
      });
    expect(
      findArbitrageCandidates({
        markets: [buildStrikeMarket("Ames", 10, "0.2", "0.22"), buildStrikeMarket("Bell", 20, "0.7", "0.72")],
      }),
    ).toEqual([]);
    expect(
      findArbitrageCandidates({
        markets: [buildStrikeMarket("Ames", 10, "0.2", "0.22"), buildStrikeMarket("Ames", 20, "0.7", "0.72")],
      }),
    ).toHaveLength(1);
  });
});

test("Kelly, Bayes, Monte Carlo and calibration results match precomputed values", () => {
  expect(
    computeKellyStake({ probability: 0.6, price: "0.5", bankrollUsd: "1000", fraction: 0.25 }, DEFAULT_FEES),
  ).toMatchObject({
    breakEven: 0.5175,
    fullKelly: 0.170984,
    contracts: 82,
  });
  expect(
    computeKellyStake({ probability: 0.51, price: "0.5", bankrollUsd: "1000", fraction: 1 }, DEFAULT_FEES).contracts,
  ).toBe(0);
  expect(computePosterior(0.01, [{ ifTrue: 0.9, ifFalse: 0.09 }])).toEqual([0.091743]);
  const buildNoBet = (yesProbability, link) => ({ yesProbability, side: "no", contracts: 10, costUsd: "4.5", link });
  const exclusive = { kind: "exclusive", name: "cup" };
  expect(simulateBets([buildNoBet(0.5, exclusive), buildNoBet(0.5, exclusive)], 1_000, 1)).toMatchObject({
    worstUsd: "1.00",
    bestUsd: "1.00",
    chanceOfLoss: 0,
  });
  expect(simulateBets([buildNoBet(0.5), buildNoBet(0.5)], 20_000, 1).chanceOfLoss).toBeCloseTo(0.25, 1);
  expect(() => simulateBets([buildNoBet(0.7, exclusive), buildNoBet(0.5, exclusive)], 100, 1)).toThrow("more than 1");
  expect(
    computeCalibration([
      { probability: 0.7, outcome: 1 },
      { probability: 0.7, outcome: 0 },
    ]),
  ).toEqual({ count: 2, brier: 0.29, bins: [{ from: 0.7, count: 2, forecast: 0.7, happened: 0.5 }] });
});

describe("the mock analyst", () => {
  const createAnswer = (...events) => createMockAnswer(events.map((event) => ({ event })));

  test.each([
    ["Describe my portfolio", "get_portfolio"],
    ["With the Fed meeting, is anything mispriced?", "scan_mispricings"],
    ["describe v_daily", "sql"],
    ["with one as (select 1) from one", "sql"],
  ])("responds to %j by calling %s", (text, name) =>
    expect(createAnswer({ type: "user", text }).toolCalls).toMatchObject([{ name }]),
  );

  test("reports the number of unchecked events", () => {
    const output = JSON.stringify({ events: 1, findings: [], findingCount: 0, uncheckedCount: 1 });
    expect(createAnswer({ type: "call", name: "scan_mispricings" }, { type: "result", output }).text).toContain(
      "1 event could not be checked",
    );
  });
});
