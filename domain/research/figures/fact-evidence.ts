// Compares a claim with the facts of the sources, and with values derived from them.
import type { Fact } from "../fact.ts";
import { METRICS, type MetricId } from "../metrics.ts";
import type { Claim } from "./claims.ts";
import { isDaysBefore, selectFacts, type CompanyFacts, type FactIndex, type SourcedFact } from "./fact-selection.ts";
import type { Period } from "./periods.ts";
import type { Reading } from "./readings.ts";
import { computeInterval, computeNearInterval, isBound } from "./written-figure.ts";

/** `change` is `a / b - 1`, `shortfall` is `1 - a / b`, and `rewardToRisk` is `(a - b) / (b - c)`. */
export const OPERATIONS = ["sum", "difference", "ratio", "change", "shortfall", "rewardToRisk"] as const;
export type Operation = (typeof OPERATIONS)[number];

/** A value that a figure may state. For a derived value, `fact` is its first operand. */
export interface Candidate extends SourcedFact {
  value: number;
  /** `level` is negative only if the words say so. `change` takes its sign from them, and `unsigned` has none. */
  signRule: "level" | "change" | "unsigned";
  derivation?: { operation: Operation; operands: SourcedFact[] };
}

export interface FactComparison {
  match?: Candidate;
  conflict?: Candidate;
  /** The figure is a value of its metric, but with another period or sign than the words give it. */
  isMisattributed: boolean;
}

const CALCULATIONS: Record<Operation, (...values: [number, number, number]) => number> = {
  sum: (a, b) => a + b,
  difference: (a, b) => a - b,
  ratio: (a, b) => a / b,
  change: (a, b) => a / b - 1,
  shortfall: (a, b) => 1 - a / b,
  rewardToRisk: (target, price, stop) => (target - price) / (price - stop),
};
/** The factors by which a figure with the wrong unit differs from its value. 1 is for a wrong sign. */
const UNIT_ERROR_FACTORS = [1, 1e2, 1e-2, 1e3, 1e-3, 1e6, 1e-6, 1e9];
const OUTFLOWS = new Set<MetricId>([
  "capitalExpenditure",
  "buybacks",
  "dividendsPaid",
  "insiderValue",
  "insiderShares",
]);
const CHANGES = /^(?:change\d+|return12Months|gain|epsSurprise|\w+Growth)$/;
/** Metrics that are about the future, so that a forecast can state them. */
const PLANS = new Set<MetricId>(["stop", "target", "quantity", "amount", "weight", "epsEstimate", "revenueEstimate"]);
const ORDER_LEVELS: Reading[] = [
  { kind: "value", metric: "stop" },
  { kind: "value", metric: "target" },
];
const ESTIMATES: Partial<Record<MetricId, MetricId>> = { epsDiluted: "epsEstimate", revenue: "revenueEstimate" };

function deriveCandidate(
  operation: Operation,
  signRule: Candidate["signRule"],
  operands: [SourcedFact, ...SourcedFact[]],
): Candidate {
  const [a = NaN, b = NaN, c = NaN] = operands.map(({ fact }) => fact.value);
  return { ...operands[0], value: CALCULATIONS[operation](a, b, c), signRule, derivation: { operation, operands } };
}

/** Returns the fact one year before `fact`, or one quarter before it if `isSequential`. */
function findEarlierFact(company: CompanyFacts, fact: Fact, isSequential = false): SourcedFact | undefined {
  const dayCount = isSequential && fact.span !== "year" ? 91 : 365;
  return company.byMetric
    .get(fact.metric)
    ?.find(
      ({ fact: { span, date } }) => span === fact.span && date && fact.date && isDaysBefore(date, fact.date, dayCount),
    );
}

function listCandidates(reading: Reading, claim: Claim, company: CompanyFacts, period: Period): Candidate[] {
  const { figure } = claim;
  const combineMetrics = (
    metric: MetricId,
    operation: Operation,
    reference: MetricId,
    signRule: Candidate["signRule"],
    operandPeriod = period,
  ): Candidate[] =>
    selectFacts(company, metric, operandPeriod).flatMap((item) =>
      selectFacts(company, reference, operandPeriod)
        .filter(
          ({ fact }) => !fact.span || !item.fact.span || (fact.span === item.fact.span && fact.date === item.fact.date),
        )
        .map((other) => deriveCandidate(operation, signRule, [item, other])),
    );
  switch (reading.kind) {
    case "value": {
      const { metric } = reading;
      // A source's growth is against the previous year.
      if (period.isSequential && metric.endsWith("Growth")) return [];
      const signRule = OUTFLOWS.has(metric) ? "unsigned" : CHANGES.test(metric) ? "change" : "level";
      // Some past close is near almost any price, so an approximate price needs a date.
      const isVague = metric === "price" && figure.hedge !== undefined && period.month === undefined;
      return selectFacts(company, metric, isVague ? {} : period).map((item) => ({
        ...item,
        value: item.fact.value,
        signRule,
      }));
    }
    case "growth":
    case "difference":
      return selectFacts(company, reading.metric, period).flatMap((item) => {
        const earlier = findEarlierFact(company, item.fact, period.isSequential);
        if (!earlier || (reading.kind === "growth" && earlier.fact.value <= 0)) return [];
        return deriveCandidate(reading.kind === "growth" ? "change" : "difference", "change", [item, earlier]);
      });
    case "distance": {
      const { metric, reference } = reading;
      const signRule = PLANS.has(metric) || PLANS.has(reference) || !claim.direction ? "unsigned" : "change";
      return [
        ...combineMetrics(metric, "change", reference, signRule, {}),
        // The distance to a stop or a target is usually a share of the price, whichever is named first.
        ...(PLANS.has(reference) ? combineMetrics(reference, "shortfall", metric, signRule, {}) : []),
      ];
    }
    case "ratio":
      return combineMetrics(reading.metric, "ratio", reading.reference, "unsigned");
    case "netCash":
      return combineMetrics("cash", "difference", "debt", "level");
    case "netDebt":
      return combineMetrics("debt", "difference", "cash", "level");
    case "shareholderReturns":
      return combineMetrics("buybacks", "sum", "dividendsPaid", "unsigned");
    case "rewardToRisk":
      return selectFacts(company, "target", {}).flatMap((target) =>
        selectFacts(company, "price", {}).flatMap((price) =>
          selectFacts(company, "stop", {}).map((stop) =>
            deriveCandidate("rewardToRisk", "unsigned", [target, price, stop]),
          ),
        ),
      );
  }
}

function hasClaimedSign({ value, signRule }: Candidate, claim: Claim): boolean {
  if (signRule === "unsigned" || value === 0) return true;
  return value < 0 === (claim.isNegative || (signRule === "change" && claim.direction === -1));
}

/** Returns the readings that facts can decide. A forecast can only repeat an estimate or the order's own numbers. */
function listDecidableReadings({ readings, qualifier, isForecast }: Claim): Reading[] {
  if (qualifier === undefined && !isForecast) return readings;
  return readings.flatMap((reading): Reading[] => {
    const estimate = reading.kind === "value" ? ESTIMATES[reading.metric] : undefined;
    if (estimate) return [{ kind: "value", metric: estimate }];
    if (reading.metric?.endsWith("Estimate")) return [reading];
    // A future price, as in "would exit on a close below $209", can be the order's stop or target.
    if (reading.kind === "value" && reading.metric === "price" && qualifier === undefined) return ORDER_LEVELS;
    const operands = [reading.metric, "reference" in reading ? reading.reference : undefined];
    const isPlan = reading.kind === "rewardToRisk" || operands.some((metric) => metric && PLANS.has(metric));
    return isPlan && (qualifier === undefined || qualifier === "portfolio") ? [reading] : [];
  });
}

function compareOrigins(a: SourcedFact, b: SourcedFact): number {
  return Number(!a.fact.filing) - Number(!b.fact.filing) || a.sourceIndex - b.sourceIndex;
}

export function compareWithFacts(claim: Claim, index: FactIndex): FactComparison {
  const interval = computeInterval(claim.figure);
  const nearInterval = computeNearInterval(claim.figure);
  const magnitude = claim.figure.number * claim.figure.scale;
  const hasMagnitude = (value: number, { metric }: Fact): boolean => {
    // "A stop below $210" gives the stop's level, and not a bound on it.
    const [low, high] = metric === "stop" || metric === "target" ? nearInterval : interval;
    return Math.abs(value) >= low && Math.abs(value) <= high;
  };
  const measureError = ({ value }: Candidate): number =>
    Math.abs(Math.log((Math.abs(value) || 1e-9) / (magnitude || 1e-9)));
  const compareErrors = (a: Candidate, b: Candidate): number => measureError(a) - measureError(b);

  const readings = listDecidableReadings(claim);
  const companies = claim.tickers.flatMap((ticker) => index.get(ticker) ?? []);
  const listPeriodCandidates = (period: Period): Candidate[] =>
    companies.flatMap((company) => readings.flatMap((reading) => listCandidates(reading, claim, company, period)));
  const candidatesByPeriod = claim.periods.map(listPeriodCandidates);
  const [match] = candidatesByPeriod
    .flat()
    .filter((candidate) => hasMagnitude(candidate.value, candidate.fact) && hasClaimedSign(candidate, claim))
    .toSorted(
      (a, b) =>
        Number(a.derivation !== undefined) - Number(b.derivation !== undefined) ||
        (isBound(claim.figure) ? compareErrors(a, b) : 0) ||
        compareOrigins(a, b),
    );
  if (match) return { match, isMisattributed: false };

  const misattributed = companies
    .flatMap(({ byMetric }) => readings.flatMap(({ kind, metric }) => (kind === "value" && byMetric.get(metric)) || []))
    .find(({ fact }) => hasMagnitude(fact.value, fact));
  const isMisattributed = misattributed !== undefined;
  const [period = {}] = claim.periods;
  // The sources may lack the earlier period that the words point at, as in "up from $383B".
  const isUndatedPast = period.isPast && period.year === undefined && period.day === undefined;
  if (!claim.isCertain || claim.isThreshold || claim.isForecast || claim.qualifier || isUndatedPast)
    return { isMisattributed };
  const isDecisive = ({ fact, value, derivation }: Candidate): boolean => {
    const isShareCountOfCompany =
      METRICS[fact.metric].unit === "count" && readings.length > 1 && fact.metric !== "quantity";
    // The sources have only a sample of the closes of a month or a year.
    const isSampledClose = fact.metric === "price" && (period.month ?? period.year) !== undefined && !period.day;
    // A verb that is not in `DECREASE` may give a price move its sign.
    const hasUnknownSign = fact.metric.startsWith("change") && !claim.direction && hasMagnitude(value, fact);
    return !derivation && !isShareCountOfCompany && !isSampledClose && !hasUnknownSign;
  };
  // The writer most probably meant a value with the same digits, or else the span of the value that was copied.
  const hasSameDigits = ({ value, fact }: Candidate): boolean =>
    !isBound(claim.figure) && UNIT_ERROR_FACTORS.some((factor) => hasMagnitude(value / factor, fact));
  const hasCopiedSpan = ({ fact }: Candidate): boolean =>
    misattributed?.fact.metric === fact.metric && (misattributed.fact.span === "quarter") === (fact.span === "quarter");
  const [conflict] = (candidatesByPeriod[0] ?? [])
    .filter(isDecisive)
    .toSorted(
      (a, b) =>
        Number(hasSameDigits(b)) - Number(hasSameDigits(a)) ||
        Number(hasCopiedSpan(b)) - Number(hasCopiedSpan(a)) ||
        (hasCopiedSpan(a) ? (b.fact.date ?? "").localeCompare(a.fact.date ?? "") : 0) ||
        compareErrors(a, b) ||
        compareOrigins(a, b),
    );
  return { conflict, isMisattributed };
}
