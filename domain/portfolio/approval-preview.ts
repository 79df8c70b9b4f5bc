// Computes the cash, loss at stop, weight and exposure that a reviewer sees for each proposal line.
import Big from "big.js";
import { z } from "zod";
import { toCash, cashSchema, toQuantity, quantitySchema, sumDecimals, type Decimal } from "../core/money.ts";
import { convertPrice } from "../market/currency.ts";
import { computeAmount, computeCashEffect } from "./ledger.ts";
import { lineSchema, type ProposalLine, type TradingRules } from "./proposal.ts";
import { sortSellsFirst } from "./rules.ts";
import type { Valuation } from "./valuation.ts";

const previewLineSchema = lineSchema.extend({
  quotedAt: z.string().nullable(),
  cashAfter: cashSchema.nullable().meta({ description: "After it and the lines that fill before it" }),
  lossAtStop: cashSchema.nullable().meta({ description: "With both fees. A gap can make it larger" }),
  weight: z.object({ before: z.number(), after: z.number() }).nullable().meta({
    description: "The ticker's fraction of this portfolio's value, before and after all lines and their fees",
  }),
  exposure: z
    .object({
      shares: quantitySchema,
      value: cashSchema,
      portfolios: z.number().meta({ description: "That hold it now" }),
    })
    .nullable()
    .meta({ description: "To this ticker across all portfolios, after the trade" }),
});
type PreviewLine = z.infer<typeof previewLineSchema>;

export const approvalPreviewSchema = z
  .object({
    currency: z.string(),
    lines: z.array(previewLineSchema).meta({ description: "Those not skipped, at current quotes" }),
    cashAfter: cashSchema,
    reasons: z.array(z.string()).meta({ description: "Why this approval would be refused" }),
    opposingCase: z
      .object({ step: z.string(), text: z.string() })
      .nullable()
      .meta({ description: "The Bear's last word, or the analysis" }),
  })
  .meta({ id: "ApprovalTrial" });
export type ApprovalPreview = z.infer<typeof approvalPreviewSchema>;

export interface ReviewContext {
  cash: Decimal;
  rules: TradingRules;
  exposureByTicker: ReadonlyMap<string, { shares: string; portfolios: number }>;
  getQuoteTime: (ticker: string) => string | null;
  valuation: Pick<Valuation, "value" | "holdings">;
}

/** Returns null if the portfolio has no positive value, before or after the fees of `lines`. */
function computeWeight(
  ticker: string,
  lines: readonly ProposalLine[],
  { value, holdings }: ReviewContext["valuation"],
): PreviewLine["weight"] {
  const valueAfter = Big(value).minus(sumDecimals(lines.map(({ fee }) => fee ?? 0)));
  if (valueAfter.lte(0)) return null;
  const heldValue = Big(holdings.find((holding) => holding.ticker === ticker)?.value ?? 0);
  const valueChanges = lines
    .filter((line) => line.ticker === ticker)
    .map(({ action, amount }) => Big(amount ?? 0).times(action === "BUY" ? 1 : -1));
  const toFraction = (part: Big, total: Decimal): number => Math.max(0, part.div(total).round(6).toNumber());
  return {
    before: toFraction(heldValue, value),
    after: toFraction(heldValue.plus(sumDecimals(valueChanges)), valueAfter),
  };
}

export function computeReviewFigures(
  lines: readonly ProposalLine[],
  { rules: { feeRate }, exposureByTicker, getQuoteTime, valuation, ...initialBalance }: ReviewContext,
): Pick<ApprovalPreview, "lines" | "cashAfter"> {
  let remainingCash = Big(initialBalance.cash);
  const previewLines = sortSellsFirst(lines).map((line): PreviewLine => {
    const { action, ticker, price, stopLossPrice: stop } = line;
    if (price === null)
      return { ...line, quotedAt: null, cashAfter: null, lossAtStop: null, weight: null, exposure: null };
    const cashEffect = computeCashEffect(action, line.quantity, convertPrice(price, line), feeRate);
    remainingCash = remainingCash.plus(cashEffect);
    const loss =
      action === "BUY" && stop !== null
        ? computeCashEffect("SELL", line.quantity, convertPrice(stop, line), feeRate).plus(cashEffect).neg()
        : null;
    const { shares: heldShares = 0, portfolios = 0 } = exposureByTicker.get(ticker) ?? {};
    const shares = Big(line.quantity)
      .times(action === "BUY" ? 1 : -1)
      .plus(heldShares);
    const exposure = {
      shares: toQuantity(shares),
      value: computeAmount(shares, convertPrice(price, line)),
      portfolios,
    };
    return {
      ...line,
      quotedAt: getQuoteTime(ticker),
      cashAfter: toCash(remainingCash),
      lossAtStop: loss && toCash(loss),
      weight: computeWeight(ticker, lines, valuation),
      exposure,
    };
  });
  return { lines: previewLines.sort((first, second) => first.line - second.line), cashAfter: toCash(remainingCash) };
}
