// Responses of the `mock` model for each 10-K stage. They use the same evidence as a real model, and ignore the skills.
import Big from "big.js";
import { truncateText } from "../../domain/core/text.ts";
import type { Analysis, Synthesis } from "../../domain/filings/brief.ts";
import { splitCells, type Evidence, type SectionKind } from "../../domain/filings/evidence.ts";
import type { Claims, Extraction, Figure, Point } from "../../domain/filings/extraction.ts";
import { AMOUNTS, buildRecord } from "../../domain/filings/figures.ts";
import { formatFigure } from "../../domain/filings/labels.ts";
import { isGeographicTitle, findSegments } from "../../domain/filings/segments.ts";
import { findCashFlowFigures } from "./read-cash-flow.ts";
import {
  sumLineAmounts,
  findFigures,
  findShareCount,
  isBank,
  isInsurer,
  getStatementLines,
  type Line,
} from "./read-figures.ts";

const SECTOR_PATTERNS: [Claims["sector"], RegExp][] = [
  ["pharma", /\b(pharmaceuticals?|drugs?|medicines?|clinical|FDA|vaccines?)\b/gi],
  ["energy", /\b(crude|oil|natural gas|refining|upstream|drilling)\b/gi],
  ["retail", /\b((?<!App )stores?|retailers?|merchandise|comparable sales)\b/gi],
  ["industrial", /\b(machinery|vehicles?|aircraft|engines?|manufactur\w+|dealers?|backlog)\b/gi],
  ["technology", /\b(software|cloud|semiconductors?|AI|computing|smartphones?|apps?|platforms?)\b/gi],
];
const MIN_SECTOR_MATCHES = 4;
const STABLE_MARGIN_TOLERANCE = 0.005;

function listProse(evidence: Evidence, ...kinds: SectionKind[]): Point[] {
  return evidence
    .filter(({ kind }) => kinds.includes(kind))
    .flatMap(({ firstLine, lines }) => lines.map((text, index) => ({ text, lines: [firstLine + index] })));
}

function splitSentences({ text, lines }: Point): Point[] {
  return text
    .replace(/^•\s*/, "")
    .split(/(?<=[a-z]{2}\.) (?=[A-Z])/)
    .map((sentence) => ({ text: truncateText(sentence, 400), lines }));
}

const getFirstSentence = (point: Point): Point => splitSentences(point)[0] ?? point;

function detectSector(evidence: Evidence): Claims["sector"] {
  const income = getStatementLines(evidence, "income");
  if (isBank(income)) return "bank";
  if (isInsurer(income)) return "insurer";
  const prose = [
    ...listProse(evidence, "business", "risks", "discussion"),
    ...listProse(evidence, "business").slice(0, 2),
  ]
    .map(({ text }) => text)
    .join(" ");
  const [best] = SECTOR_PATTERNS.map(([sector, pattern]) => ({
    sector,
    matchCount: prose.match(pattern)?.length ?? 0,
  })).sort((a, b) => b.matchCount - a.matchCount);
  return best && best.matchCount >= MIN_SECTOR_MATCHES ? best.sector : "other";
}

function extractSegments(evidence: Evidence, revenue: Big | undefined): Claims["segments"] {
  const tables = evidence.filter(
    ({ kind, lines }) => kind === "segments" && !isGeographicTitle(lines.slice(0, 2).join(" ")),
  );
  const candidates = tables.map(({ lines, scale, firstLine }) =>
    findSegments(lines.map(splitCells), Number(revenue) / (scale ?? 1)).map(
      ({ name, revenue: reportedRevenue, rowIndex }) => ({
        name,
        revenue: {
          value: Big(reportedRevenue)
            .times(scale ?? 1)
            .toNumber(),
          lines: [firstLine + rowIndex],
        },
      }),
    ),
  );
  return candidates.find((segments) => segments.length > 0) ?? [];
}

export function createMockExtraction(evidence: Evidence): Required<Claims> {
  const figureLines = {
    ...findFigures(evidence),
    ...findCashFlowFigures(evidence),
    dilutedShares: findShareCount(evidence),
  };
  const buildClaim = (lines: Line[], amount: Big | undefined): Claims["totalRevenue"] =>
    amount ? { value: amount.toNumber(), lines: lines.map(({ number }) => number) } : null;
  const revenue = sumLineAmounts(figureLines.totalRevenue, "current");
  const cost = sumLineAmounts(figureLines.costOfRevenue, "current")?.abs();
  const reportedClaims = buildRecord(AMOUNTS, (figure) =>
    buildClaim(figureLines[figure], sumLineAmounts(figureLines[figure], "current")),
  );
  return {
    sector: detectSector(evidence),
    ...reportedClaims,
    // Some companies report costs as negative amounts, in parentheses.
    costOfRevenue: buildClaim(figureLines.costOfRevenue, cost),
    grossProfit:
      reportedClaims.grossProfit ??
      buildClaim([...figureLines.totalRevenue, ...figureLines.costOfRevenue], cost && revenue?.minus(cost)),
    priorRevenue: buildClaim(figureLines.totalRevenue, sumLineAmounts(figureLines.totalRevenue, "prior")),
    segments: extractSegments(evidence, revenue),
    riskFactors: listProse(evidence, "risks").slice(0, 10).map(getFirstSentence),
  };
}

function describeMarginChange(
  evidence: Evidence,
  extraction: Extraction,
): Pick<Analysis, "marginDirection" | "marginReason"> {
  const [ratio, profit] =
    extraction.operatingMargin === null
      ? (["netMargin", "netIncome"] as const)
      : (["operatingMargin", "operatingIncome"] as const);
  const currentMargin = extraction[ratio];
  const priorProfit = sumLineAmounts(findFigures(evidence)[profit], "prior");
  const priorRevenue = Number(extraction.priorRevenue);
  if (currentMargin === null || !priorProfit || !(priorRevenue > 0)) {
    return { marginDirection: "unknown", marginReason: { text: "No margin could be read for both years.", lines: [] } };
  }
  const priorMargin = priorProfit.toNumber() / priorRevenue;
  return {
    marginDirection:
      Math.abs(currentMargin - priorMargin) < STABLE_MARGIN_TOLERANCE
        ? "stable"
        : currentMargin > priorMargin
          ? "expanding"
          : "contracting",
    marginReason: {
      text: `The ${ratio === "netMargin" ? "net" : "operating"} margin went from ${formatFigure(priorMargin)} to ${formatFigure(currentMargin)}.`,
      lines: extraction.citations[ratio],
    },
  };
}

function describeGrowth({ revenueGrowth, totalRevenue, citations, currency }: Extraction): Point[] {
  if (revenueGrowth === null || totalRevenue === null) return [];
  const text = `Revenue ${revenueGrowth < 0 ? "fell" : "grew"} ${formatFigure(Math.abs(revenueGrowth))}, to ${formatFigure(totalRevenue, currency)}.`;
  return [{ text, lines: citations.revenueGrowth }];
}

function describeCashFlow({ freeCashFlow, shareRepurchases, citations, currency }: Extraction): Point[] {
  if (!freeCashFlow) return [];
  const repurchasesText = shareRepurchases
    ? `, and share repurchases were ${formatFigure(shareRepurchases, currency)}`
    : "";
  return [
    {
      text: `Free cash flow was ${formatFigure(freeCashFlow, currency)}${repurchasesText}.`,
      lines: [...(citations.freeCashFlow ?? []), ...(citations.shareRepurchases ?? [])],
    },
  ];
}

export function createMockAnalysis(evidence: Evidence, extraction: Extraction): Analysis {
  const [largest] = extraction.segments.toSorted((a, b) => Number(b.revenue) - Number(a.revenue));
  const explanations = listProse(evidence, "discussion")
    .map(getFirstSentence)
    .filter(({ text }) => /\b(due to|driven by)\b/.test(text));
  return {
    trends: [
      ...describeGrowth(extraction),
      ...(largest
        ? [
            {
              text: `The largest segment is ${largest.name}, at ${formatFigure(largest.revenue, extraction.currency)}.`,
              lines: largest.lines,
            },
          ]
        : []),
      ...describeCashFlow(extraction),
      ...explanations.slice(0, 3),
    ],
    ...describeMarginChange(evidence, extraction),
    risks: extraction.riskFactors.slice(0, 5),
    peerNotes: listProse(evidence, "business")
      .flatMap(splitSentences)
      .filter(({ text }) => /\b(competitors|competes?|highly competitive)\b/.test(text))
      .slice(0, 2),
  };
}

/** Returns the rating signals, each with a `weight` of -1, 0 or 1. They use fundamentals only, not the share price. */
function listRatingSignals(
  extraction: Extraction,
  { marginDirection, marginReason }: Analysis,
): { points: Point[]; weight: number }[] {
  const {
    revenueGrowth: growth,
    netMargin,
    cashAndEquivalents: cash,
    longTermDebt: debt,
    netIncome,
    citations,
    sector,
    currency,
    marketableSecurities: securities,
  } = extraction;
  const scoreBand = (value: number | null, lowerBound: number, upperBound: number): number =>
    value === null ? 0 : Number(value >= upperBound) - Number(value < lowerBound);
  const isDebtRelevant = cash !== null && debt !== null && sector !== "bank" && sector !== "insurer";
  const securitiesText = securities ? ` plus ${formatFigure(securities.value, currency)} of marketable securities` : "";
  const debtText = `Cash is ${formatFigure(cash ?? "0", currency)}${securitiesText}, against long-term debt of ${formatFigure(debt ?? "0", currency)}.`;
  return [
    { points: describeGrowth(extraction), weight: scoreBand(growth, 0.02, 0.05) },
    {
      points: [marginReason],
      weight: Number(marginDirection === "expanding") - Number(marginDirection === "contracting"),
    },
    {
      points: [{ text: `The net margin is ${formatFigure(netMargin ?? 0)}.`, lines: citations.netMargin }],
      weight: scoreBand(netMargin, 0.03, 0.1),
    },
    {
      points: [
        {
          text: debtText,
          lines: [...citations.cashAndEquivalents, ...(securities?.lines ?? []), ...citations.longTermDebt],
        },
      ],
      weight: isDebtRelevant
        ? scoreBand(
            Number(cash) + Number(securities?.value ?? 0) - Number(debt),
            -3 * Math.max(0, Number(netIncome)),
            0,
          )
        : 0,
    },
  ];
}

export function createMockSynthesis(extraction: Extraction, analysis: Analysis): Synthesis {
  const signals = listRatingSignals(extraction, analysis);
  const listPointsByWeight = (weight: number): Point[] =>
    signals.filter((signal) => signal.weight === weight).flatMap(({ points }) => points);
  const bullPoints = listPointsByWeight(1);
  const bearPoints = listPointsByWeight(-1);
  const defaultMetrics: Figure[] = [
    "totalRevenue",
    "revenueGrowth",
    "operatingMargin",
    "netMargin",
    "epsDiluted",
    extraction.sector === "bank" ? "totalAssets" : "cashAndEquivalents",
  ];
  const netScore = bullPoints.length - bearPoints.length;
  const ratingReason = `Of growth, margin direction, net margin and debt, the count is ${bullPoints.length} for it and ${bearPoints.length} against. A lead of two decides.`;
  return {
    bullCase: bullPoints,
    bearCase: [...bearPoints, ...analysis.risks.slice(0, Math.max(1, 3 - bearPoints.length))],
    keyMetrics: defaultMetrics.filter((figure) => extraction[figure] !== null),
    rating: netScore >= 2 ? "positive" : netScore <= -2 ? "negative" : "neutral",
    reasons: [{ text: ratingReason, lines: [...bullPoints, ...bearPoints].flatMap(({ lines }) => lines) }],
  };
}
