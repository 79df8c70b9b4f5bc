// Measures how often the figure check flags right and wrong figures.
import { createUniformSampler } from "../../domain/core/random.ts";
import { createFigureChecker, type EvidenceSource, type FigureCheck } from "../../domain/research/figure-check.ts";
import { formatMetricValue } from "../../domain/research/format.ts";
import { METRICS, type MetricId } from "../../domain/research/metrics.ts";
import { listFacts, SOURCES } from "./evidence-sources.ts";

export interface Trial {
  reasoning: string;
  /** The kind of planted error, or "none" for a right figure. */
  error: string;
  /** `missed` if the check found no figure there. */
  status: FigureCheck["status"] | "missed";
}

function findStatus(checks: FigureCheck[], start: number, length: number): Trial["status"] {
  return checks.find((check) => check.start < start + length && check.end > start)?.status ?? "missed";
}

function scaleFigure(figure: string, factor: number): string {
  return figure.replace(/\d[\d,]*(?:\.(\d+))?/, (digits, decimals = "") => {
    const value = Number(digits.replaceAll(",", ""));
    // A small integer needs a decimal, or rounding would undo the error.
    return (value * factor).toFixed(decimals.length || (value < 5 ? 1 : 0));
  });
}

/** Checks each {figure} of `sentences` as written, 25% too high and 30% too low, and the second value of {right|wrong}. */
export function runSentenceTrials(sentences: string[], sources = SOURCES, ticker = "ACME"): Trial[] {
  const checkFigures = createFigureChecker(sources);
  const removeMarkup = (text: string): string => text.replace(/\{|(?:\|[^}]*)?\}/g, "");
  return sentences.flatMap((sentence) =>
    [...sentence.matchAll(/\{(.*?)(?:\|(.*?))?\}/g)].flatMap(({ 0: match, 1: figure = "", 2: wrongFigure, index }) => {
      const prefix = removeMarkup(sentence.slice(0, index));
      const suffix = removeMarkup(sentence.slice(index + match.length));
      const variants = [
        { error: "none", text: figure },
        ...[1.25, 0.7].map((factor) => ({ error: "size", text: scaleFigure(figure, factor) })),
        ...(wrongFigure === undefined ? [] : [{ error: "substitution", text: wrongFigure }]),
      ];
      return variants.map(({ error, text }) => ({
        reasoning: `${prefix}{${text}}${suffix}`,
        error,
        status: findStatus(checkFigures(prefix + text + suffix, ticker), prefix.length, text.length),
      }));
    }),
  );
}

/** The range of each metric's values, and its names. */
const GENERATED_METRICS: [MetricId, min: number, max: number, names: string[]][] = [
  ["revenue", 2e9, 4e11, ["revenue", "sales"]],
  ["netIncome", 2e8, 9e10, ["net income", "net profit"]],
  ["freeCashFlow", 2e8, 9e10, ["free cash flow", "FCF"]],
  ["epsDiluted", 1, 20, ["EPS", "earnings per share"]],
  ["revenueGrowth", 0.02, 0.6, ["revenue growth", "sales growth"]],
  ["grossMargin", 0.2, 0.8, ["gross margin"]],
  ["operatingMargin", 0.08, 0.45, ["operating margin"]],
  ["netMargin", 0.04, 0.35, ["net margin", "profit margin"]],
  ["returnOnEquity", 0.05, 0.9, ["ROE", "return on equity"]],
  ["debt", 1e9, 1e11, ["debt", "total debt"]],
  ["marketCap", 1e10, 3e12, ["market cap", "market value"]],
  ["priceToEarnings", 8, 70, ["P/E", "price-to-earnings ratio"]],
  ["price", 10, 900, ["share price", "price"]],
  ["average200", 10, 900, ["200-day average", "200-day moving average"]],
  ["return12Months", 0.05, 0.9, ["12-month return"]],
  ["rsi14", 20, 80, ["RSI", "RSI-14"]],
];
const PERIODIC_METRIC_COUNT = 9;
const QUARTER_ENDS = ["2025-06-30", "2025-03-31", "2024-12-31", "2024-09-30", "2024-06-30"];
const TEMPLATES = [
  "OWNER NAME is FIGURE.",
  "With OWNER NAME at FIGURE, the case holds [agent-2].",
  "I like OWNER FIGURE NAME.",
  "The 10-K of 2025-02-03 shows OWNER NAME of FIGURE, which is solid.",
  "- OWNER NAME: FIGURE",
];
const ERRORS = ["size", "unit", "sign", "metric", "ticker"];

/** Returns a brief on 200 companies, and five quarters of the first: over 3,000 facts. */
export function generateSources(sample: () => number): EvidenceSource[] {
  const companies = Array.from({ length: 200 }, (_, index) => ({
    ticker: `Z${String.fromCharCode(65 + (index % 26), 65 + Math.floor(index / 26))}`,
    values: GENERATED_METRICS.map(([metric, min, max]): [MetricId, number] => [metric, min * (max / min) ** sample()]),
  }));
  const lines = companies.map(({ ticker, values }) => {
    const cells = values.map(
      ([metric, value]) => `${METRICS[metric].label} ${formatMetricValue(METRICS[metric].unit, value)}`,
    );
    return `- ${ticker}: ${cells.join(", ")}`;
  });
  const quarters = QUARTER_ENDS.flatMap((date) => {
    const values = (companies[0]?.values ?? []).slice(0, PERIODIC_METRIC_COUNT).map(([metric, value]) => {
      const share = METRICS[metric].unit === "fraction" ? 1 : 0.25;
      return [metric, value * share * (0.9 + 0.2 * sample())];
    });
    return listFacts("ZAA", Object.fromEntries(values), { span: "quarter", date });
  });
  const facts = companies.flatMap(({ ticker, values }) => listFacts(ticker, Object.fromEntries(values)));
  return [
    { id: "agent-1", ticker: "ZAA", text: "", facts: quarters },
    { id: "brief", text: lines.join("\n"), facts },
  ];
}

function listSpellings(metric: MetricId, value: number): string[] {
  const { unit } = METRICS[metric];
  const sign = value < 0 ? "-" : "";
  const size = Math.abs(value);
  const round = (amount: number, digitCount: number): number => Number(amount.toPrecision(digitCount));
  if (unit === "fraction")
    return [`${(value * 100).toFixed(1)}%`, `${round(value * 100, 2)} percent`, `~${round(value * 100, 2)}%`];
  if (unit === "price") return [`${sign}$${size.toFixed(2)}`, `about ${sign}$${round(size, 2)}`];
  if (unit !== "money") return [value.toFixed(1), `${round(value, 2)}${unit === "multiple" ? "x" : ""}`];
  return [
    `${sign}$${formatMetricValue(unit, size)}`,
    `${sign}${round(size / 1e9, 3)} billion`,
    `${sign}$${Math.round(size / 1e6).toLocaleString("en-US")} million`,
    `roughly ${sign}$${round(size / 1e9, 2)}bn`,
  ];
}

/** Each trial has one figure. Half are right, and the others differ from the right value by 10% or more. */
export function runGeneratedTrials(seed: number, trialCount: number): Trial[] {
  const sample = createUniformSampler(seed);
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(sample() * items.length)] as Item;
  const sources = generateSources(sample);
  const checkFigures = createFigureChecker(sources);
  const facts = sources[1]?.facts ?? [];
  const factsByTicker = Map.groupBy(facts, ({ ticker }) => ticker);
  const getValue = (ticker: string, metric: MetricId): number =>
    factsByTicker.get(ticker)?.find((fact) => fact.metric === metric)?.value ?? NaN;
  const trials: Trial[] = [];
  while (trials.length < trialCount) {
    const error = trials.length % 2 === 0 ? "none" : pick(ERRORS);
    const [metric, , , names] = pick(GENERATED_METRICS);
    const ticker = sample() < 0.5 ? "ZAA" : pick(facts).ticker;
    const expected = getValue(ticker, metric);
    const [otherMetric] = pick(GENERATED_METRICS.filter(([other]) => METRICS[other].unit === METRICS[metric].unit));
    const values: Record<string, number> = {
      size: expected * (1 + pick([-1, 1]) * (0.1 + 0.4 * sample())),
      unit: expected * (METRICS[metric].unit === "money" ? pick([1e-3, 1e3]) : 100),
      sign: -expected,
      metric: getValue(ticker, otherMetric),
      ticker: getValue(pick(facts).ticker, metric),
    };
    const value = values[error] ?? expected;
    if (error !== "none" && Math.abs(value / expected - 1) < 0.1) continue;
    const figure = pick(listSpellings(metric, value));
    const template = pick(TEMPLATES)
      .replace("OWNER", ticker === "ZAA" ? "its" : `${ticker}'s`)
      .replace("NAME", pick(names));
    const reasoning = template.replace("FIGURE", () => figure);
    const status = findStatus(checkFigures(reasoning, "ZAA"), template.indexOf("FIGURE"), figure.length);
    trials.push({ reasoning, error, status });
  }
  return trials;
}

/** A right figure counts against the check unless it is verified, and a wrong one unless it is shown as doubtful. */
export function summarizeTrials(trials: Trial[]) {
  const right = trials.filter(({ error }) => error === "none");
  const wrong = trials.filter(({ error }) => error !== "none");
  const falseAlarms = right.filter(({ status }) => status !== "verified");
  const misses = wrong.filter(({ status }) => status === "verified" || status === "missed");
  return { right, wrong, falseAlarms, misses };
}
