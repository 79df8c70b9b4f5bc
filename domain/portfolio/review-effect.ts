// Measures what the owner's review changed, against the shadow account, without the owner's own trades.
import type Big from "big.js";
import { z } from "zod";
import { cashSchema, sumDecimals, toCash } from "../core/money.ts";
import { resolveEntries, resolvePostings } from "./corrections.ts";
import { computeCashChange, type Posting } from "./ledger.ts";
import type { Valuation } from "./valuation.ts";

export const reviewEffectSchema = z.object({
  gain: cashSchema.meta({ description: "Your value minus the agent's, without `excludedTickers` in either account" }),
  excludedTickers: z.array(z.string()).meta({ description: "The tickers that you traded by hand" }),
});
export type ReviewEffect = z.infer<typeof reviewEffectSchema>;

interface ValuedLedger {
  ledger: readonly Posting[];
  valuation: Valuation;
}

/** Returns the tickers of the manual trades that are not undone, with their earlier and later names. */
function listManualTickers(
  ledger: readonly Posting[],
  shadowLedger: readonly Posting[],
  manualProposalIds: ReadonlySet<string>,
): Set<string> {
  const shadowCauses = new Set(shadowLedger.map(({ cause }) => cause));
  // A close that the shadow account lacks was the owner's decision about a ticker that still traded.
  const isManual = (cause: string): boolean =>
    manualProposalIds.has(cause.split("/")[0] ?? "") || (cause.startsWith("close/") && !shadowCauses.has(cause));
  const postings = resolvePostings(ledger);
  const tickers = new Set(
    postings.flatMap(({ cause, entry }) => ("ticker" in entry && isManual(cause) ? entry.ticker : [])),
  );
  const renames = postings.flatMap(({ entry }) => (entry.kind === "RENAME" ? entry : []));
  for (const { ticker, newTicker } of [...renames, ...renames.toReversed()])
    if (tickers.has(ticker) || tickers.has(newTicker)) tickers.add(ticker).add(newTicker);
  return tickers;
}

/** Returns the account's value without the holdings of `tickers`, and without their trades, fees and dividends. */
function computeValueWithout({ ledger, valuation }: ValuedLedger, tickers: ReadonlySet<string>): Big {
  const entries = resolveEntries(ledger).filter((entry) => "ticker" in entry && tickers.has(entry.ticker));
  const holdings = valuation.holdings.filter(({ ticker }) => tickers.has(ticker));
  return sumDecimals([...entries.map(computeCashChange), ...holdings.map(({ value }) => value)])
    .neg()
    .plus(valuation.value);
}

/** A manual trade changes what later proposals can trade, so its ticker is excluded as a whole from both accounts. */
export function computeReviewEffect(
  owner: ValuedLedger,
  shadow: ValuedLedger,
  manualProposalIds: ReadonlySet<string>,
): ReviewEffect {
  const tickers = listManualTickers(owner.ledger, shadow.ledger, manualProposalIds);
  return {
    gain: toCash(computeValueWithout(owner, tickers).minus(computeValueWithout(shadow, tickers))),
    excludedTickers: [...tickers].sort(),
  };
}
