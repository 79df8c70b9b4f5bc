// Prepares a stored series for grading: only bars that traded, in the benchmark's currency, with held records marked.
import { createRateLookup, reinvestForeignDividends, type GetRate } from "../../domain/backtest/currency.ts";
import type { Facts } from "../../domain/backtest/inputs.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { getConversion, getMajorCurrency } from "../../domain/market/currency.ts";
import { listHeldIssues, type Bar, type Series } from "../../domain/market/series.ts";
import { loadPriceHistory, type HistoricalDataDependencies, type DataRequest } from "./historical-data.ts";

/** Returns a lookup of the exchange rate from the currency `from` to `to`. Either may be a minor unit. */
async function loadRates(
  dependencies: HistoricalDataDependencies,
  dataRequest: DataRequest,
  ticker: string,
  from: string,
  to: string,
): Promise<GetRate> {
  const { scale, pairs } = getConversion(from, getMajorCurrency(to));
  const factor = Number(scale) / Number(getConversion(to, getMajorCurrency(to)).scale);
  if (pairs.length === 0) return () => [factor, factor];
  for (const [index, pair] of pairs.entries()) {
    const series = await loadPriceHistory(dependencies, pair, dataRequest).catch((error: unknown) => {
      if (error instanceof DomainError && error.kind === "invalid") return undefined;
      throw error;
    });
    if (series?.bars.length) return createRateLookup(series.bars, factor, index === 1);
  }
  throw new DomainError(
    "invalid",
    `${ticker} needs the exchange rate from ${from} to ${to}, and ${pairs.join(" and ")} have no prices. Import either pair, or choose a benchmark in the same currency.`,
  );
}

/** Removes halted bars, and carries their `payoutFactor` forward to the next traded bar. */
function dropHaltedBars(bars: readonly Bar[]): Bar[] {
  let pendingFactor = 1;
  return bars.flatMap((bar) => {
    const payoutFactor = pendingFactor * bar.payoutFactor;
    pendingFactor = bar.isHalted ? payoutFactor : 1;
    return bar.isHalted ? [] : payoutFactor === bar.payoutFactor ? bar : { ...bar, payoutFactor };
  });
}

export async function prepareSeries(
  dependencies: HistoricalDataDependencies,
  dataRequest: DataRequest,
  stored: Series,
  benchmarkCurrency: string,
): Promise<{ series: Series; facts: Pick<Facts, "rates" | "held"> }> {
  const { ticker, currency, dividends } = stored;
  let series = { ...stored, bars: dropHaltedBars(stored.bars) };
  for (const dividendCurrency of new Set(dividends.flatMap((dividend) => dividend.currency ?? [])))
    series = reinvestForeignDividends(
      series,
      dividendCurrency,
      await loadRates(dependencies, dataRequest, ticker, dividendCurrency, currency),
    );
  const isForeign = getMajorCurrency(currency) !== getMajorCurrency(benchmarkCurrency);
  const getRate = isForeign && (await loadRates(dependencies, dataRequest, ticker, currency, benchmarkCurrency));
  const heldIssues = listHeldIssues(stored).map(({ subject, date, endDate }) => ({ subject, date, endDate }));
  return {
    series,
    facts: {
      ...(getRate && { rates: series.bars.map(({ date }) => getRate(date)) }),
      ...(heldIssues.length > 0 && { held: heldIssues }),
    },
  };
}
