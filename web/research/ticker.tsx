// The page of one ticker. With `?date=`, it shows only what was known on that date.
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { TickerCall } from "../../domain/research/ticker-views.ts";
import { useRead, useStatus } from "../client.ts";
import {
  buildPortfolioPath,
  buildTickerPath,
  formatModelLabel,
  formatMoney,
  formatPercent,
  formatPrice,
  formatQuantity,
} from "../format.ts";
import { api, ApiError } from "../http.ts";
import { Badge, Card, Change, ErrorMessage, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { AnalysisList, AnalyzeForm } from "./analysis.tsx";
import { FilingLink, FundamentalsPanel } from "./fundamentals-panel.tsx";
import { PriceChart, toTickerParameter, useCloses } from "./price-chart.tsx";

const routes = api.tickers[":ticker"];
const CHART_DAYS = 1_827;

interface TickerProps {
  ticker: string;
  date: string | undefined;
}

function computeExcessReturn({ returnFraction, benchmarkReturnFraction }: TickerCall): number | null {
  return returnFraction === null || benchmarkReturnFraction === null ? null : returnFraction - benchmarkReturnFraction;
}

/** A buy was right if the stock beat the benchmark, and a sell if it trailed. A hold has no direction. */
function CallOutcome({ call }: { call: TickerCall }): ReactNode {
  const excessReturn = computeExcessReturn(call);
  const isGraded = excessReturn !== null && excessReturn !== 0 && call.action !== "HOLD";
  return (
    <>
      <Change by={excessReturn} />
      {isGraded && <small>{excessReturn > 0 === (call.action === "BUY") ? "right" : "wrong"} so far</small>}
    </>
  );
}

function PastCalls({ ticker, date }: TickerProps): ReactNode {
  const { query, server } = useServerList(
    ["ticker calls", ticker, date],
    (page) => routes.calls.$get({ ...toTickerParameter(ticker), query: { ...page, date } }),
    { watch: ["proposals", "jobs", "price_series", "home_state"] },
  );
  const { benchmark = "benchmark", endDate } = query.data?.[0] ?? {};
  return (
    <Card title="Past calls">
      <QueryBoundary query={query}>
        {(calls) => (
          <>
            <Table
              label="Past calls"
              rows={calls}
              server={server}
              emptyMessage={`No agent has proposed or rated ${ticker}.`}
              columns={[
                [
                  "Call",
                  (call) => (
                    <>
                      <Badge word={call.action} />{" "}
                      <Link className="nowrap" href={`/${call.kind === "proposal" ? "review" : "analyses"}/${call.id}`}>
                        {call.date}
                      </Link>
                      <small>
                        {call.portfolioName ?? formatModelLabel(call.model)} ·{" "}
                        {call.kind === "proposal" ? `${call.status} proposal` : "analysis"}
                      </small>
                    </>
                  ),
                ],
                [`>${ticker} since~`, ({ returnFraction }) => <Change by={returnFraction} />],
                [`>Benchmark~`, ({ benchmarkReturnFraction }) => <Change by={benchmarkReturnFraction} />],
                [`>Against ${benchmark}`, (call) => <CallOutcome call={call} />],
              ]}
            />
            <Notes notes={[...new Set(calls.map(({ problem }) => problem))]} />
            {endDate && (
              <small>
                Returns run from the close on the day of the call to {endDate}, in the currency of {benchmark}. They
                count splits and reinvested dividends, and no stop, target or fee.
              </small>
            )}
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}

function Holders({ ticker }: { ticker: string }): ReactNode {
  const query = useRead(["ticker holders", ticker], () => routes.holders.$get(toTickerParameter(ticker)), {
    watch: ["portfolios", "price_series", "home_state"],
  });
  return (
    <Card title="Who holds it now">
      <QueryBoundary query={query}>
        {(holders) => (
          <Table
            label="Holders"
            rows={holders}
            initialRowCount={10}
            emptyMessage={`No portfolio holds ${ticker}.`}
            columns={[
              [
                "Portfolio",
                ({ portfolioId, portfolioName, holding }) => (
                  <>
                    <Link href={buildPortfolioPath(portfolioId)}>{portfolioName}</Link>
                    <small>Since {holding.since}</small>
                  </>
                ),
              ],
              [">Quantity~", ({ holding }) => formatQuantity(holding.quantity)],
              [">Value~", ({ holding, portfolioCurrency }) => formatMoney(holding.value, portfolioCurrency)],
              [">Weight", ({ weight }) => (weight === null ? null : formatPercent(weight))],
              [">Gain", ({ holding }) => <Change by={holding.gainFraction} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

function Filings({ ticker, date }: TickerProps): ReactNode {
  const query = useRead(
    ["ticker filings", ticker, date],
    () => routes.filings.$get({ ...toTickerParameter(ticker), query: { date } }),
    {
      watch: [{ table: "company_facts", id: ticker }, "home_state"],
    },
  );
  return (
    <Card title="Filings">
      <QueryBoundary query={query}>
        {({ filings, notes }) => (
          <>
            <Notes notes={notes} />
            <Table
              label="Filings"
              rows={filings}
              initialRowCount={8}
              emptyMessage="No filing is known."
              columns={[
                [
                  "Form",
                  (filing) => (
                    <>
                      <FilingLink filing={filing}>{filing.form}</FilingLink>
                      {filing.topic && <small>{filing.topic}</small>}
                    </>
                  ),
                ],
                [">Filed", ({ filedOn }) => filedOn],
              ]}
            />
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}

export function TickerPage({ id }: { id: string }): ReactNode {
  const ticker = id.toUpperCase();
  const date = useSearchParams()[0].get("date") || undefined;
  const marketDate = useStatus().data?.market.date;
  const prices = useCloses(ticker, CHART_DAYS, date);
  const lastBar = prices.data?.closes.at(-1);
  const latestLink = date && <Link href={buildTickerPath(ticker)}>Show the latest</Link>;
  // An invalid ticker or date fails every request in the same way.
  if (prices.error instanceof ApiError && prices.error.status === 422)
    return (
      <Page title={ticker} aside={latestLink}>
        <ErrorMessage error={prices.error.message.replace(/^(date|ticker): /gm, "The $1 in the address ")} />
      </Page>
    );
  return (
    <Page title={ticker} subtitle={prices.data?.name}>
      {date && marketDate && date < marketDate && (
        <p className="notice">
          Prices, fundamentals, filings and calls are as they were known on {date}. {latestLink}
        </p>
      )}
      <div className="columns">
        <div className="stack">
          <Card
            title="Price"
            aside={
              lastBar && (
                <span>
                  <strong>{formatPrice(lastBar.close, prices.data?.currency)}</strong>{" "}
                  <span className="muted">on {lastBar.date}</span>
                </span>
              )
            }
          >
            <QueryBoundary query={prices}>{(data) => <PriceChart ticker={ticker} prices={data} />}</QueryBoundary>
          </Card>
          <PastCalls ticker={ticker} date={date} />
          <Holders ticker={ticker} />
          <FundamentalsPanel ticker={ticker} date={date} />
        </div>
        <div className="stack">
          <AnalyzeForm ticker={ticker} />
          <AnalysisList ticker={ticker} />
          <Filings ticker={ticker} date={date} />
        </div>
      </div>
    </Page>
  );
}
