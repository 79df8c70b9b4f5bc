// The Prices page: imports, the imported series, held records and the market date.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../client.ts";
import { buildTickerPath, formatQuantity } from "../format.ts";
import { api } from "../http.ts";
import { Card, Page, QueryBoundary } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";
import "../styles/backtests.css";
import { NewsImport, PriceImport } from "./imports.tsx";
import { DecidedIssues, HeldIssues } from "./issues.tsx";
import { MarketDate } from "./market-date.tsx";

function ImportedSeries(): ReactNode {
  const query = useRead(["imported series"], () => api.prices.$get(), { watch: ["price_series"] });
  return (
    <Card title="Imported prices">
      <QueryBoundary query={query}>
        {(series) => (
          <Table
            label="Imported prices"
            rows={series}
            emptyMessage="No prices are imported yet."
            initialRowCount={10}
            columns={[
              [
                "Ticker",
                ({ ticker, name }) => (
                  <>
                    <Link href={buildTickerPath(ticker)}>{ticker}</Link>
                    {name && <small>{name}</small>}
                  </>
                ),
              ],
              [">First day", ({ from }) => from],
              [">Last day", ({ to }) => to],
              [">Days~", ({ bars }) => formatQuantity(bars)],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function PricesPage(): ReactNode {
  const marketDate = useRead(["market date"], () => api["market-date"].$get(), {
    watch: ["home_state", "price_series", "portfolios"],
  });
  const issues = useRead(["price issues"], () => api["price-issues"].$get({ query: { all: "true" } }), {
    watch: ["price_series"],
  });
  return (
    <Page title="Prices" subtitle="Import daily prices and news, and replay the past one day at a time.">
      <div className="columns even">
        <div className="stack">
          <QueryBoundary query={marketDate}>{(view) => <MarketDate {...view} />}</QueryBoundary>
          <PriceImport marketDate={marketDate.data} />
          <NewsImport />
        </div>
        <div className="stack">
          <QueryBoundary query={issues}>{(allIssues) => <HeldIssues issues={allIssues} />}</QueryBoundary>
          <ImportedSeries />
          <DecidedIssues issues={issues.data ?? []} />
        </div>
      </div>
    </Page>
  );
}
