// Converts the server's defaults to form values, and form values to a backtest request.
import type { BacktestRequest } from "../../domain/backtest/config.ts";
import type { BacktestDefaults } from "../../domain/backtest/defaults.ts";
import { toDecimalText, toOptionalNumber, toOptionalText } from "../kit/form.tsx";
import type { Dimension } from "./labels.ts";

/** Every field of the request but `portfolio` has a value, and each dimension of a pair has one for each arm. */
export type BacktestValues = Record<
  Exclude<keyof BacktestRequest, "portfolio" | "paired" | "short" | "offline"> | `${Dimension}${"A" | "B"}`,
  string
> & { paired: Dimension | ""; short: boolean; offline: boolean };

export function buildFormDefaults(defaults: BacktestDefaults): BacktestValues {
  const { start, end, mode, model, benchmark, source } = defaults;
  return {
    tickers: defaults.tickers.join(", "),
    start,
    end,
    mode,
    model,
    benchmark,
    source,
    step: String(defaults.step),
    rounds: String(defaults.rounds),
    costBps: String(defaults.costBps),
    maxToolCalls: String(defaults.maxToolCalls),
    concurrency: String(defaults.concurrency),
    seed: String(defaults.seed),
    fundamentals: "none",
    horizon: "",
    holdout: "",
    cutoff: "",
    driver: "",
    maxCostUsd: "",
    short: false,
    offline: false,
    paired: "",
    depthA: mode,
    depthB: mode === "simple" ? "debate" : "simple",
    rebuttalsA: String(defaults.rounds),
    rebuttalsB: defaults.rounds === 1 ? "3" : "1",
    forecastA: "on",
    forecastB: "off",
    sentimentA: "off",
    sentimentB: "on",
    modelA: model,
    modelB: model === "mock" ? "" : "mock",
  };
}

export function buildRequest(values: BacktestValues, portfolio: string | undefined) {
  const { start, end, mode, benchmark, short, offline, paired } = values;
  return {
    portfolio,
    tickers: values.tickers.split(/[\s,;]+/).filter(Boolean),
    start,
    end,
    mode,
    benchmark,
    short,
    offline,
    model: paired === "model" ? undefined : values.model.trim(),
    paired: paired === "" ? undefined : `${paired}=${values[`${paired}A`]}:${values[`${paired}B`]}`,
    step: toOptionalNumber(values.step),
    horizon: toOptionalNumber(values.horizon),
    rounds: toOptionalNumber(values.rounds),
    costBps: toOptionalNumber(values.costBps),
    maxToolCalls: toOptionalNumber(values.maxToolCalls),
    concurrency: toOptionalNumber(values.concurrency),
    seed: toOptionalNumber(values.seed),
    holdout: toOptionalText(values.holdout),
    cutoff: toOptionalText(values.cutoff),
    fundamentals: values.fundamentals as BacktestRequest["fundamentals"],
    source: values.source as BacktestRequest["source"],
    driver: toOptionalText(values.driver) as BacktestRequest["driver"],
    maxCostUsd: toDecimalText(values.maxCostUsd),
  };
}
