import { expect, test } from "@jest/globals";
import { hasName, matchesListing } from "../../domain/market/company-name.ts";
import { computeAvailableBalance, buildProposalLines } from "../../domain/portfolio/checks.ts";
import { applyEntry } from "../../domain/portfolio/ledger.ts";
import { evaluateRules } from "../../domain/portfolio/rules.ts";
import { buildQuote, buildTrade } from "../support/fixtures.ts";

const RULES = { maxTrades: 3, feeRate: "0.01", maxSlippage: "0.03" };
/** $1,000 in cash and 10 shares of HELD. */
const BALANCE = applyEntry({ cash: "2000.00", lots: [] }, buildTrade("BUY", "2025-01-02", 10, 100, { ticker: "HELD" }));

function collectViolations(lines, openOrders = []) {
  const resolvedRequests = lines.map(({ listing = {}, nameCheck = "verified", missing, ...fields }, index) => {
    const defaults = {
      ticker: "ACME",
      name: "Acme",
      action: "BUY",
      quantity: "1",
      stopLossPrice: "90.00",
      takeProfitPrice: "120.00",
    };
    const request = { ...defaults, line: index + 1, reasoning: "", ...fields };
    return { request, nameCheck, quote: missing ? { missing } : { value: buildQuote(request.ticker, 100, listing) } };
  });
  return buildProposalLines(resolvedRequests, computeAvailableBalance(BALANCE, openOrders), RULES).map((line) =>
    line.problems.join(" "),
  );
}

test.each([
  [{ quantity: "10" }, "it costs $1010.00 with the fee, and $1000.00 is left (9 would fit)"],
  [{ ticker: "HELD", action: "SELL", quantity: "11" }, "Cannot sell 11 HELD: 10 held"],
  [{ action: "SELL" }, "0 held"],
  [{ quantity: "0" }, "above zero"],
  [{ quantity: "-5" }, "above zero"],
  [{ quantity: "1.5" }, "whole shares"],
  [{ stopLossPrice: "100.00" }, "The stop of 100.00 is not below the price of 100.00"],
  [{ takeProfitPrice: "100.00" }, "is not above the price"],
  [{ stopLossPrice: null }, "needs a stop"],
  [{ missing: "Yahoo failed" }, "No price for ACME: Yahoo failed"],
  [{ listing: { price: "0.00" } }, "cannot be traded"],
  [{ listing: { stale: true } }, "No current price"],
  [{ ticker: "^GSPC" }, "is an index"],
  [
    { ticker: "TOTDY", name: "TotalEnergies", nameCheck: "mismatch", listing: { names: ["Toto Ltd."] } },
    'TOTDY is "Toto Ltd.", not "TotalEnergies"',
  ],
])("an invalid line has a violation: %j", (line, expectedViolation) => {
  expect(collectViolations([line])).toEqual([expect.stringContaining(expectedViolation)]);
});

test("an unverified company name is not a violation", () => {
  expect(collectViolations([{ nameCheck: "unverified", quantity: "9" }])).toEqual([""]);
});

test("a sell funds a buy that is listed before it, unless the sell is invalid", () => {
  const sell = { ticker: "HELD", action: "SELL" };
  expect(collectViolations([{ quantity: "19" }, { ...sell, quantity: "10" }])).toEqual(["", ""]);
  expect(collectViolations([{ quantity: "19" }, { ...sell, quantity: "11" }])[0]).toContain("Not enough cash");
});

test("buys consume the available cash in line order", () => {
  expect(collectViolations([{ quantity: "6" }, { ticker: "B", quantity: "6" }])).toEqual([
    "",
    expect.stringContaining("3 would fit"),
  ]);
});

test("only a ticker's duplicate line and the lines over maxTrades have violations", () => {
  expect(collectViolations([{}, {}, { ticker: "B" }, { ticker: "C" }])).toEqual([
    "",
    "ACME is already on line 1.",
    "",
    "Over the cap of 3 trades.",
  ]);
});

test("waiting orders reserve cash and shares", () => {
  const buildWaitingOrder = (action, ticker) => ({
    action,
    ticker,
    quantity: "6",
    approvedPrice: "100.00",
    rules: RULES,
  });
  expect(collectViolations([{ quantity: "6" }], [buildWaitingOrder("BUY", "B")])[0]).toContain("Not enough cash");
  expect(
    collectViolations([{ action: "SELL", ticker: "HELD", quantity: "6" }], [buildWaitingOrder("SELL", "HELD")])[0],
  ).toContain("4 held");
});

test.each([
  ["Microsoft Corporation", "Microsoft"],
  ["Amazon.com, Inc.", "amazon"],
  ["JPMorgan Chase & Co.", "JP Morgan Chase"],
  ["McDonald's Corporation", "McDonalds"],
  ["Nestlé S.A.", "Nestle"],
  ["Alphabet Inc.", "Alphabet Class A"],
  ["The Procter & Gamble Company", "Procter and Gamble"],
])("the listed name %s matches %s", (listedName, claimedName) => {
  expect(hasName([listedName], claimedName)).toBe(true);
});

test("an alias matches, unless it is another company's exact name", () => {
  const buildSearchHit = (ticker, name) => ({ ticker, names: [name] });
  const isMatch = (claimedName, ticker, name, hits) =>
    matchesListing(claimedName, buildQuote(ticker, 1, { names: [name] }), hits);
  expect(isMatch("Google", "GOOGL", "Alphabet Inc.", [buildSearchHit("GOOG", "Alphabet Inc.")])).toBe(true);
  expect(isMatch("Disney", "DIS", "The Walt Disney Company", [])).toBe(true);
  expect(
    isMatch("Apple", "APLE", "Apple Hospitality REIT", [
      buildSearchHit("AAPL", "Apple Inc."),
      buildSearchHit("APLE", "Apple Hospitality REIT"),
    ]),
  ).toBe(false);
  expect(isMatch("TotalEnergies", "TOTDY", "Toto Ltd.", [])).toBe(false);
});

test("each violation has its line and code, and the slippage limit applies only to an approved order", () => {
  const buy = {
    action: "BUY",
    ticker: "ACME",
    quantity: "1",
    price: "104.00",
    stopLossPrice: "90.00",
    takeProfitPrice: "120.00",
  };
  const listCodes = (...orders) =>
    evaluateRules(
      RULES,
      computeAvailableBalance(BALANCE, []),
      orders.map((order, index) => ({ ...buy, ...order, line: index + 1 })),
    ).map(({ line, code }) => `${line} ${code}`);
  expect(listCodes({})).toEqual([]);
  expect(listCodes({ approvedPrice: "100.00" })).toEqual(["1 slippage"]);
  expect(
    listCodes(
      { quantity: "10" },
      { stopLossPrice: "104.00" },
      { action: "SELL", ticker: "HELD", quantity: "11" },
      { ticker: "BOLT" },
    ),
  ).toEqual(["1 insufficient-cash", "2 invalid-stop", "2 duplicate-ticker", "3 insufficient-shares", "4 max-trades"]);
});
