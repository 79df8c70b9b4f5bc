// The page of health, costs, alerts and keys.
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "./client.ts";
import { api } from "./http.ts";
import type { ResponseBody } from "../api/app.ts";
import {
  formatCost,
  formatQuantity,
  formatModelLabel,
  formatPercent,
  buildPortfolioPath,
  formatSeconds,
  formatDateTime,
} from "./format.ts";
import Chart, { type Line } from "./kit/chart.tsx";
import { Badge, Card, EmptyState, QueryBoundary, Page } from "./kit/components.tsx";
import { Table } from "./kit/table.tsx";
import { AvailableModels } from "./models.tsx";
import { useSettings } from "./setup/keys.tsx";
import { SignOut } from "./sign-in.tsx";
import "./styles/setup.css";
import { Alerts } from "./system/alerts.tsx";
import { Keys, MarketData, SignInLink } from "./system/settings.tsx";
import { MonthlySpending } from "./system/spending.tsx";

type Activity = ResponseBody<Awaited<ReturnType<typeof api.activity.$get>>>;
type Days = Activity["calls"];

const sumDays = (days: Days, getValue: (day: Days[number]) => number): number =>
  days.reduce((sum, day) => sum + getValue(day), 0);
const sumCosts = (days: Days): number => sumDays(days, ({ costUsd }) => Number(costUsd));

function computeMeanLatency(days: Days): number | null {
  const daysWithLatency = days.filter(({ meanLatencyMs }) => meanLatencyMs !== null);
  return daysWithLatency.length === 0
    ? null
    : sumDays(daysWithLatency, (day) => Number(day.meanLatencyMs) * day.calls) /
        sumDays(daysWithLatency, (day) => day.calls);
}

function ModelCalls({ calls, days, dates }: Activity): ReactNode {
  const [groupBy, setGroupBy] = useState<"model" | "role">("model");
  const groups = [...Map.groupBy(calls, (day) => (groupBy === "model" ? formatModelLabel(day.model) : day.role))];
  const buildChartLines = (measure: (groupDays: Days) => number | null): Line[] =>
    groups.map(([label, groupDays], index) => ({
      label,
      color: `series-${index % 9}`,
      values: dates.map((date) => measure(groupDays.filter((day) => day.date === date))),
    }));
  const groupBySelect = (
    <select
      aria-label="Group calls by"
      value={groupBy}
      onChange={({ target }) => setGroupBy(target.value as typeof groupBy)}
    >
      <option value="model">By model</option>
      <option value="role">By role</option>
    </select>
  );
  return (
    <Card title={`Model calls, last ${days} days`} aside={groupBySelect}>
      <Table
        label="Model calls"
        rows={groups}
        emptyMessage="No model has been called."
        columns={[
          [groupBy === "model" ? "Model" : "Role", ([name]) => name],
          [">Calls", ([, groupDays]) => formatQuantity(sumDays(groupDays, (day) => day.calls))],
          [">Failed", ([, groupDays]) => formatQuantity(sumDays(groupDays, (day) => day.failed))],
          [">Mean time~", ([, groupDays]) => formatSeconds(computeMeanLatency(groupDays))],
          [">Cost", ([, groupDays]) => formatCost(sumCosts(groupDays))],
        ]}
      />
      {dates.length === 1 && <EmptyState>Charts of cost and time start on the second day of use.</EmptyState>}
      {dates.length > 1 && (
        <>
          <h3>Cost a day</h3>
          <Chart label="Cost a day" dates={dates} lines={buildChartLines(sumCosts)} format={formatCost} height={160} />
          <h3>Mean time of a call</h3>
          <Chart
            label="Mean time of a call"
            dates={dates}
            lines={buildChartLines(computeMeanLatency)}
            format={formatSeconds}
            height={160}
          />
        </>
      )}
    </Card>
  );
}

function Health(): ReactNode {
  // The checks send requests to vendors, so they do not follow each model call. A failed run raises an alert.
  const checks = useRead(["doctor"], () => api.doctor.$get(), { watch: ["alerts", "jobs"] });
  return (
    <Card
      title="Health"
      aside={
        <button aria-disabled={checks.isFetching} onClick={() => void checks.refetch()}>
          Check again
        </button>
      }
    >
      <QueryBoundary query={checks}>
        {(results) => (
          <ul className="list">
            {results.map(({ name, status, detail, advice }, index) => (
              <li key={index}>
                <span>
                  {name}
                  <small>
                    {detail} {advice?.code === "import-prices" && <Link href="/prices">Import prices</Link>}
                  </small>
                </span>
                <Badge word={status} />
              </li>
            ))}
          </ul>
        )}
      </QueryBoundary>
    </Card>
  );
}

function Acceptance({ acceptance }: Activity): ReactNode {
  return (
    <Card title="Acceptance">
      <Table
        label="Acceptance"
        rows={acceptance}
        emptyMessage="No proposal has been decided."
        initialRowCount={10}
        columns={[
          ["Portfolio", ({ portfolioId, name }) => <Link href={buildPortfolioPath(portfolioId)}>{name}</Link>],
          [">Valid lines", ({ valid }) => valid],
          [">Accepted", ({ accepted }) => accepted],
          [">Rate", ({ valid, accepted }) => formatPercent(Math.round((accepted / valid) * 100) / 100)],
        ]}
      />
    </Card>
  );
}

function FailedRuns({ failures, days }: Activity): ReactNode {
  return (
    <Card title="Failed runs">
      <Table
        label="Failed runs"
        rows={failures}
        emptyMessage={`None in ${days} days.`}
        initialRowCount={5}
        columns={[
          [
            "Run",
            ({ runId, name, reason }) => (
              <>
                <Link href={`/runs/${runId}`}>{name}</Link>
                <small>{reason}</small>
              </>
            ),
          ],
          ["When~", ({ at }) => <span className="nowrap">{formatDateTime(at)}</span>],
          [">Status", ({ status }) => <Badge word={status} />],
        ]}
      />
    </Card>
  );
}

export function System(): ReactNode {
  const activity = useRead(["activity"], () => api.activity.$get(), { watch: ["model_calls", "runs", "proposals"] });
  const settings = useSettings();
  return (
    <Page
      title="System"
      aside={
        <>
          <a className="button" href="/docs">
            API docs
          </a>
          <SignOut />
        </>
      }
    >
      <div className="columns system-page">
        <div className="stack">
          <Health />
          <MonthlySpending />
          <QueryBoundary query={activity}>
            {(data) => (
              <>
                <ModelCalls {...data} />
                <FailedRuns {...data} />
                <Acceptance {...data} />
              </>
            )}
          </QueryBoundary>
          <Alerts />
          <AvailableModels />
        </div>
        <div className="stack">
          <QueryBoundary query={settings}>
            {(data) => (
              <>
                <Keys {...data} />
                <MarketData {...data} />
              </>
            )}
          </QueryBoundary>
          <SignInLink />
        </div>
      </div>
    </Page>
  );
}
