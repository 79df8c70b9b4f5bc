// The overview page.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useInbox, useRead } from "./client.ts";
import { api } from "./http.ts";
import type { ResponseBody } from "../api/app.ts";
import {
  formatCost,
  formatCount,
  formatModelLabel,
  formatMoney,
  buildPortfolioPath,
  formatSignedPercent,
  formatDateTime,
} from "./format.ts";
import { Sparkline } from "./kit/drawings.tsx";
import { Badge, Card, Change, EmptyState, Facts, QueryBoundary, Page, RelativeTime } from "./kit/components.tsx";
import { Table } from "./kit/table.tsx";
import { LazyChart, PRICE_TABLES } from "./portfolio/shared.tsx";
import { HeldPricesNotice } from "./market/held-notice.tsx";
import "./styles/portfolio.css";

type Standings = ResponseBody<Awaited<ReturnType<typeof api.overview.$get>>>;

type NameLookup = (id: string) => string;

/** A name that several portfolios share, as after a clone, is followed by the id. */
function createNameLookup({ portfolios, archived }: Standings): NameLookup {
  const groups = Map.groupBy([...portfolios, ...archived], ({ name }) => name);
  const namesById = new Map(
    groups
      .values()
      .flatMap((group) => group.map(({ id, name }) => [id, group.length > 1 ? `${name} (${id})` : name] as const)),
  );
  return (id) => namesById.get(id) ?? id;
}

function Welcome(): ReactNode {
  return (
    <section className="card overview-welcome">
      <h2>No portfolios yet</h2>
      <p className="muted">
        A persona researches the market and proposes paper trades, and you decide. The setup leads from choosing a model
        to the first proposal.
      </p>
      <div className="row">
        <Link className="button primary" href="/setup">
          Start the setup
        </Link>
        <Link className="button" href="/new">
          Write or import a persona
        </Link>
      </div>
    </section>
  );
}

function ArchivedPortfolios({ standings }: { standings: Standings }): ReactNode {
  const getName = createNameLookup(standings);
  if (standings.archived.length === 0) return null;
  return (
    <details className="card">
      <summary>{formatCount(standings.archived.length, "archived portfolio")}</summary>
      <Table
        label="Archived portfolios"
        rows={standings.archived}
        emptyMessage=""
        initialRowCount={10}
        columns={[["Persona", ({ id }) => <Link href={buildPortfolioPath(id)}>{getName(id)}</Link>]]}
      />
    </details>
  );
}

function Performance({ standings }: { standings: Standings }): ReactNode {
  const { dates, portfolios, totals, benchmark } = standings;
  const firstIndex = dates.findIndex((_, week) => portfolios.some(({ values }) => values[week] !== null));
  if (firstIndex >= dates.length - 1) return <EmptyState>The chart starts a week after the first trade.</EmptyState>;
  // Start one point before the first trade, so that the chart includes the first trades' fees.
  const startIndex = Math.max(0, firstIndex - 1);
  const portfolioLines = totals.map(({ currency, returns }, index) => ({
    label: totals.length > 1 ? `Portfolios in ${currency}` : "All portfolios",
    color: `series-${index % 5}`,
    values: returns.slice(startIndex),
  }));
  const benchmarkLines = totals.flatMap(({ benchmarkReturns }) =>
    benchmarkReturns ? { label: benchmark.ticker, color: "benchmark", values: benchmarkReturns.slice(startIndex) } : [],
  );
  return (
    <LazyChart
      label="Return since the first trade"
      dates={dates.slice(startIndex)}
      lines={[...portfolioLines, ...benchmarkLines]}
      format={formatSignedPercent}
      height={220}
    />
  );
}

function Portfolios({ standings }: { standings: Standings }): ReactNode {
  const { totals, portfolios, benchmark } = standings;
  const getName = createNameLookup(standings);
  if (portfolios.length === 0) return <Welcome />;
  return (
    <>
      <Card title="Since the first trade">
        {totals.map(({ currency, value, gain, cash, returnFraction }) => (
          <div key={currency} className="portfolio-totals">
            <Facts
              large
              facts={[
                ["Total value", formatMoney(value, currency)],
                [
                  "Total gain",
                  <Change key="gain" by={returnFraction}>
                    {formatMoney(gain, currency, true)}
                  </Change>,
                  formatSignedPercent(returnFraction),
                ],
                ["Cash", formatMoney(cash, currency)],
              ]}
            />
          </div>
        ))}
        <Performance standings={standings} />
      </Card>
      <Card title="Leaderboard">
        <Table
          label="Portfolios by return"
          rows={portfolios}
          getSearchText={({ id, name, mode, model }) => `${id} ${name} ${mode} ${formatModelLabel(model)}`}
          emptyMessage=""
          columns={[
            [
              "Persona",
              ({ id, mode, model, stale }) => (
                <>
                  <Link href={buildPortfolioPath(id)}>{getName(id)}</Link>
                  <small>
                    <span className="wide">{mode} · </span>
                    {formatModelLabel(model)}
                  </small>
                  {stale && <small>Some prices are old</small>}
                </>
              ),
            ],
            [
              `Against ${benchmark.ticker}~`,
              ({ values }) => <Sparkline values={values} benchmark={benchmark.values} />,
            ],
            [">Holdings~", ({ holdings }) => holdings],
            [">Value~", ({ value, currency }) => formatMoney(value, currency)],
            [">Return", ({ returnFraction }) => <Change by={returnFraction} />],
          ]}
        />
      </Card>
    </>
  );
}

const MAX_LIST_ITEMS = 6;

function PendingProposals({ getName }: { getName: NameLookup }): ReactNode {
  const { query, waiting } = useInbox();
  return (
    <Card title="Waiting for you" aside={<Link href="/review">Review</Link>}>
      <QueryBoundary query={query}>
        {() =>
          waiting.length === 0 ? (
            <EmptyState>Nothing to review.</EmptyState>
          ) : (
            <ul className="list">
              {waiting.slice(0, MAX_LIST_ITEMS).map(({ id, from, trades, expiresAt }) => (
                <li key={id}>
                  <span>
                    <Link href={`/review/${id}`}>{getName(from)}</Link>
                    <small>{trades.join(", ")}</small>
                  </span>
                  <small>
                    expires <RelativeTime instant={expiresAt} />
                  </small>
                </li>
              ))}
              {waiting.length > MAX_LIST_ITEMS && <li className="muted">and {waiting.length - MAX_LIST_ITEMS} more</li>}
            </ul>
          )
        }
      </QueryBoundary>
    </Card>
  );
}

function NextRuns({ getName }: { getName: NameLookup }): ReactNode {
  return (
    <Card title="Next runs">
      <QueryBoundary query={useRead(["schedules"], () => api.schedules.$get(), { watch: ["schedules"] })}>
        {(schedules) =>
          schedules.length === 0 ? (
            <EmptyState>No persona has a schedule.</EmptyState>
          ) : (
            <ul className="list">
              {schedules
                .toSorted((first, second) => (first.nextRuns[0] ?? "9").localeCompare(second.nextRuns[0] ?? "9"))
                .slice(0, MAX_LIST_ITEMS)
                .map(({ portfolioId, nextRuns: [next] }) => (
                  <li key={portfolioId}>
                    <Link href={buildPortfolioPath(portfolioId)}>{getName(portfolioId)}</Link>
                    {next ? <span className="muted">{formatDateTime(next)}</span> : <Badge word="paused" />}
                  </li>
                ))}
              {schedules.length > MAX_LIST_ITEMS && (
                <li className="muted">{formatCount(schedules.length, "schedule")} in all</li>
              )}
            </ul>
          )
        }
      </QueryBoundary>
    </Card>
  );
}

export function Spending(): ReactNode {
  return (
    <Card title="Model spending this month">
      <QueryBoundary query={useRead(["spend"], () => api.spend.$get({ query: {} }), { watch: ["spending"] })}>
        {({ spentUsd, budgetUsd }) => (
          <>
            <p>
              <strong className="large">{formatCost(spentUsd)}</strong>{" "}
              <span className="muted">of {formatMoney(budgetUsd)}</span>
            </p>
            <progress aria-label="Budget spent" value={spentUsd} max={budgetUsd} />
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}

export function Overview(): ReactNode {
  const standings = useRead(["overview"], () => api.overview.$get(), { watch: ["portfolios", ...PRICE_TABLES] });
  // The lists load at the same time as the names, and show a placeholder until the names arrive.
  const getName: NameLookup = standings.data ? createNameLookup(standings.data) : (id) => (standings.error ? id : "…");
  return (
    <Page
      title="Overview"
      aside={
        <Link className="button" href="/new">
          New persona
        </Link>
      }
    >
      <div className="columns">
        <div className="stack">
          <QueryBoundary query={standings}>
            {(data) => (
              <>
                <Portfolios standings={data} />
                <ArchivedPortfolios standings={data} />
              </>
            )}
          </QueryBoundary>
        </div>
        <div className="stack">
          <HeldPricesNotice />
          <PendingProposals getName={getName} />
          <NextRuns getName={getName} />
          <Spending />
        </div>
      </div>
    </Page>
  );
}
