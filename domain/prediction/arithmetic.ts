// Calculations for the analyst's tools: Kelly stakes, Bayesian updates, Monte Carlo simulation and calibration.
import Big from "big.js";
import { mean, quantileSorted } from "simple-statistics";
import { DomainError } from "../core/errors.ts";
import { toCash, sumDecimals } from "../core/money.ts";
import { createUniformSampler } from "../core/random.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { computeFee } from "./fees.ts";
import type { FeeRule, Side } from "./market.ts";
import { computeBrierScore } from "./scorecard.ts";

const CALIBRATION_BINS = 10;
/** A contract count large enough that rounding the fee to a cent is negligible. */
const FEE_SAMPLE_CONTRACTS = "1000000";

export function computeKellyStake(
  bet: { probability: number; price: string; bankrollUsd: string; fraction: number },
  fees: FeeRule,
) {
  const unitCost = Big(computeFee([{ price: bet.price, count: FEE_SAMPLE_CONTRACTS }], "taker", fees))
    .div(FEE_SAMPLE_CONTRACTS)
    .plus(bet.price);
  const edge = Big(bet.probability).minus(unitCost);
  const fullKelly = edge.gt(0) ? edge.div(Big(1).minus(unitCost)) : Big(0);
  const contracts = fullKelly.times(bet.fraction).times(bet.bankrollUsd).div(unitCost).round(0, Big.roundDown);
  return {
    breakEven: roundToSixDecimals(unitCost.toNumber()),
    edgePerContract: roundToSixDecimals(edge.toNumber()),
    fullKelly: roundToSixDecimals(fullKelly.toNumber()),
    contracts: contracts.toNumber(),
    stakeUsd: toCash(contracts.times(unitCost)),
  };
}

/** Returns the posterior probability after each item of `evidence`. The items are assumed to be independent. */
export function computePosterior(prior: number, evidence: readonly { ifTrue: number; ifFalse: number }[]): number[] {
  let posterior = prior;
  return evidence.map(({ ifTrue, ifFalse }, index) => {
    const evidenceProbability = posterior * ifTrue + (1 - posterior) * ifFalse;
    if (evidenceProbability === 0)
      throw new DomainError("invalid", `Evidence ${index + 1} is impossible under what came before.`);
    return roundToSixDecimals((posterior = (posterior * ifTrue) / evidenceProbability));
  });
}

export interface Bet {
  yesProbability: number;
  side: Side;
  contracts: number;
  costUsd: string;
  /**
   * In an `exclusive` group, at most one market resolves YES. A `ladder` group shares one random sample. Bets without
   * `link` are independent.
   */
  link?: { kind: "exclusive" | "ladder"; name: string };
}

export function simulateBets(bets: readonly Bet[], trialCount: number, seed: number) {
  const groups = [
    ...Map.groupBy(bets, (bet, index) => (bet.link ? `${bet.link.kind} ${bet.link.name}` : index)).values(),
  ];
  const invalidGroup = groups.find(
    (group) => group[0]?.link?.kind === "exclusive" && sumDecimals(group.map((bet) => bet.yesProbability)).gt(1),
  );
  if (invalidGroup)
    throw new DomainError(
      "invalid",
      `The probabilities of the exclusive group ${invalidGroup[0]?.link?.name} add up to more than 1.`,
    );
  const sampleUniform = createUniformSampler(seed);
  const cost = sumDecimals(bets.map(({ costUsd }) => costUsd)).toNumber();
  const profits = Array.from({ length: trialCount }, () => {
    let payout = 0;
    for (const group of groups) {
      let sample = sampleUniform();
      for (const { yesProbability, side, contracts, link } of group) {
        if ((sample >= 0 && sample < yesProbability) === (side === "yes")) payout += contracts;
        if (link?.kind === "exclusive") sample -= yesProbability;
      }
    }
    return roundToSixDecimals(payout - cost);
  }).sort((a, b) => a - b);
  const getProfitQuantile = (probability: number): string => toCash(quantileSorted(profits, probability));
  const chanceOfLoss = roundToSixDecimals(profits.filter((profit) => profit < 0).length / trialCount);
  return {
    meanUsd: toCash(mean(profits)),
    chanceOfLoss,
    worstUsd: getProfitQuantile(0),
    p5Usd: getProfitQuantile(0.05),
    medianUsd: getProfitQuantile(0.5),
    p95Usd: getProfitQuantile(0.95),
    bestUsd: getProfitQuantile(1),
  };
}

export function computeCalibration(pairs: readonly { probability: number; outcome: number }[]) {
  const pairsByBin = Map.groupBy(pairs, ({ probability }) =>
    Math.min(CALIBRATION_BINS - 1, Math.floor(roundToSixDecimals(probability * CALIBRATION_BINS))),
  );
  const bins = [...pairsByBin]
    .sort(([a], [b]) => a - b)
    .map(([bin, binPairs]) => ({
      from: bin / CALIBRATION_BINS,
      count: binPairs.length,
      forecast: roundToSixDecimals(mean(binPairs.map(({ probability }) => probability))),
      happened: roundToSixDecimals(mean(binPairs.map(({ outcome }) => outcome))),
    }));
  return { count: pairs.length, brier: computeBrierScore(pairs), bins };
}
