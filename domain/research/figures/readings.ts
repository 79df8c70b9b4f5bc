// Determines which metric a figure states, or how it is derived from metrics.
import { METRICS, type MetricId, type MetricUnit } from "../metrics.ts";
import { MARGINS, type Formula, type Term } from "./terms.ts";
import type { WrittenFigure, WrittenUnit } from "./written-figure.ts";

/**
 * One interpretation of a figure. `growth` and `difference` compare two periods of `metric`. `distance` is
 * `metric / reference - 1`, and `ratio` is `metric / reference`.
 */
export type Reading =
  | { kind: "value" | "growth" | "difference"; metric: MetricId }
  | { kind: "distance" | "ratio"; metric: MetricId; reference: MetricId }
  | { kind: Formula; metric?: undefined };

export interface FigureContext {
  sentence: string;
  figure: WrittenFigure;
  figures: readonly WrittenFigure[];
  terms: readonly Term[];
  /** The figure's clause before it, back to the previous figure at most. */
  before: string;
  /** The figure's clause after it, up to the next figure at most. */
  after: string;
}

export interface Binding {
  readings: Reading[];
  term?: Term;
  /** False if the words may name another quantity. Such a figure can be verified, but not contradicted. */
  isCertain: boolean;
}

const COMPATIBLE_UNITS: Record<WrittenUnit, MetricUnit[]> = {
  percent: ["fraction"],
  points: [],
  multiple: ["multiple"],
  currency: ["money", "price"],
  scaled: ["money", "count"],
  bare: ["multiple", "level", "price", "count", "money"],
};

/** A smaller figure is an amount per share, as in "earnings of $6.08". */
const MIN_COMPANY_AMOUNT = 1_000;
/** A smaller figure is the portfolio's cash or equity, and not the company's. */
const MIN_COMPANY_CASH = 10_000_000;

const GROWTH_METRICS: Partial<Record<MetricId, MetricId>> = {
  revenue: "revenueGrowth",
  netIncome: "netIncomeGrowth",
  epsDiluted: "epsGrowth",
};
const BASE_METRICS = new Map(Object.entries(GROWTH_METRICS).map(([base, growth]) => [growth, base as MetricId]));

const MARGIN_METRICS: Partial<Record<MetricId, MetricId>> = {
  grossProfit: "grossMargin",
  operatingIncome: "operatingMargin",
  netIncome: "netMargin",
  freeCashFlow: "freeCashFlowMargin",
};

const PRICE_LEVELS = new Set<MetricId>([
  "price",
  "stop",
  "target",
  "averageCost",
  "average20",
  "average50",
  "average200",
  "high52Weeks",
  "low52Weeks",
]);

const PRICE_WINDOWS: [RegExp, MetricId[]][] = [
  [/\b(?:ytd|year[ -]to[ -]date|this year|(?:[2-9]|two|three|six|nine)[ -](?:month|year|week)s?)\b/i, []],
  [/\b(?:today|yesterday|on the day|(?:last|latest|one|a single) (?:session|day)|daily)\b/i, ["change1"]],
  [/\b(?:year|(?:12|twelve)[ -]months?|52 weeks)\b/i, ["return12Months"]],
  [/\b(?:week(?:ly)?|(?:5|five)[ -](?:trading )?(?:day|session)s?)\b/i, ["change5"]],
  [/\b(?:month(?:ly)?|(?:30|thirty)[ -](?:trading )?(?:day|session)s?)\b/i, ["change30"]],
  [/\b(?:since (?:\w+ )?(?:purchase|entry|bought|buying)|position|holding)\b/i, ["gain"]],
];
const PRICE_MOVES: MetricId[] = ["change1", "change5", "change30", "return12Months", "gain"];

export const DECREASE =
  /\b(?:down|fell|fall(?:s|en|ing)?|drop(?:s|ped|ping)?|declin\w+|decreas\w+|los[ts]|losing|slid|slipp\w+|shr[aiu]nk\w*|contract(?:ed|ing|ion)|compress\w+|lower|below|under(?:water)?|beneath|off|dip(?:ped)?|pull(?:ed |-)?back|g[ai]ve[ns]? back|retreat\w*|sank|shed|slump\w*|plung\w+|tumbl\w+|drawdown|selloff|miss(?:ed)?|discount|narrow(?:ed|ing)|reduc\w+|cut)\b/i;
export const INCREASE =
  /\b(?:up|rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing)?|gain(?:s|ed|ing)?|increas\w+|climb\w*|jump\w*|surg\w+|rall\w+|expan\w+|improv\w+|higher|above|advanc\w+|soar\w*|widen\w+|premium|return(?:ed)?)\b/i;
const CHANGE_BEFORE = new RegExp(
  String.raw`(?:\bby|${DECREASE.source}|${INCREASE.source}) (?:about |roughly |~)?$`,
  "i",
);
const BOUND_BEFORE = /\b(?:above|below|under) $/i;

/** Words between a figure and a later term that keep the term from naming the figure. */
const DETACHING_GAP =
  /[,;:()|—=]|\d|\b(?:and|or|but|while|with|as|at|on|to|from|vs|versus|against|than|is|are|was|has|so|because|despite|after|before|if|for|since|over|above|below|under|the|an?|which|that|\w+(?<!trail|operat|ongo|remain|exist)ing|(?!its)\w+[^s\W]s)\b/i;
const DISTANCE_GAP =
  /^ (?:\w+ )?(?:above|below|under|beneath|over|off|from|to|of|short of|shy of)(?: (?!and\b)[\w'’$.]+){0,3} ?$/i;
const CLAUSE_BREAK = /[,;:(—]|\b(?:and|but|while|with|plus|despite|whereas|on|after|including)\b/i;
/** Words that continue a statement about the same metric after a clause break. */
const CONTINUATION =
  /[^a-z]+|\b(?:but|up|down|from|to|vs|versus|against|compared|at|of|is|was|now|an?|the|about|roughly|nearly|over|only|just|year|quarter|ttm|yoy|last|ago|in|[bmkt]n?|x|[mb]illion)\b/gi;

function isContinuation(text: string): boolean {
  return text.replace(CONTINUATION, "") === "";
}

function toValueReadings(metrics: readonly MetricId[]): Reading[] {
  return metrics.map((metric) => ({ kind: "value", metric }));
}

function bindPriceMove({ before, after }: FigureContext): Binding {
  const findWindow = (text: string): MetricId[] | undefined =>
    PRICE_WINDOWS.find(([pattern]) => pattern.test(text))?.[1];
  const metrics = findWindow(after) ?? findWindow(before);
  return { readings: toValueReadings(metrics ?? PRICE_MOVES), isCertain: metrics !== undefined };
}

function listPercentReadings(metric: MetricId, context: FigureContext): Reading[] {
  if (metric === "price") return bindPriceMove(context).readings;
  if (PRICE_LEVELS.has(metric)) {
    const distance: Reading = { kind: "distance", metric, reference: "price" };
    return metric === "averageCost" ? toValueReadings(["gain"]) : [distance];
  }
  const growthMetric = GROWTH_METRICS[metric];
  if (growthMetric) return [...toValueReadings([growthMetric]), { kind: "growth", metric }];
  const { unit } = METRICS[metric];
  if (unit === "money" || metric === "sharesOutstanding") return [{ kind: "growth", metric }];
  if (unit !== "fraction") return [];
  const baseMetric = BASE_METRICS.get(metric);
  if (baseMetric) return [...toValueReadings([metric]), { kind: "growth", metric: baseMetric }];
  const isMove = context.figure.unit === "percent" && CHANGE_BEFORE.test(context.before);
  return toValueReadings(metric === "weight" && isMove && !BOUND_BEFORE.test(context.before) ? ["gain"] : [metric]);
}

/** Returns the readings of `term` that fit the figure's unit, or undefined if the term cannot name the figure. */
function listReadings(term: Term, context: FigureContext): Reading[] | undefined {
  const { figure, before } = context;
  if (term.formula) {
    const units = term.formula === "rewardToRisk" ? ["multiple", "bare"] : ["currency", "scaled"];
    return units.includes(figure.unit) ? [{ kind: term.formula }] : undefined;
  }
  if (term.metrics.length === 0) return [];
  const isDifference =
    figure.unit === "points" ||
    (figure.unit === "currency" && CHANGE_BEFORE.test(before) && !BOUND_BEFORE.test(before) && term.text !== "lost");
  const readings = term.metrics.flatMap((metric): Reading[] => {
    const { unit } = METRICS[metric];
    if (figure.unit === "percent") return listPercentReadings(metric, context);
    if (figure.unit === "points") return unit === "fraction" ? [{ kind: "difference", metric }] : [];
    if (!COMPATIBLE_UNITS[figure.unit].includes(unit)) return [];
    if (unit === "price" && figure.scale > 1) return [];
    if (unit === "multiple" && figure.unit === "bare" && figure.number >= 1_000 && term.metrics.length > 1) return [];
    const minimum = metric === "cash" || metric === "equity" ? MIN_COMPANY_CASH : MIN_COMPANY_AMOUNT;
    if (unit === "money" && metric !== "amount" && figure.number * figure.scale < minimum) return [];
    return [{ kind: isDifference ? "difference" : "value", metric }];
  });
  return readings.length > 0 || (figure.unit === "percent" && term.metrics.includes("price")) ? readings : undefined;
}

/** Binds a percentage that relates two metrics: "8% below the 200-day average" or "3% of revenue". */
function bindRelation(
  { sentence, figure, terms, after }: FigureContext,
  earlier: Term[],
  next: Term,
): Binding | undefined {
  const gap = sentence.slice(figure.end, next.start);
  const references = next.metrics.filter((metric) => PRICE_LEVELS.has(metric));
  const earlierMetrics = earlier.flatMap(({ metrics }) => metrics);
  if (
    references.length > 0 &&
    DISTANCE_GAP.test(gap) &&
    !/\bdays?$|^shares?$/.test(next.text.replace(/^(?:20|50|200) day$/, ""))
  ) {
    const levels = new Set<MetricId>([
      "price",
      ...earlierMetrics.filter((metric) => PRICE_LEVELS.has(metric)).slice(-2),
    ]);
    const readings = references.flatMap((reference) =>
      [...levels].flatMap((metric): Reading[] =>
        metric === reference ? [] : [{ kind: "distance", metric, reference }],
      ),
    );
    if (references.includes("averageCost") || next.text === "entry") readings.push(...toValueReadings(["gain"]));
    return { readings, term: next, isCertain: false };
  }
  const isMoney = (metric: MetricId): boolean => METRICS[metric].unit === "money" && metric !== "amount";
  const reference = next.metrics.find(isMoney);
  if (reference && /^ of (?:\w+ )?$/.test(gap)) {
    // In "converts 47% of sales into free cash flow", the numerator follows the denominator.
    const numerator = terms.find(({ start }) => start >= next.end && start < figure.end + after.length);
    const metric = numerator?.metrics.find(isMoney) ?? earlierMetrics.findLast(isMoney);
    const readings: Reading[] = metric ? [{ kind: "ratio", metric, reference }] : [];
    const margin = metric && reference === "revenue" ? MARGIN_METRICS[metric] : undefined;
    return { readings: [...readings, ...toValueReadings(margin ? [margin] : [])], term: next, isCertain: false };
  }
  return undefined;
}

function bindToNextTerm(context: FigureContext, earlier: Term[]): Binding | undefined {
  const { sentence, figure, figures, terms, before } = context;
  const [next, secondNext] = terms.filter(({ start }) => start >= figure.end);
  if (!next) return undefined;
  const relation = figure.unit === "percent" ? bindRelation(context, earlier, next) : undefined;
  if (relation) return relation;
  const gap = sentence.slice(figure.end, next.start);
  if (DETACHING_GAP.test(gap.replace(/\b(?:Q\d|FY ?\d+|20\d\d|12.month)\b/, "")) || gap.trim().split(" ").length > 3)
    return undefined;
  // In "P/E 37 ROE 150%", each term names the figure after it.
  const isLabel = figures.some(({ start }) => start >= next.end && /^[:=]? ?$/.test(sentence.slice(next.end, start)));
  if (isLabel && earlier.length > 0) return undefined;
  // In "$6.08 per share" and "6% growth", an earlier term is more specific.
  const isGeneric =
    next.text === "share" ||
    (/^(?:shares|stock)$/.test(next.text) && figure.unit === "currency" && earlier.at(-1)?.metrics[0] === "buybacks") ||
    (next.text === "growth" &&
      earlier.some(({ metrics }) => metrics.some((metric) => METRICS[metric].unit === "money")));
  if (isGeneric) return undefined;
  const term =
    secondNext?.start === next.end + 1 && /^(?:stock|shares?|cash|equity)$/.test(next.text) ? secondNext : next;
  const readings = listReadings(term, context);
  if (!readings) return undefined;
  const isShareCount = term.text === "shares" && !/\b(?:buy|buying|sell|selling|add|adding|trim)\b/i.test(before);
  return { readings, term, isCertain: !isShareCount };
}

function bindToEarlierTerm(context: FigureContext, earlier: Term[]): Binding | undefined {
  const { sentence, figure, figures, after } = context;
  for (const [index, term] of earlier.toReversed().entries()) {
    const readings = listReadings(term, context);
    if (!readings) continue;
    const gap = sentence.slice(term.end, figure.start);
    const clauses = gap.split(CLAUSE_BREAK);
    const hasOtherSubject = clauses.length > 1 && !isContinuation(clauses.at(-1) ?? "");
    const hasOtherObject =
      /^ (?:in|of|from|for) (?!the|an? |its|Q\d|FY|fiscal|\d)|^ (?:per|a) (?!year|quarter|share)|^ (?:above|below|\w+ than)\b/.test(
        after,
      );
    const isCount =
      figure.unit === "bare" &&
      !/^ (?:of|at|is) $/.test(gap) &&
      /^ [a-z]+s\b/.test(after) &&
      !/^ (?:is|was|as|vs|looks|seems)\b/.test(after);
    if (isCount && figure.decimalCount === 0 && index + clauses.length > 1) return undefined;
    const previous = figures.findLast(({ start }) => start >= term.end && start < figure.start);
    // In "$27B of capex absorbed most of the $42B", the term already names another figure.
    const namesOtherFigure = figures.some(
      ({ end }) => end < term.start && /^ (?:of|in) $/.test(sentence.slice(end, term.start)),
    );
    const continuesPrevious = previous
      ? isContinuation(sentence.slice(previous.end, figure.start))
      : !namesOtherFigure || isContinuation(gap);
    const isAdjacent = index === 0 && gap.split(" ").length <= 9 && continuesPrevious;
    const isPastPrice = term.text === "traded";
    const isVague =
      readings.some(({ metric }) => metric === "gain" || metric === "change1") && !bindPriceMove(context).isCertain;
    return {
      readings,
      term,
      isCertain: isAdjacent && !hasOtherSubject && !hasOtherObject && !isCount && !isVague && !isPastPrice,
    };
  }
  return undefined;
}

/** Returns the usual meanings of a figure that no term names, as in "at $227", "at 37x" and "down 3.1%". */
function bindByUnit(context: FigureContext): Binding {
  const { figure, before, after } = context;
  const words = `${before} ${after}`;
  // A company that "grew 3%" grew its revenue, and a stock does not grow.
  if (figure.unit === "percent" && /\bgr[eo]w(?:s|n|ing)?\b/i.test(before))
    return { readings: listPercentReadings("revenue", context), isCertain: false };
  if (
    figure.scale >= 1e6 &&
    /\breturn(?:s|ed|ing)?\b|\bto (?:its )?(?:(?:share|stock)holders|owners|investors)\b|holders (?:received|got)\b/i.test(
      words,
    )
  )
    return { readings: [{ kind: "shareholderReturns" }], isCertain: false };
  if (figure.unit === "percent" && (figure.sign || DECREASE.test(words) || INCREASE.test(words)))
    return bindPriceMove(context);
  let metrics: MetricId[] = [];
  if (figure.unit === "multiple") metrics = ["priceToEarnings"];
  if (figure.unit === "currency") metrics = figure.scale >= 1e9 ? [] : ["price", "amount", "stop", "target"];
  if (figure.scale >= 1e6 && /^ (?:company|business|giant)|\bworth\b/.test(after + before)) metrics = ["marketCap"];
  if (figure.unit === "bare" && /\bat $/i.test(before)) metrics = ["price"];
  if (figure.unit === "bare" && /\b(?:buy|sell|add|trim) $/i.test(before)) metrics = ["quantity"];
  return { readings: toValueReadings(metrics), isCertain: false };
}

/** Binds "56 cents of every dollar" to the margin of the profit that the sentence names, or else to any margin. */
function bindCentsPerDollar({ terms }: FigureContext): Binding {
  const margins = terms.flatMap(({ metrics }) => metrics.flatMap((metric) => MARGIN_METRICS[metric] ?? []));
  return { readings: toValueReadings(margins.length > 0 ? margins : MARGINS), isCertain: false };
}

export function bindFigure(context: FigureContext): Binding {
  const { sentence, figure, terms } = context;
  if (figure.isCentsPerDollar) return bindCentsPerDollar(context);
  const earlier = terms.filter(({ end }) => end <= figure.start);
  if (/\brespectively\b/.test(sentence.slice(figure.end)))
    return { readings: earlier.slice(-3).flatMap((term) => listReadings(term, context) ?? []), isCertain: false };
  const binding = bindToNextTerm(context, earlier) ?? bindToEarlierTerm(context, earlier);
  if (binding && (binding.isCertain || binding.readings.length === 0 || (binding.term?.start ?? 0) >= figure.end))
    return binding;
  const fallback = bindByUnit(context);
  // In "returned $95B to shareholders through buybacks", the term comes later in the clause.
  const laterReadings = terms
    .filter(({ start }) => start >= figure.end && start < figure.end + context.after.length)
    .flatMap((term) => listReadings(term, { ...context, before: "" }) ?? []);
  const readings = [...(binding?.readings ?? []), ...fallback.readings, ...laterReadings];
  return { readings, term: binding?.term, isCertain: !binding && fallback.isCertain };
}
