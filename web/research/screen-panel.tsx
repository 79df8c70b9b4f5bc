// The form and the results of a stock screen. The screen is in the URL's query, so that a link or the back button restores it.
import { useEffect, type ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { ScreenView } from "../../domain/research/company-views.ts";
import {
  formatCompanyMetric,
  formatMetricHeading,
  formatTickerList,
  groupTickersByReason,
} from "../../domain/research/format.ts";
import { listMetricIds, SCREEN_FIELDS } from "../../domain/research/metrics.ts";
import { queries, useRead } from "../client.ts";
import { api } from "../http.ts";
import { formatCount, buildTickerPath } from "../format.ts";
import { Card, Disclosure, Notes, QueryBoundary } from "../kit/components.tsx";
import { Form, SelectField, TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { Table } from "../kit/table.tsx";
import { FilingLink } from "./fundamentals-panel.tsx";
import { usePortfolioOptions } from "./portfolio-options.ts";
import { useUniverses } from "./universes.tsx";

const MAX_TICKERS_PER_REASON = 200;
const PENDING_RETRY_DELAY_MS = 1_000;
const FIELD_LIST = listMetricIds(SCREEN_FIELDS)
  .map((field) => `${field}: ${SCREEN_FIELDS[field].label}`)
  .join("\n");

type Row = ScreenView["rows"][number];

function ScreenResults({ screen }: { screen: ScreenView }): ReactNode {
  const { date, fields, rows, noData, matchCount, memberCount, pendingCount } = screen;
  const summary = `${matchCount} of ${formatCount(memberCount, "ticker")} on ${date}`;
  return (
    <>
      <Notes
        notes={[pendingCount > 0 && `Still downloading ${formatCount(pendingCount, "ticker")}.`, ...screen.notes]}
      />
      <Card title="Matches" aside={<span className="muted">{summary}</span>}>
        <Table
          label="Matching stocks"
          rows={rows}
          getSearchText={({ ticker }) => ticker}
          emptyMessage="No stock meets every condition."
          columns={[
            ["Ticker", ({ ticker }) => <Link href={`${buildTickerPath(ticker)}?date=${date}`}>{ticker}</Link>],
            ...fields.map((field, index): [string, (row: Row) => string] => [
              `>${formatMetricHeading(field)}${index > 1 ? "~" : ""}`,
              (row) => formatCompanyMetric(field, row.values[field], row),
            ]),
            [">Filed~", ({ filing }) => filing && <FilingLink filing={filing}>{filing.filedOn}</FilingLink>],
          ]}
        />
      </Card>
      {noData.length > 0 && (
        <Card title="No data" aside={<span className="muted">{formatCount(noData.length, "ticker")}</span>}>
          {groupTickersByReason(noData).map(([reason, tickers]) => (
            <p key={reason}>
              {formatTickerList(tickers, MAX_TICKERS_PER_REASON)}
              <span className="muted">: {reason}.</span>
            </p>
          ))}
        </Card>
      )}
    </>
  );
}

type ScreenValues = Record<"where" | "universe" | "tickers" | "portfolioId" | "sort" | "date", string>;

function sendScreen({ where, universe, tickers, portfolioId, sort, date }: ScreenValues) {
  return api.screen.$post({
    json: {
      where: [where],
      universe: toOptionalText(universe),
      tickers: tickers.match(/[^\s,;]+/g) ?? undefined,
      portfolioId: toOptionalText(portfolioId),
      sort: toOptionalText(sort),
      date: toOptionalText(date),
    },
  });
}

export function ScreenPanel(): ReactNode {
  const [parameters, setParameters] = useSearchParams();
  const getParameter = (name: string): string => parameters.get(name) ?? "";
  const submitted: ScreenValues = {
    where: getParameter("where"),
    universe: getParameter("universe"),
    tickers: getParameter("tickers"),
    portfolioId: getParameter("portfolio"),
    sort: getParameter("sort"),
    date: getParameter("date"),
  };
  const isSubmitted = parameters.has("where");
  const screen = useRead(["screen", submitted], () => sendScreen(submitted), {
    enabled: isSubmitted,
    watch: [
      "price_series",
      "company_facts",
      "universes",
      "home_state",
      { table: "portfolios", id: submitted.portfolioId },
    ],
  });
  const { data, dataUpdatedAt, refetch } = screen;
  const hasPendingDownloads = isSubmitted && (data?.pendingCount ?? 0) > 0;
  useEffect(() => {
    if (!hasPendingDownloads) return undefined;
    const timer = setTimeout(() => void refetch({ cancelRefetch: false }), PENDING_RETRY_DELAY_MS);
    return () => clearTimeout(timer);
  }, [hasPendingDownloads, dataUpdatedAt, refetch]);

  const form = useForm({
    draftKey: `screen ${parameters.toString()}`,
    defaults: submitted,
    async send(values) {
      const result = await (await sendScreen(values)).json();
      queries.setQueryData(["screen", values], result);
      return { json: () => Promise.resolve(values) };
    },
    onSuccess(values) {
      const { portfolioId, ...others } = values as ScreenValues;
      const entries = Object.entries({ ...others, portfolio: portfolioId });
      setParameters(entries.filter(([name, value]) => name === "where" || value !== ""));
    },
  });
  const universeNames = useUniverses().data?.map(({ name }) => name) ?? [];
  const portfolioOptions = usePortfolioOptions();
  return (
    <>
      <Card title="Screen">
        <Form form={form} submitLabel="Screen">
          <TextField
            form={form}
            name="where"
            label="Where"
            placeholder="pe < 20 and revenueGrowth >= 15%"
            autoCapitalize="off"
          />
          <div className="fields two">
            <SelectField
              form={form}
              name="universe"
              label="Universe"
              options={[...new Set(["", ...universeNames, form.values.universe])].map((name) => [name, name || "None"])}
            />
            <SelectField form={form} name="portfolioId" label="Portfolio's watchlist" options={portfolioOptions} />
            <TextField form={form} name="tickers" label="Tickers" placeholder="AAPL, MSFT" />
            <TextField form={form} name="sort" label="Sort by" placeholder="marketCap desc" autoCapitalize="off" />
            <TextField form={form} name="date" label="Date" type="date" />
          </div>
          <p className="muted">With no universe, tickers or portfolio, every stored ticker is screened.</p>
          <Disclosure summary="Fields" text={FIELD_LIST} />
        </Form>
      </Card>
      {isSubmitted && <QueryBoundary query={screen}>{(result) => <ScreenResults screen={result} />}</QueryBoundary>}
    </>
  );
}
