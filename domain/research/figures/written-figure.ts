// Finds the figures in a sentence, with their units, precision and hedges.

/** `currency` has a currency symbol, `scaled` has a word such as "billion", and `points` is a difference of percentages. */
export type WrittenUnit = "percent" | "points" | "multiple" | "currency" | "scaled" | "bare";
export type Hedge = "about" | "nearly" | "justOver" | "atLeast" | "atMost";

export interface TextRange {
  start: number;
  end: number;
}

export interface WrittenFigure extends TextRange {
  unit: WrittenUnit;
  /** The magnitude as written, before `scale`. For a range it is the lower end. */
  number: number;
  /** The upper end of a range. */
  upperNumber?: number;
  /** 1e9 for "billion", and 0.01 for "%". */
  scale: number;
  decimalCount: number;
  sign?: 1 | -1;
  hedge?: Hedge;
  /** It is a percentage that is written in cents, as in "56 cents of every dollar of sales". */
  isCentsPerDollar?: boolean;
}

const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`;
const NO_UNIT = String.raw`(?![\d%x×]|[.,]\d|[BMKT]\b| (?:percent|[mb]illion|trillion|shares))`;
const DURATION = String.raw`(?:day|week|wk|month|mo|quarter|year|yr|session|hour)s?\b`;

/** Dates, periods, names and references, whose digits claim nothing. */
const NON_CLAIMS = new RegExp(
  [
    String.raw`https?://\S+`,
    String.raw`\[[a-z][\w ,;/-]{0,80}\]|\[\d{1,2}\]|\b(?:agent|bull|bear|analyst|decider|moderator|round|call)-\d+`,
    String.raw`\b\d{4}-\d\d-\d\d\b|\b\d{10}-\d\d-\d{6}\b|\b\d\d?/\d\d?/\d{2,4}\b|\b\d\d?:\d\d\b`,
    String.raw`\b${MONTH}\.? \d\d?${NO_UNIT}|(?<![$.\d])\b\d\d? ${MONTH}`,
    String.raw`(?<![$€£¥.\d])\b(?:19[89]|20[0-3])\d(?:[-–/]\d\d\b${NO_UNIT})?${NO_UNIT}|['’]\d\d\b|\b(?:FY|CY) \d\d\b`,
    String.raw`\b(?:10-[KQ]|8-K|6-K|[24]0-F|13[DFG]|10b5-1|[SF]-[134])s?\b|\b(?:form|item|section|note|rule|phase|tier|round|step) \d{1,3}(?:\.\d\d)?[A-C]?\b`,
    String.raw`\b(?:S&P|Russell|Nasdaq|FTSE|Fortune|Nikkei|Stoxx|Microsoft|Office|Magnificent|Mag|top)[ -]?(?:500|400|600|100|[123]000|225|250|365|10|7|5)\b${NO_UNIT}`,
    String.raw`\bRSI[-(]\d\d?\)?|\bRSI 14(?=:? (?:of|is|at|\d))|\b[SE]?MA[-(]\d{2,3}\b|\b(?:20|50|100|200)[ -]?(?:d|[DSE]?MA)\b|\b52[ -]?w\b|#\d+|\b24/7\b`,
    String.raw`(?<![$.\d])\b(?:\d{1,3}(?:- (?:and|or) |-?/|[-–]| to )|50 and ){0,2}\d{1,3}(?:\.\d)?\+?[ ‑-](?:(?:trading|straight|consecutive|fiscal)[ -])?${DURATION}(?![ -](?:to cover|over|on[ -](?:year|quarter)|ago|to[ -]date))`,
    String.raw`\b\d\d? ${DURATION} ago|(?<![$.\d])\b\d\d?-for-\d\d?\b|^[ *-]{0,4}\d\d?[.)](?!\d)|(?<=^| )\(\d\)|(?<=[:;,] )\d\)`,
  ].join("|"),
  "gi",
);

const FIGURE = new RegExp(
  String.raw`(?<![\p{L}\d_.#]|\p{L}-(?=\d))(?<sign>(?<![\p{L}\d%)])[-+−–])?(?<currency>US\$|[$€£¥]|(?:USD|EUR|GBP) ?)?(?<innerSign>[-−])?` +
    String.raw`(?<digits>\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,8})?|\d{1,16}(?:\.\d{1,8})?|\.\d{1,8})` +
    String.raw`(?:[ -]?(?<scale>thousand|million|billion|trillion|bn|mn|mm|tn|[kmbt])(?![\p{L}\d&/]))?` +
    String.raw`(?:[ -]?(?<suffix>%|×|(?:percentage[ -]points?|percent|per cent|pct|basis[ -]points?|bps?|ppts?|pp|pts?|points?|x|times|dollars|usd|cents)(?!\p{L}))|(?<ratio>(?::|-to-| to )1(?![\d%]|\.\d)))?` +
    String.raw`(?![\p{L}\d])`,
  "giu",
);

const SCALES: [RegExp, number][] = [
  [/^(?:k|thousand)/i, 1e3],
  [/^m/i, 1e6],
  [/^b/i, 1e9],
  [/^t/i, 1e12],
];

const SUFFIXES: [RegExp, WrittenUnit, number][] = [
  [/^(?:%|percent|per cent|pct)$/i, "percent", 0.01],
  [/^b/i, "points", 0.0001],
  [/^p/i, "points", 0.01],
  [/^cents/i, "currency", 0.01],
  [/^(?:dollars|usd)/i, "currency", 1],
  [/./, "multiple", 1],
];

const HEDGES: [RegExp, Hedge][] = [
  [
    /\b(?:nearly|almost|approaching|(?:just|slightly|a bit|a little) (?:under|below|shy of|short of)) (?:an? )?$/i,
    "nearly",
  ],
  [/\b(?:just|slightly|a bit|a little) (?:over|above|more than) $/i, "justOver"],
  [/(?:[~≈] ?|\b(?:about|around|roughly|approximately|approx\.?|circa|near|close to|some) (?:an? )?)$/i, "about"],
  [/(?:[<≤]=? ?|\bsub-|\b(?:under|below|less than|fewer than|at most|no more than|within) )$/i, "atMost"],
  [
    /(?:[>≥]=? ?|\b(?:over|above|more than|at least|exceed(?:s|ed|ing)?|tops|topped|topping|north of|in excess of) )$/i,
    "atLeast",
  ],
];

const PER_DOLLAR = /\b(?:every|each|per|on the|a) (?:sales |revenue )?dollar\b/i;

function readFigure(match: RegExpExecArray, sentence: string): WrittenFigure {
  const { sign, innerSign, currency, digits = "", scale, suffix, ratio } = match.groups ?? {};
  const start = match.index;
  const end = start + match[0].length;
  const suffixText = suffix ?? ratio;
  const [, suffixUnit, suffixScale = 1] = (suffixText && SUFFIXES.find(([pattern]) => pattern.test(suffixText))) || [];
  const [, wordScale = 1] = (scale && SCALES.find(([pattern]) => pattern.test(scale))) || [];
  const textBefore = sentence.slice(Math.max(0, start - 24), start);
  const hasPlusSuffix = /^(?:\+|[ -]plus\b| or more\b)/.test(sentence.slice(end, end + 9));
  const signText = sign ?? innerSign;
  const isCentsPerDollar =
    suffix === "cents" && PER_DOLLAR.test(sentence) && !/^ (?:a|per) share/.test(sentence.slice(end));
  return {
    start,
    end,
    isCentsPerDollar,
    unit: isCentsPerDollar ? "percent" : (suffixUnit ?? (currency ? "currency" : scale ? "scaled" : "bare")),
    number: Number(digits.replaceAll(",", "")),
    scale: wordScale * suffixScale,
    decimalCount: digits.split(".")[1]?.length ?? 0,
    sign: signText === undefined ? undefined : signText === "+" ? 1 : -1,
    hedge: hasPlusSuffix ? "atLeast" : HEDGES.find(([pattern]) => pattern.test(textBefore))?.[1],
  };
}

/** Copies the unit that is written once for two figures, as in "from 44 to 46%" and "$380-400B". */
function shareUnit(first: WrittenFigure, second: WrittenFigure): void {
  if (first.unit === "currency" && (second.unit === "bare" || second.unit === "scaled")) second.unit = "currency";
  if (first.scale === 1 && (first.unit === "bare" || first.unit === second.unit)) {
    first.unit = second.unit;
    first.scale = second.scale;
  }
}

/** Returns the figures of `sentence` in order. A range is one figure, and "from X to Y" is two. */
export function findFigures(sentence: string): WrittenFigure[] {
  const masked = sentence.replace(NON_CLAIMS, (text) => "_".repeat(text.length));
  const figures: WrittenFigure[] = [];
  for (const match of masked.matchAll(FIGURE)) {
    const figure = readFigure(match, sentence);
    const previous = figures.at(-1);
    if (previous && previous.upperNumber === undefined) {
      const separator = sentence.slice(previous.end, figure.start);
      const textBefore = sentence.slice(Math.max(0, previous.start - 40), previous.start);
      const isPair = /^(?:[-–]| – | to )$/.test(separator) || (separator === " and " && /between $/i.test(textBefore));
      if (isPair) shareUnit(previous, figure);
      const hasTwoValues =
        /\b(?:from|by) \S*$|52.{0,12}range|traded between $/i.test(textBefore) || previous.number >= figure.number;
      const isChange = separator === " to " && /\b(?:up|down|rose|grew|fell|\w+ed) $/i.test(textBefore);
      if (isPair && !hasTwoValues && !isChange && previous.unit === figure.unit && previous.scale === figure.scale) {
        previous.upperNumber = figure.number;
        previous.end = figure.end;
        continue;
      }
    }
    figures.push(figure);
  }
  return figures;
}

/** Slightly more than half a digit, because a model rounds a figure that a tool has already rounded. */
const ROUNDING_TOLERANCE = 0.55;
const HEDGE_TOLERANCE = 0.07;
/** "$390B" may stand for 391 billion, although its last zero could be significant. */
const TRAILING_ZERO_TOLERANCE = 0.025;
/** "Over $391 million" is true of 391 billion, but it is an error of unit. */
const MAX_BOUND_RATIO = 100;

export function isBound({ hedge }: WrittenFigure): boolean {
  return hedge === "atLeast" || hedge === "atMost";
}

/** Returns the lowest and highest magnitude, in whole units, that `figure` can stand for. */
export function computeInterval(figure: WrittenFigure): [low: number, high: number] {
  const { number, upperNumber = number, scale, decimalCount, hedge } = figure;
  const isRoundNumber = decimalCount === 0 && (number * scale >= 5_000 || (figure.unit === "points" && number >= 100));
  const zeroCount = isRoundNumber ? (/0*$/.exec(String(number))?.[0].length ?? 0) : 0;
  const rounding = Math.max(
    ROUNDING_TOLERANCE * 10 ** -decimalCount,
    zeroCount > 0 ? Math.min(10 ** zeroCount / 2, number * TRAILING_ZERO_TOLERANCE) : 0,
  );
  const approximation = Math.max(rounding, number * HEDGE_TOLERANCE);
  const boundRounding = Math.min(rounding, number * 0.005);
  const intervals: Record<Hedge | "exact", [number, number]> = {
    exact: [number - rounding, upperNumber + rounding],
    about: [number - approximation, upperNumber + approximation],
    nearly: [number - approximation, upperNumber + rounding],
    justOver: [number - boundRounding, upperNumber + Math.max(approximation, 2 * rounding)],
    atLeast: [number - boundRounding, upperNumber * MAX_BOUND_RATIO],
    atMost: [number / MAX_BOUND_RATIO, upperNumber + boundRounding],
  };
  const [low, high] = intervals[hedge ?? "exact"];
  return [low * scale, high * scale];
}

/** Like `computeInterval`, but a bound covers only the values next to it. */
export function computeNearInterval(figure: WrittenFigure): [low: number, high: number] {
  if (!isBound(figure)) return computeInterval(figure);
  return computeInterval({ ...figure, hedge: figure.hedge === "atLeast" ? "justOver" : "nearly" });
}
