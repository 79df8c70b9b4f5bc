// Reads a text as a list of claims: figures with the metric, company, period and sign that the words give them.
import type { MetricId } from "../metrics.ts";
import { bindFigure, DECREASE, INCREASE, type Binding, type FigureContext, type Reading } from "./readings.ts";
import { readPeriods, type Period } from "./periods.ts";
import { findCitedTicker, findMentions, findSubject, type Companies } from "./subjects.ts";
import { findTerms } from "./terms.ts";
import { findFigures, type WrittenFigure } from "./written-figure.ts";

export interface Claim {
  /** Its `start` and `end` index into `sentence`. */
  figure: WrittenFigure;
  sentence: string;
  sentenceStart: number;
  readings: Reading[];
  /** The words that name the quantity, in lower case. */
  termText: string | undefined;
  tickers: string[];
  /** The periods that the figure may have, the most probable first. */
  periods: Period[];
  /** The direction of a change, if the words or the figure's sign give one. */
  direction: 1 | -1 | undefined;
  /** The words make a level negative, as "a net loss of" does. */
  isNegative: boolean;
  /** The word that makes the figure another quantity than the company's own metric: "services" in "services revenue". */
  qualifier: string | undefined;
  /** It is a limit of the strategy, and not a measurement. */
  isThreshold: boolean;
  isForecast: boolean;
  /** The metric and the company are clear enough to call a different value a contradiction. */
  isCertain: boolean;
  /** The words around the figure. */
  context: string;
}

/** The work for one sentence is quadratic in its length, so a longer one is split. */
const MAX_SENTENCE_CHARS = 600;
const SENTENCE_END = /\n|(?<!\b(?:vs|approx|inc|corp|co|e\.g|i\.e|u\.s|est|avg|op))[.!?](?=\s)/gi;
const CLAUSE_BREAK =
  /[,;](?!\d)|[()—]|\b(?:and|but|while|whereas|with|versus|vs|against|compared|because|given(?! back)|despite|although|though|yet|so)\b/i;

const SEGMENTS =
  "services?|products?|segment|division|cloud|data[ -]center|advertising|subscription|hardware|software|gaming|" +
  "automotive|international|overseas|china|europe|iphone|aws|azure";
const SEGMENT = new RegExp(String.raw`\b(?:${SEGMENTS})\b`, "i");
const QUALIFIERS =
  `${SEGMENTS}|recurring|deferred|organic|same-store|comparable|adjusted|non-gaap|forward|sector|industry|peers?|` +
  "median|historical|index|benchmark|s&p|market(?=['’])|portfolio|analysts?|street";
const QUALIFIER_BEFORE = new RegExp(
  String.raw`\b(${QUALIFIERS})(?:['’]s?)?(?: (?:500['’]s|net|gross|average|mean|price|trailing))?[ -]$`,
  "i",
);
const QUALIFIER_BETWEEN = new RegExp(String.raw`\b(${QUALIFIERS}|(?<=year )average)\b`, "i");
const QUALIFIER_AFTER = new RegExp(
  String.raw`^ (?:(?:for|in|from|of|at) (?:the |its )?)?(?!portfolio)(${QUALIFIERS}|authori[sz]ation|program)\b`,
  "i",
);
const THRESHOLD =
  /\b(?:threshold|limit|(?<!market[ -])cap|capped|hurdle|minimum|maximum|max|floor|ceiling|cutoff|criteri(?:on|a)|requir\w+|rule|mandate|strategy|bar|(?:my|our|the) screen|filter)\b/i;
const FORECAST =
  /\b(?:expect\w*|forecast\w*|project(?:s|ed|ions?)|guid(?:ance|ed|es|ing)|anticipat\w+|assum\w+|could|would|should|will|might|may(?! \d)|if|unless|likely|potential(?:ly)?|(?:i|we) (?:see|model|estimate))\b/gi;
const FUTURE_PERIOD = /\b(?:next|coming) (?:\w+ )?(?:year|quarter|month)s?\b|\bby (?:FY ?)?20\d\d\b/i;
const PRESENT_VALUE = /\b(?:its|current(?:ly)?|today['’]s|already|now|at an?)\b|\bthe $/i;

function splitSentences(text: string): { sentence: string; start: number }[] {
  const ends = [...text.matchAll(SENTENCE_END)].map(({ index }) => index + 1);
  const sentences: { sentence: string; start: number }[] = [];
  let start = 0;
  for (const sentenceEnd of [...ends, text.length]) {
    while (start < sentenceEnd) {
      const chunk = text.slice(start, Math.min(sentenceEnd, start + MAX_SENTENCE_CHARS));
      const isLast = start + chunk.length === sentenceEnd;
      const length = (isLast ? 0 : chunk.lastIndexOf(", ") + 1 || chunk.lastIndexOf(" ") + 1) || chunk.length;
      const sentence = chunk.slice(0, length).trimStart();
      sentences.push({ sentence, start: start + length - sentence.length });
      start += length;
    }
  }
  return sentences;
}

function readDirection({ figure, before, after }: FigureContext): Claim["direction"] {
  if (figure.sign) return figure.sign;
  const wordsAfter =
    /^(?: (?:yoy|year.over.year|annual|weekly|monthly|revenue|sales|eps|earnings|\w+.day|unrealized))? \w+/i.exec(
      after,
    )?.[0] ?? "";
  // "Fell to 4%" gives a level, and "under 4%" a bound.
  const wordsBefore = before.replace(/^.*\b(?:to|from)\b|\b(?:above|below|under) $|stop.loss/gi, "");
  for (const words of [wordsAfter.replace(/ (?:return|up|down|under|off)$/i, ""), wordsBefore, wordsAfter]) {
    if (DECREASE.test(words)) return -1;
    if (INCREASE.test(words)) return 1;
  }
  return undefined;
}

function findQualifier({ sentence, figure, before, after }: FigureContext, { term }: Binding): string | undefined {
  const gap = term && term.end <= figure.start ? sentence.slice(term.end, figure.start) : before.slice(-24);
  const match =
    (term && QUALIFIER_BEFORE.exec(sentence.slice(Math.max(0, term.start - 30), term.start))) ??
    QUALIFIER_AFTER.exec(after) ??
    (term && term.start >= figure.end ? null : QUALIFIER_BETWEEN.exec(gap.length < before.length ? gap : before));
  return match?.[1]?.toLowerCase();
}

function isForecast({ sentence, figure, after }: FigureContext): boolean {
  const clause = sentence.slice(0, figure.start).split(CLAUSE_BREAK).at(-1) ?? "";
  const cue = [...clause.matchAll(FORECAST)].at(-1);
  return (cue !== undefined && !PRESENT_VALUE.test(clause.slice(cue.index))) || FUTURE_PERIOD.test(clause + after);
}

/** Assigns the two ends of a "52-week range" to the low and the high. */
function splitYearRange(claims: Claim[]): void {
  const ends = claims.filter(
    ({ readings }) => readings[0]?.metric === "low52Weeks" && readings[1]?.metric === "high52Weeks",
  );
  const metrics: MetricId[] = ["low52Weeks", "high52Weeks"];
  for (const [index, metric] of metrics.entries()) {
    const claim = ends[index];
    if (claim && ends.length > 1) claim.readings = [{ kind: "value", metric }];
  }
}

/** Returns the claims of `text`. They are about `ticker`, unless the words name another of `companies`. */
export function findClaims(text: string, ticker: string | undefined, companies: Companies): Claim[] {
  let previousTicker: string | undefined;
  return splitSentences(text).flatMap(({ sentence: original, start: sentenceStart }) => {
    // Tabs and no-break spaces would separate a figure from its words.
    const sentence = original.replace(/[\u00a0\u202f\t]/g, " ");
    const figures = findFigures(sentence);
    const terms = findTerms(sentence);
    const citedTicker = findCitedTicker(sentence, companies);
    const mentions = findMentions(sentence, terms, companies, [citedTicker, ticker]);
    const antecedent = /^(?:Its?|The (?:company|stock))\b/.test(sentence) || !ticker ? previousTicker : undefined;
    const defaults = [...new Set([antecedent, ticker])].filter((candidate) => candidate !== undefined);
    previousTicker = mentions.findLast(({ isComparison }) => !isComparison)?.ticker ?? antecedent;
    const items = figures.flatMap((figure, index) => {
      const textBefore = sentence.slice(figures[index - 1]?.end ?? 0, figure.start);
      const textAfter = sentence.slice(figure.end, figures[index + 1]?.start);
      const before = textBefore.split(CLAUSE_BREAK).at(-1) ?? "";
      const after = textAfter.split(CLAUSE_BREAK)[0] ?? "";
      const context = { sentence, figure, figures, terms, before, after };
      const binding = bindFigure(context);
      const isSmallCount = figure.unit === "bare" && figure.decimalCount === 0 && figure.number <= 12;
      if (isSmallCount && !binding.isCertain && (binding.term?.start ?? 0) < figure.end) return [];
      const claimEnd = Math.max(figure.end, binding.term?.end ?? 0);
      const subject = findSubject(sentence, mentions, { start: figure.start, end: claimEnd }, defaults, citedTicker);
      return { context, binding, claimEnd, tickers: subject.tickers, isSubjectCertain: subject.isCertain };
    });
    const periods = readPeriods(items);
    const claims = items.map(({ context, binding, claimEnd, tickers, isSubjectCertain }, index): Claim => {
      const { figure, before, after } = context;
      const nearWords = `${before} ${sentence.slice(figure.end, claimEnd)} ${/^ \w+/.exec(after)?.[0] ?? ""}`;
      const mayBeSegment =
        /^(?:revenue|sales|growth|margin)/.test(binding.term?.text ?? "") &&
        SEGMENT.test(sentence.slice(0, figure.start));
      const isThreshold = THRESHOLD.test(
        `${before.slice(-32)} ${after.split(/\b(?:is|clears?|meets?|pass\w*|above|below|under|within|exceeds?|fits?)\b/)[0]?.slice(0, 32)}`,
      );
      return {
        figure,
        sentence,
        sentenceStart,
        readings: binding.readings,
        termText: binding.term?.text,
        tickers,
        periods: periods[index] ?? [],
        direction: readDirection(context),
        isNegative:
          figure.sign === -1 || /\b(?:negative|minus|(?<!stop.)loss|lost|burn\w*|deficit|outflow)\b/i.test(nearWords),
        qualifier: findQualifier(context, binding),
        isThreshold,
        isForecast: isForecast(context),
        isCertain: binding.isCertain && isSubjectCertain && !mayBeSegment,
        context: sentence.slice(Math.max(0, figure.start - 90), figure.end + 50),
      };
    });
    splitYearRange(claims);
    return claims;
  });
}
