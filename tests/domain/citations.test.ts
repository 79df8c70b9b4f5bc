// Tests of validating a claimed figure against the lines that it cites.
import { expect, test } from "@jest/globals";
import { checkClaims } from "../../domain/filings/extraction.ts";
import { REPORTED_FIGURES, buildRecord } from "../../domain/filings/figures.ts";

function isClaimAccepted(figure, value, ...lines) {
  const evidence = [{ kind: "income", title: "", scale: 1, firstLine: 1, lines }];
  const claim = { value, lines: lines.map((_, index) => index + 1) };
  const claims = {
    sector: "other",
    ...buildRecord(REPORTED_FIGURES, () => null),
    segments: [],
    riskFactors: [],
    [figure]: claim,
  };
  return checkClaims(claims, evidence)[figure] !== null;
}

test.each([
  ["netIncome", -250, ["Net loss | (250) | (100)"]],
  ["netIncome", -250, ["Net loss | 250 | 100"]],
  ["netIncome", -250, ["Net income (loss) | (250) | 100"]],
  ["netIncome", 250, ["Net income (loss) | 250 | (100)"]],
  ["operatingIncome", 250, ["Operating income | 250 | 100"]],
  ["epsDiluted", -1.25, ["Diluted | (1.25) | (0.50)"]],
  ["operatingCashFlow", 250, ["Net cash provided by operating activities | 250 | 100"]],
  ["operatingCashFlow", -250, ["Net cash provided by (used in) operating activities | (250) | 100"]],
  ["grossProfit", -50, ["Revenue | 200 | 100", "Cost of revenue | 250 | 90"]],
])("%s of %d is accepted for %j, and its negation is rejected", (figure, value, lines) => {
  expect(isClaimAccepted(figure, value, ...lines)).toBe(true);
  expect(isClaimAccepted(figure, -value, ...lines)).toBe(false);
});

test("a cost in parentheses supports a positive claim of the same magnitude only", () => {
  const line = "Cost of sales | (250) | (100)";
  expect(isClaimAccepted("costOfRevenue", 250, line)).toBe(true);
  expect(isClaimAccepted("costOfRevenue", 251, line)).toBe(false);
});
