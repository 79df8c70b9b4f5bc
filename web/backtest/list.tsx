// The page that lists, starts and replays backtests.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { BacktestListItem } from "../../domain/backtest/report.ts";
import { useRead } from "../client.ts";
import { formatCost, formatCount, formatDateTime } from "../format.ts";
import { api } from "../http.ts";
import { Badge, Card, Page, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import "../styles/backtests.css";
import { ReplayForm } from "./files.tsx";
import { StartForm } from "./form.tsx";
import { describeModels, describePair } from "./labels.ts";

const MAX_LISTED_TICKERS = 4;

function BacktestLink({
  id,
  persona,
  failures,
  reproduced,
  config: { tickers, start, end, paired },
}: BacktestListItem): ReactNode {
  return (
    <>
      <Link href={`/backtests/${id}`}>
        {persona && `${persona.name}: `}
        {tickers.slice(0, MAX_LISTED_TICKERS).join(", ")}
        {tickers.length > MAX_LISTED_TICKERS && ` and ${tickers.length - MAX_LISTED_TICKERS} more`}
      </Link>
      <small>
        <span className="nowrap">
          {start} to {end}
        </span>
      </small>
      {reproduced !== null && <small>A replay</small>}
      {paired && paired.dimension !== "model" && <small>{describePair(paired)}</small>}
      {failures && (
        <small className="down">
          {formatCount(failures.count, "call")} failed. {failures.reason}
        </small>
      )}
    </>
  );
}

function Outcome({ status, verdictCode, armBVerdictCode }: BacktestListItem): ReactNode {
  if (verdictCode === null || armBVerdictCode === null) return <Badge word={verdictCode ?? status} />;
  return (
    <div className="arm-verdicts">
      <span>
        A <Badge word={verdictCode} />
      </span>
      <span>
        B <Badge word={armBVerdictCode} />
      </span>
    </div>
  );
}

export function BacktestList(): ReactNode {
  const defaults = useRead(["backtest defaults"], () => api["backtest-defaults"].$get(), {
    watch: ["portfolios", "home_state", "price_series"],
  });
  const { query, server } = useServerList(["backtests"], (page) => api.backtests.$get({ query: page }), {
    watch: ["backtests", "jobs", "spending"],
  });
  return (
    <Page title="Backtests" subtitle="Does this agent beat holding the stock?">
      <div className="columns backtests">
        <Card title="Past backtests">
          <QueryBoundary query={query}>
            {(rows) => (
              <Table<BacktestListItem>
                label="Backtests"
                rows={rows}
                server={server}
                emptyMessage="No backtests yet."
                columns={[
                  ["Backtest", (row) => <BacktestLink {...row} />],
                  ["Model~", ({ config }) => describeModels(config)],
                  ["Started~", ({ startedAt }) => <span className="nowrap">{formatDateTime(startedAt)}</span>],
                  [">Cost~", ({ costUsd }) => formatCost(costUsd)],
                  [">Result", (row) => <Outcome {...row} />],
                ]}
              />
            )}
          </QueryBoundary>
        </Card>
        <div className="stack">
          <Card title="New backtest">
            <QueryBoundary query={defaults}>{(data) => <StartForm defaults={data} />}</QueryBoundary>
          </Card>
          <ReplayForm />
        </div>
      </div>
    </Page>
  );
}
