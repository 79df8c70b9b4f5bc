// Identifies which figures a brief or a score covers. Scores of different figure sets are not comparable.
import { z } from "zod";
import type { Amounts } from "./figures.ts";

export const figureSetSchema = z.literal([1, 2]).meta({
  description:
    "1 has no cash flow, share repurchases or share count, and 2 has them. Compare scores only within one set",
});
export type FigureSet = z.infer<typeof figureSetSchema>;

/** The set of a stored job or audit that has no `figureSet` field. */
export const ORIGINAL_FIGURE_SET = 1;
export const CURRENT_FIGURE_SET = 2;

/** Returns the set that `amounts` was read with. In set 2, an unreported figure is null. In set 1, it has no key. */
export function detectFigureSet(amounts: Amounts): FigureSet {
  return amounts.operatingCashFlow === undefined ? ORIGINAL_FIGURE_SET : CURRENT_FIGURE_SET;
}

/** Returns the largest set that every audited case supports. All scores of one job use it, so they are comparable. */
export function getCommonFigureSet(cases: readonly { audit: { figureSet?: FigureSet } | null }[]): FigureSet {
  return cases.every(({ audit }) => audit === null || audit.figureSet === CURRENT_FIGURE_SET)
    ? CURRENT_FIGURE_SET
    : ORIGINAL_FIGURE_SET;
}
