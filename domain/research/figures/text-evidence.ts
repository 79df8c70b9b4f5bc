// Finds a claim's figure in the text of the sources, where the words around it agree.
import { FUNDAMENTAL_METRICS } from "../metrics.ts";
import { findClaims, type Claim } from "./claims.ts";
import type { Companies } from "./subjects.ts";
import { computeNearInterval, isBound } from "./written-figure.ts";

interface TextSource {
  text: string;
  ticker?: string;
  filing?: unknown;
}

interface Line<Source> {
  source: Source;
  text: string;
  /** The ticker that starts the line, as in a row of the brief. */
  label: string | undefined;
  tableScales: number[];
  /** Parsed when a figure first needs them. */
  claims?: Claim[];
}

interface Occurrence<Source> {
  number: number;
  hasPercentSign: boolean;
  line: Line<Source>;
}

type NumberIndex<Source> = Map<number, Occurrence<Source>[]>;

/** Bounds the work for one figure, whatever the size of the sources. */
const MAX_LINES_PER_FIGURE = 100;
/** A filing's tables state their unit once, in a heading. */
const TABLE_SCALES: [RegExp, number][] = [
  [/\bin thousands\b/i, 1e3],
  [/\bin millions\b/i, 1e6],
];
/** The scales that a word after a number can give it. */
const RATE_SCALES = [0.01, 0.0001];
const AMOUNT_SCALES = [1, 1e3, 1e6, 1e9, 1e12];
const NUMBER = /\d[\d,]{0,20}(?:\.\d{1,8})?%?/g;
const LINE_LABEL = /^[-| ]{0,3}([A-Z][A-Z\d.-]{0,11})\b/;
const STOP_WORDS = new Set(
  `the and for with from that this its are was were has have had but not than over under above below about near nearly
   roughly around per year years quarter last latest only just now still which while into our any all more less total net
   million billion trillion percent company stock share shares`.split(/\s+/),
);

/** Numbers with the same key differ by less than 2%. */
function computeKey(value: number): number {
  return Math.floor(Math.log(value) * 50);
}

/** Returns the stems of the words of `text` that can identify a quantity. */
function listStems(text: string): Set<string> {
  const words =
    text
      .toLowerCase()
      .replaceAll("research and development", "r&d")
      .match(/[a-z][a-z&]{2,}|\d+(?=[ -]?y)/g) ?? [];
  return new Set(
    words.filter((word) => !STOP_WORDS.has(word)).map((word) => word.replace(/(?:ing|e?[ds]|e)$/, "").slice(0, 6)),
  );
}

const contextStems = new WeakMap<Claim, Set<string>>();

function getContextStems(claim: Claim): Set<string> {
  return contextStems.getOrInsertComputed(claim, () => listStems(claim.context));
}

function isRate({ figure }: Claim): boolean {
  return figure.unit === "percent" || figure.unit === "points";
}

function hasSameNumber(
  claim: Claim,
  quoted: Claim,
  [low, high]: [number, number],
  tableScales: readonly number[],
): boolean {
  const { number, upperNumber = number, scale } = quoted.figure;
  if (isRate(quoted) !== isRate(claim)) return false;
  if (claim.isNegative !== quoted.isNegative && claim.direction !== -1 && quoted.direction !== -1) return false;
  if (isRate(quoted) && (claim.direction ?? 0) * (quoted.direction ?? 0) < 0) return false;
  const scales = scale === 1 && number >= 100 ? [1, ...tableScales] : [scale];
  return scales.some((factor) => [number, upperNumber].some((end) => end * factor >= low && end * factor <= high));
}

/**
 * A bound or a threshold in a source verifies only a rule, unless a text about one company states it and the claim repeats
 * it as a bound. A text about no company, such as the strategy, does not measure a company's fundamentals.
 */
function hasSameRole(claim: Claim, quoted: Claim, { source, label }: Line<TextSource>): boolean {
  if (claim.isThreshold || (claim.isForecast && isBound(claim.figure))) return true;
  const isAboutCompany = (source.ticker ?? source.filing ?? label) !== undefined;
  if (isBound(quoted.figure)) return isAboutCompany && claim.figure.hedge === quoted.figure.hedge;
  if (isAboutCompany) return true;
  const isFundamental = claim.readings.some(({ metric }) => metric && metric in FUNDAMENTAL_METRICS);
  return !isFundamental || (!quoted.isThreshold && (quoted.tickers.length > 0 || !claim.isCertain));
}

function hasSameMeaning(claim: Claim, quoted: Claim, isContradicted: boolean): boolean {
  const isSameCompany = quoted.tickers.some((ticker) => claim.tickers.includes(ticker));
  if (!isSameCompany && quoted.tickers.length > 0 && claim.tickers.length > 0 && !claim.qualifier) return false;
  const sharesMetric = claim.readings.some(
    ({ metric }) => metric && quoted.readings.some((other) => other.metric === metric),
  );
  if (isContradicted) {
    // Only a statement about the same thing outweighs the facts.
    if (isBound(claim.figure)) return sharesMetric && claim.figure.hedge === quoted.figure.hedge;
    const isMeasurement = !quoted.qualifier && !quoted.isForecast && !quoted.isThreshold && !isBound(quoted.figure);
    return sharesMetric && isSameCompany && quoted.isCertain && isMeasurement;
  }
  const quotedStems = getContextStems(quoted);
  if (claim.qualifier && listStems(claim.qualifier).isDisjointFrom(quotedStems)) return false;
  if (claim.isForecast && quoted.isCertain && !quoted.isForecast && !isBound(quoted.figure) && !quoted.isThreshold)
    return false;
  if (claim.isCertain && quoted.isCertain && claim.readings.length > 0 && quoted.readings.length > 0)
    return sharesMetric;
  if (claim.readings.length === 0 && claim.termText !== undefined && claim.termText === quoted.termText) return true;
  const sharedStems = getContextStems(claim)
    .intersection(quotedStems)
    .difference(listStems(claim.tickers.join(" ")));
  // A figure of one or two digits occurs in many texts, so it needs more agreement.
  const digitCount = String(claim.figure.number).replace(/^[0.]+|\.|0+$/g, "").length;
  const agreement = sharedStems.size + Number(sharesMetric && (claim.isThreshold || quoted.isCertain));
  return agreement >= (digitCount >= 3 || claim.isThreshold || claim.qualifier ? 1 : 2);
}

function indexNumbers<Source extends TextSource>(
  sources: readonly Source[],
  knownTickers: ReadonlySet<string>,
): NumberIndex<Source> {
  const index: NumberIndex<Source> = new Map();
  for (const source of sources) {
    const statedScales = TABLE_SCALES.filter(([pattern]) => pattern.test(source.text));
    const tableScales = (source.filing && statedScales.length === 0 ? TABLE_SCALES : statedScales).map(
      ([, scale]) => scale,
    );
    for (const text of source.text.split("\n")) {
      const firstWord = LINE_LABEL.exec(text)?.[1] ?? "";
      const line = { source, text, tableScales, label: knownTickers.has(firstWord) ? firstWord : undefined };
      for (const digits of text.match(NUMBER) ?? []) {
        const number = parseFloat(digits.replaceAll(",", ""));
        const occurrence = { number, hasPercentSign: digits.endsWith("%"), line };
        if (number > 0) index.getOrInsertComputed(computeKey(number), () => []).push(occurrence);
      }
    }
  }
  return index;
}

/** Returns the lines that have a number in the interval at some scale, and may be about the claim's company. */
function findCandidateLines<Source>(
  index: NumberIndex<Source>,
  claim: Claim,
  [low, high]: [number, number],
): Set<Line<Source>> {
  const lines = new Set<Line<Source>>();
  for (const scale of isRate(claim) ? RATE_SCALES : AMOUNT_SCALES) {
    for (let key = computeKey(low / scale); key <= computeKey(high / scale); key++) {
      for (const { number, hasPercentSign, line } of index.get(key) ?? []) {
        if (number * scale < low || number * scale > high || (hasPercentSign && scale !== 0.01)) continue;
        if (line.label === undefined || claim.tickers.includes(line.label)) lines.add(line);
        if (lines.size === MAX_LINES_PER_FIGURE) return lines;
      }
    }
  }
  return lines;
}

/**
 * Returns a function that finds the first source whose text states a claim. `isContradicted` says that the facts
 * disagree with the claim.
 */
export function createTextSearch<Source extends TextSource>(
  sources: readonly Source[],
  companies: Companies,
): (claim: Claim, isContradicted: boolean) => Source | undefined {
  let index: NumberIndex<Source> | undefined;
  return (claim, isContradicted) => {
    const interval = computeNearInterval(claim.figure);
    if (interval[0] <= 0 || (claim.termText === undefined && getContextStems(claim).size === 0)) return undefined;
    index ??= indexNumbers(sources, companies.tickers);
    const matchingSources = new Set<Source>();
    for (const line of findCandidateLines(index, claim, interval)) {
      const { source } = line;
      line.claims ??= findClaims(line.text, source.ticker, companies);
      const isMatch = (quoted: Claim): boolean =>
        hasSameNumber(claim, quoted, interval, line.tableScales) &&
        hasSameRole(claim, quoted, line) &&
        hasSameMeaning(claim, quoted, isContradicted);
      if (line.claims.some(isMatch)) matchingSources.add(source);
    }
    return sources.find((source) => matchingSources.has(source));
  };
}
