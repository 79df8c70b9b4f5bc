// The schemas of the extractor's claims, and the validation of each claim against the lines that it cites.
import Big from "big.js";
import { z } from "zod";
import { decimalSchema, sumDecimals } from "../core/money.ts";
import { toSingleLine } from "../core/text.ts";
import { parseFigure } from "./document.ts";
import { splitCells, findEvidenceLine, getShareScale, type Evidence } from "./evidence.ts";
import {
  AMOUNTS,
  CORE_REPORTED_FIGURES,
  EXTENDED_AMOUNTS,
  EXTENDED_FIGURES,
  computeFreeCashFlow,
  getUnit,
  normalizeExtendedAmount,
  type Amounts,
  type ExtendedAmount,
  type Unit,
  RATIO_OPERANDS,
  RATIOS,
  computeRatios,
  buildRecord,
  type ReportedFigure,
} from "./figures.ts";

const SECTORS = ["bank", "insurer", "pharma", "energy", "retail", "industrial", "technology", "other"] as const;
const MAX_CITED_LINES = 8;
const MAX_ITEMS = 15;
const MAX_TEXT_CHARS = 700;

const citedLinesSchema = z.array(z.number()).describe("Line numbers in the evidence, without the L");
export const pointSchema = z.object({ text: z.string(), lines: citedLinesSchema });
export type Point = z.infer<typeof pointSchema>;

const claimSchema = z.object({
  value: z.number().describe("Whole dollars, dollars a share, or whole shares"),
  lines: citedLinesSchema,
});
type Claim = z.infer<typeof claimSchema>;

/** The extractor's answer in figure set 1. */
export const coreClaimsSchema = z.object({
  sector: z.enum(SECTORS),
  ...buildRecord(CORE_REPORTED_FIGURES, () => claimSchema.nullable()),
  segments: z.array(z.object({ name: z.string(), revenue: claimSchema })),
  riskFactors: z.array(pointSchema),
});
export const claimsSchema = coreClaimsSchema.extend(buildRecord(EXTENDED_AMOUNTS, () => claimSchema.nullable()));
export type Claims = z.infer<typeof coreClaimsSchema> & Partial<Record<ExtendedAmount, Claim | null>>;

export const extractionSchema = z.object({
  sector: z.enum(SECTORS),
  currency: z.string().optional().meta({ description: "Of every amount of money, unless it is USD" }),
  ...buildRecord(CORE_REPORTED_FIGURES, () => decimalSchema.nullable()),
  ...buildRecord(EXTENDED_FIGURES, (figure) =>
    decimalSchema
      .nullable()
      .optional()
      .meta({
        description: `${getUnit(figure) === "shares" ? "A weighted average, in whole shares. " : ""}A brief of figure set 1 omits it`,
      }),
  ),
  marketableSecurities: z
    .object({ value: decimalSchema, lines: citedLinesSchema })
    .optional()
    .meta({ description: "Current assets that are nearly cash. Code reads them from the balance sheet" }),
  ...buildRecord(RATIOS, () => z.number().nullable()),
  segments: z.array(z.object({ name: z.string(), revenue: decimalSchema, lines: citedLinesSchema })),
  riskFactors: z.array(pointSchema),
  citations: z.object({
    ...buildRecord([...CORE_REPORTED_FIGURES, ...RATIOS], () => citedLinesSchema),
    ...buildRecord(EXTENDED_FIGURES, () => citedLinesSchema.optional()),
  }),
  withheld: z
    .array(z.object({ figure: z.string(), claimed: z.string(), lines: citedLinesSchema, why: z.string() }))
    .meta({ description: "Claims that their lines do not bear out. Such a figure is null, though it may apply" }),
});
export type Extraction = z.infer<typeof extractionSchema>;

/**
 * Returns the amounts on line `lineNumber`, by column, scaled for `unit`. In prose, only amounts of money are read, with
 * the multiplier that follows them.
 */
export function parseLineAmounts(evidence: Evidence, lineNumber: number, unit: Unit): Big[] {
  const line = findEvidenceLine(evidence, lineNumber);
  if (!line) return [];
  const { scale } = line.section;
  if (scale !== null) {
    const multiplier = unit === "shares" ? getShareScale(evidence, line.section) : unit === "perShare" ? 1 : scale;
    return splitCells(line.text)
      .slice(1)
      .flatMap((cell) => parseFigure(cell) ?? [])
      .map((figure) => Big(figure).times(multiplier));
  }
  if (unit === "shares") return [];
  return [...line.text.matchAll(/[$€£¥₹]\s?(\d[\d,]*(?:\.\d+)?)(?: ([mb])illion)?/g)].map(([, figure = "", prefix]) =>
    Big(figure.replaceAll(",", "")).times(prefix === undefined ? 1 : prefix === "m" ? 1e6 : 1e9),
  );
}

/** The figures whose sign is validated. Costs are reported with either sign. */
const SIGNED_FIGURES = new Set<string>([
  "grossProfit",
  "operatingIncome",
  "netIncome",
  "epsDiluted",
  "operatingCashFlow",
]);

/**
 * Returns the signs that `amount` may have. Parentheses, or a label that says only "loss", mean negative. In prose, or
 * if the label names neither an inflow nor a loss, both signs are possible.
 */
function listPossibleSigns(amount: Big, evidence: Evidence, lineNumber: number): number[] {
  const line = findEvidenceLine(evidence, lineNumber);
  if (amount.lt(0)) return [-1];
  if (!line || line.section.scale === null) return [1, -1];
  const [label = "", ...cells] = splitCells(line.text);
  if (
    /income|earnings|profit|provided|generated|cash (flows? )?from/i.test(label) ||
    cells.some((cell) => Number(parseFigure(cell)) < 0)
  )
    return [1];
  return /\bloss\b/i.test(label) ? [-1] : [1, -1];
}

/**
 * Returns why the claim is rejected, or undefined if it is valid. `value` must appear on a cited line, or equal in one
 * column either the sum of the cited lines or the first minus the others.
 */
function validateClaim(figure: string, { value, lines }: Claim, evidence: Evidence): string | undefined {
  if (lines.length === 0 || lines.length > MAX_CITED_LINES) return `it must cite 1 to ${MAX_CITED_LINES} lines`;
  const missingLine = lines.find((lineNumber) => !findEvidenceLine(evidence, lineNumber));
  if (missingLine !== undefined) return `the evidence has no line ${missingLine}`;
  const citedLines = [...new Set(lines)];
  const rows = citedLines.map((lineNumber) => parseLineAmounts(evidence, lineNumber, getUnit(figure)));
  const [first = [], ...others] = rows;
  const totals = first.flatMap((amount, column) => {
    const otherAmounts = others.map((amounts) => amounts[column] ?? Big(0));
    return [
      amount.plus(sumDecimals(otherAmounts)),
      amount.minus(sumDecimals(otherAmounts)),
      amount.minus(sumDecimals(otherAmounts.map((lineAmount) => lineAmount.abs()))),
    ];
  });
  const matchesClaim = (amount: Big): boolean => amount.abs().eq(Math.abs(value));
  const signs = [
    ...(others.length > 0 ? totals.filter(matchesClaim).map((total) => total.s) : []),
    ...citedLines.flatMap((lineNumber, index) =>
      (rows[index] ?? [])
        .filter(matchesClaim)
        .flatMap((lineAmount) => listPossibleSigns(lineAmount, evidence, lineNumber)),
    ),
  ];
  if (signs.length === 0) return "the cited line does not print it";
  const hasWrongSign = SIGNED_FIGURES.has(figure) && value !== 0 && !signs.includes(Math.sign(value));
  return hasWrongSign ? "the cited line prints it with the other sign" : undefined;
}

/** Truncates `points`, and removes citations of lines that are not in `evidence`. */
export function checkPoints(points: readonly Point[], evidence: Evidence): Point[] {
  return points.slice(0, MAX_ITEMS).map(({ text, lines }) => ({
    text: toSingleLine(text, MAX_TEXT_CHARS),
    lines: [...new Set(lines)].filter((lineNumber) => findEvidenceLine(evidence, lineNumber)).slice(0, MAX_CITED_LINES),
  }));
}

/** The extraction has the keys of `EXTENDED_FIGURES` only if `claims` has those of `EXTENDED_AMOUNTS`. */
export function checkClaims(claims: Claims, evidence: Evidence): Extraction {
  const withheld: Extraction["withheld"] = [];
  function acceptClaim(figure: string, claim: Claim | null): string | null {
    if (claim === null) return null;
    const isPerShare = getUnit(figure) === "perShare";
    const rejectionReason = validateClaim(figure, claim, evidence);
    if (rejectionReason === undefined)
      return Big(claim.value).toFixed(
        isPerShare ? Math.max(2, Big(claim.value).toFixed().split(".")[1]?.length ?? 0) : 0,
      );
    withheld.push({
      figure,
      claimed: String(claim.value),
      lines: claim.lines.filter((lineNumber) => findEvidenceLine(evidence, lineNumber)).slice(0, MAX_CITED_LINES),
      why: rejectionReason,
    });
    return null;
  }
  function acceptExtendedClaim(figure: ExtendedAmount): string | null {
    const claim = claims[figure];
    // A claim of zero means that the figure is not reported, so it needs no cited line.
    return claim && claim.value !== 0 ? normalizeExtendedAmount(figure, acceptClaim(figure, claim)) : null;
  }
  const isExtended = claims.operatingCashFlow !== undefined;
  const amounts: Amounts = {
    ...buildRecord(CORE_REPORTED_FIGURES, (figure) => acceptClaim(figure, claims[figure])),
    ...(isExtended && buildRecord(EXTENDED_AMOUNTS, acceptExtendedClaim)),
  };
  const freeCashFlow = computeFreeCashFlow(amounts);
  const ratios = computeRatios(amounts);
  const currency = evidence.find((section) => section.currency)?.currency;
  const getCitedLines = (figure: ReportedFigure): number[] =>
    amounts[figure] === null ? [] : [...new Set(claims[figure]?.lines)];
  const getOperandLines = (value: string | number | null, operands: ReportedFigure[]): number[] =>
    value === null ? [] : [...new Set(operands.flatMap(getCitedLines))];
  const segments = claims.segments.slice(0, MAX_ITEMS).flatMap(({ name, revenue: claim }) => {
    const revenue = acceptClaim(`segment ${toSingleLine(name, 80)}`, claim);
    return revenue === null ? [] : [{ name: toSingleLine(name, 80), revenue, lines: claim.lines }];
  });
  return {
    sector: claims.sector,
    ...(currency && { currency }),
    ...amounts,
    ...(isExtended && { freeCashFlow }),
    ...ratios,
    segments,
    riskFactors: checkPoints(claims.riskFactors, evidence),
    citations: {
      ...buildRecord(CORE_REPORTED_FIGURES, getCitedLines),
      ...buildRecord(RATIOS, (ratio) => getOperandLines(ratios[ratio], RATIO_OPERANDS[ratio])),
      ...(isExtended && {
        ...buildRecord(EXTENDED_AMOUNTS, getCitedLines),
        freeCashFlow: getOperandLines(freeCashFlow, ["operatingCashFlow", "capitalExpenditure"]),
      }),
    },
    withheld,
  };
}

export const FIGURES = [...AMOUNTS, "freeCashFlow", ...RATIOS] as const;
export type Figure = (typeof FIGURES)[number];
