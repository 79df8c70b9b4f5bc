// The chart of a ticker's closes, with an optional stop and target.
import type { ReactNode } from "react";
import type { TickerPrices } from "../../domain/research/ticker-views.ts";
import { useRead } from "../client.ts";
import { api } from "../http.ts";
import type { Line } from "../kit/chart.tsx";
import { EmptyState } from "../kit/components.tsx";
import { defineLazyComponent } from "../kit/lazy.tsx";

const Chart = defineLazyComponent(() => import("../kit/chart.tsx"));

export function toTickerParameter(ticker: string): { param: { ticker: string } } {
  return { param: { ticker: encodeURIComponent(ticker) } };
}

/** `date` defaults to the market's date. */
export function useCloses(ticker: string, days: number, date?: string) {
  return useRead(
    ["closes", ticker, days, date],
    () => api.tickers[":ticker"].closes.$get({ ...toTickerParameter(ticker), query: { days, date } }),
    { watch: [{ table: "price_series", id: ticker }, "home_state"] },
  );
}

function formatAxisPrice(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 1 ? { maximumSignificantDigits: 4 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  );
}

interface PriceChartProps {
  ticker: string;
  prices: TickerPrices;
  stop?: string | null;
  target?: string | null;
  height?: number;
}

export function PriceChart({ ticker, prices: { closes, date }, stop, target, height }: PriceChartProps): ReactNode {
  if (closes.length === 0) return <EmptyState>{`${ticker} has no recent price on or before ${date}.`}</EmptyState>;
  const buildLevelLines = (label: string, color: string, price: string | null | undefined): Line[] =>
    price ? [{ label, color, dashed: true, values: closes.map(() => Number(price)) }] : [];
  const lines = [
    { label: "Close", color: "series-0", values: closes.map(({ close }) => Number(close)) },
    ...buildLevelLines("Stop", "down", stop),
    ...buildLevelLines("Target", "up", target),
  ];
  return (
    <div className="price-chart">
      <Chart
        fallback={<div className="loading price-chart" role="status" aria-label="Loading" />}
        label={`Closes of ${ticker}`}
        dates={closes.map((bar) => bar.date)}
        lines={lines}
        format={formatAxisPrice}
        height={height}
      />
    </div>
  );
}
