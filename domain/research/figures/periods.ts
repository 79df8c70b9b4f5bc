// Reads the period that the words of a sentence give each of its figures.
import { MONTHS } from "../../core/dates.ts";
import type { Binding, FigureContext } from "./readings.ts";

/** A period with no fields is the latest value of each span. */
export interface Period {
  /** `annual` is a fiscal year or the trailing twelve months. */
  span?: "quarter" | "ttm" | "year" | "annual";
  year?: number;
  /** `year` is the name of a fiscal year, and not a calendar year. */
  isFiscal?: boolean;
  /** From 1 to 4, of the fiscal year or the calendar year. */
  quarter?: number;
  /** The month, from 1 to 12, in which a reporting period ends. */
  endMonth?: number;
  /** The month and day of a price. */
  month?: number;
  day?: number;
  /** The allowed distances from the latest date: 365 for "a year ago". */
  offsetsInDays?: number[];
  /** The words allow any earlier value. */
  isPast?: boolean;
  /** The words require the latest value, as "currently" does. */
  isCurrent?: boolean;
  /** The figure is what a later value is compared with, as after "from" and before "a year ago". */
  isBaseline?: boolean;
  /** Growth is against the previous quarter, and not against the previous year. */
  isSequential?: boolean;
}

export interface BoundFigure {
  context: FigureContext;
  binding: Binding;
  tickers: string[];
}

const MONTH = `(${MONTHS.map((name) => `${name[0]?.toUpperCase()}${name.slice(1, 3)}(?:${name.slice(3)})?`).join("|")})\\b`;
const END_MONTH = new RegExp(String.raw`\b${MONTH}(?: 20\d\d)? quarter|\b(?:end(?:ed|ing)(?: in| on)?|to) ${MONTH}`);
const MONTH_AND_DAY = new RegExp(
  String.raw`(?<!\b(?:[Ss]ince|from|[Bb]y|[Bb]efore|[Aa]fter|[Uu]ntil|of|into) (?:the |its |early |late |mid-)?)\b${MONTH}(?:\.? (\d\d?)\b)?`,
);
const ISO_DATE = /(?<!\b(?:since|from|filed|of) )\b20\d\d-(\d\d)-(\d\d)\b/i;
const ORDINALS = ["first", "second", "third", "fourth"];
const COUNTS = ["one", "two", "three", "four", "five"];
const QUARTER_NUMBER = /\bQ([1-4])\b|\b([1-4])Q|\b(first|second|third|fourth)[ -](?:fiscal )?quarter/i;
const SPANS: [RegExp, Period["span"]][] = [
  [/\b(?:ttm|ltm|trailing|(?:twelve|12)[ -]months?|(?:last|past) four quarters)\b/i, "ttm"],
  [/\b(?:Q[1-4]|[1-4]Q\d*|quarter(?:ly|s)?|three months)\b/i, "quarter"],
  [/\b(?:full[ -]year|fiscal|FY ?\d*)\b/i, "year"],
  [/\b(?:annual(?:ly)?|for the year)\b/i, "annual"],
];
const YEAR =
  /(?<!\b(?:from|since|over|than|on|vs\.?) (?:fiscal (?:year )?|FY ?)?)(?:\b(?:FY)?20|\bFY ?['’]?)([0-3]\d)\b(?![-,.]\d)/i;
const OFFSET =
  /\b(?:(an?|one|two|three|four|five|\d) (year|quarter)s? (?:ago|earlier|before)|(?:prior|previous|preceding)[ -](?:fiscal )?(year|quarter)|(year|quarter)[ -](?:ago|earlier|before))\b/i;
const SEQUENTIAL =
  /\b(?:sequential(?:ly)?|q\/?o?\/?q|quarter[ -]o(?:ver|n)[ -]quarter|(?:prior|previous|preceding) quarter)\b/i;
const PAST =
  /\b(?:ago|earlier|prior|previous(?:ly)?|peak\w*|bottom(?! line|-line)\w*|trough\w*|after \w+ing to|once|used to|back then|as (?:high|low) as|(?:high|low) of)\b/i;
const CURRENT = /\b(?:now|current(?:ly)?|today|latest|most recent)\b/i;
const HEDGE = "(?:(?:about|roughly|around|nearly|just|only|an? (?:\\w+ of )?) ?|~)?";
const ORIGIN_BEFORE = new RegExp(String.raw`\bfrom ${HEDGE}$`, "i");
const COMPARISON_BEFORE = new RegExp(String.raw`\b(?:versus|vs\.?|against|compared (?:to|with)) ${HEDGE}$`, "i");
/** Of the words between two figures, those before the first match belong to the first figure. */
const PHRASE_BREAK =
  /(?<!(?:quarter|year|months) )\bto\b|\bon\b(?! (?:[A-Z][a-z]+\.? \d|20\d\d-))|\b(?:from|than|then|into|is|was|are|were|beats?|exceed\w*|top(?:s|ped)|above|below|doubl\w+|since|ahead|after|which|that|up|down|over(?! the (?:last|past|trailing)))\b/;
const LEADING_PHRASE = /^(?:in|for|during|on|last|back|sequentially|\w+ (?:year|quarter)s? )[^,;:$%]{0,40},/i;
const LIST_SEPARATOR = /^(?:,? (?:(?:and|to|then|and then) )?| ?(?:→|->|\/) ?)$/;
const MIN_SERIES_LENGTH = 3;

function parseMonth(name: string | undefined): number | undefined {
  return name ? MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1 : undefined;
}

function parseOffsets(words: string): number[] | undefined {
  const match = OFFSET.exec(words.toLowerCase());
  // "Last year" is the latest fiscal year, or the one before it.
  if (!match) return /\blast (?:fiscal )?year\b/i.test(words) ? [0, 365] : undefined;
  const [, countText = "", ...units] = match;
  const count = Number(countText) || COUNTS.indexOf(countText) + 1 || 1;
  return [count * (units.includes("year") ? 365 : 91)];
}

function parsePeriod(words: string): Period {
  const year = YEAR.exec(words)?.[1];
  const [, digit, leadingDigit, ordinal = ""] = QUARTER_NUMBER.exec(words) ?? [];
  const [, isoMonth, isoDay] = ISO_DATE.exec(words) ?? [];
  const [, monthName, day = isoDay] = MONTH_AND_DAY.exec(words) ?? [];
  const [, quarterMonthName, endMonthName] = END_MONTH.exec(words) ?? [];
  const span = SPANS.find(([pattern]) => pattern.test(words))?.[1];
  const offsetsInDays = parseOffsets(words);
  return {
    span,
    year: year === undefined ? undefined : 2000 + Number(year),
    isFiscal: /\b(?:fiscal|FY)/i.test(words),
    quarter: Number(digit ?? leadingDigit) || ORDINALS.indexOf(ordinal.toLowerCase()) + 1 || undefined,
    endMonth: parseMonth(quarterMonthName ?? endMonthName) ?? (span && isoMonth ? Number(isoMonth) : undefined),
    month: isoMonth ? Number(isoMonth) : parseMonth(monthName),
    day: day ? Number(day) : undefined,
    offsetsInDays,
    isPast: !offsetsInDays && PAST.test(words),
    isCurrent: CURRENT.test(words),
  };
}

function isStated({ span, year, month, offsetsInDays, isPast, isCurrent }: Period): boolean {
  return Boolean(span ?? year ?? month ?? offsetsInDays ?? (isPast || isCurrent));
}

function hasSameQuantity(first: BoundFigure, second: BoundFigure | undefined): boolean {
  return (
    second !== undefined &&
    first.binding.term?.text === second.binding.term?.text &&
    first.tickers[0] === second.tickers[0]
  );
}

/** Reads only the words of the figure's own phrase, and a parenthesis such as "(FY2024)" directly after it. */
function readOwnPeriod(item: BoundFigure, previous: BoundFigure | undefined): Period {
  const { sentence, figure, before, after } = item.context;
  const textBefore = sentence.slice(Math.max(0, figure.start - 40), figure.start);
  const sharesClause = previous?.context.figure.end === figure.start - before.length;
  const wordsBefore = sharesClause ? before.slice(Math.max(0, before.search(PHRASE_BREAK))) : before;
  const parenthesis = /^ \([^()$%]{1,30}\)/.exec(sentence.slice(figure.end, figure.end + 40))?.[0];
  const wordsAfter = parenthesis ?? after.split(PHRASE_BREAK)[0] ?? "";
  const isSequential =
    figure.unit !== "currency" && (SEQUENTIAL.test(`${wordsBefore} ${after}`) || sentence.startsWith("Sequentially"));
  if (ORIGIN_BEFORE.test(textBefore) || (COMPARISON_BEFORE.test(textBefore) && hasSameQuantity(item, previous))) {
    // In "fiscal 2025 revenue rose from $61B", the year is not that of the figure.
    const period = parsePeriod(wordsAfter);
    const span = period.span ?? (parsePeriod(wordsBefore).span === "quarter" ? "quarter" : undefined);
    // "From $16.8B last quarter" can mean the quarter before the latest.
    return { ...period, span, isPast: !period.offsetsInDays && !period.isCurrent, isBaseline: true };
  }
  const period = parsePeriod(`${wordsAfter} ; ${wordsBefore}`);
  if (isSequential && !/^ in\b/.test(after))
    return { ...period, span: "quarter", offsetsInDays: undefined, isPast: false, isSequential };
  return { ...period, isBaseline: period.offsetsInDays?.includes(0) === false };
}

/** Returns the indexes of the figures that list one quantity over time, as in "$0.60, $0.67 and $0.78". */
function findSeriesIndexes(items: readonly BoundFigure[]): Set<number> {
  const runs: number[][] = [];
  for (const [index, item] of items.entries()) {
    const { sentence, figure } = item.context;
    const previous = items[index - 1];
    const separator = sentence.slice(previous?.context.figure.end, figure.start);
    const hasSameUnit = previous?.context.figure.unit === figure.unit;
    if (hasSameUnit && hasSameQuantity(item, previous) && LIST_SEPARATOR.test(separator)) runs.at(-1)?.push(index);
    else runs.push([index]);
  }
  return new Set(runs.filter((run) => run.length >= MIN_SERIES_LENGTH).flat());
}

/**
 * Returns the periods that each figure of one sentence may have, the most probable first. A figure whose phrase states
 * no period is the latest value, or has a period that the sentence states elsewhere.
 */
export function readPeriods(items: readonly BoundFigure[]): Period[][] {
  const leadingPeriod = parsePeriod(LEADING_PHRASE.exec(items[0]?.context.sentence ?? "")?.[0] ?? "");
  const ownPeriods = items.map((item, index) => {
    const period = readOwnPeriod(item, items[index - 1]);
    return index === 0 && !isStated(period) ? leadingPeriod : period;
  });
  const sharedPeriods = ownPeriods.filter((period) => isStated(period) && !period.isBaseline && !period.isSequential);
  if (isStated(leadingPeriod)) sharedPeriods.push(leadingPeriod);
  const seriesIndexes = findSeriesIndexes(items);
  // "A year earlier" may count from a period that the sentence names, and not from the latest one.
  const namesPeriod = sharedPeriods.some(({ year, quarter, endMonth }) => year ?? quarter ?? endMonth);
  return items.map((item, index): Period[] => {
    const period = ownPeriods[index] ?? {};
    if (seriesIndexes.has(index)) return [{ span: period.span === "quarter" ? "quarter" : undefined, isPast: true }];
    if (period.isBaseline && namesPeriod && period.offsetsInDays)
      return [period, { ...period, offsetsInDays: undefined, isPast: true }];
    if (period.isSequential) return [period, ...sharedPeriods.map((shared) => ({ ...shared, isSequential: true }))];
    if (isStated(period)) return [period];
    // In "quarterly revenue of $39B was up 78%", the growth has the span of the amount.
    const isQuarterlyGrowth =
      item.context.figure.unit === "percent" &&
      hasSameQuantity(item, items[index - 1]) &&
      ownPeriods[index - 1]?.span === "quarter";
    return [isQuarterlyGrowth ? { span: "quarter" } : period, ...sharedPeriods];
  });
}
