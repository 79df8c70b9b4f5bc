// The reads, types and small components that a portfolio's pages share.
import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../client.ts";
import { buildTickerPath } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import type { Watch } from "../live.ts";
import { defineLazyComponent } from "../kit/lazy.tsx";

/** A valuation depends on the prices and on the market date. */
export const PRICE_TABLES: Watch = ["price_series", "home_state"];

export function usePortfolio(id: string) {
  return useRead(["portfolio", id], () => api.portfolios[":id"].$get(toIdParameter(id)), {
    watch: [{ id }, "orders", ...PRICE_TABLES],
  });
}

export type Portfolio = NonNullable<ReturnType<typeof usePortfolio>["data"]>;

/** The history state with which a portfolio's page is opened after a save. */
export interface SaveState {
  notes: string[];
}

export function TickerLink({ ticker }: { ticker: string }): ReactNode {
  return <Link href={buildTickerPath(ticker)}>{ticker}</Link>;
}

const Chart = defineLazyComponent(() => import("../kit/chart.tsx"));

/** Reserves about the chart's height until its script is loaded. */
export function LazyChart(props: ComponentProps<typeof Chart> & { height: number }): ReactNode {
  return <Chart fallback={<div className="loading" style={{ height: props.height + 28 }} />} {...props} />;
}
