// A company's fundamentals, with a link from each figure to its filing.
import type { ReactNode } from "react";
import type { FundamentalsView } from "../../domain/research/company-views.ts";
import type { FilingReference } from "../../domain/research/fact.ts";
import {
  formatFilingLabel,
  formatMetric,
  formatMetricHeading,
  FUNDAMENTAL_GROUPS,
  PERIOD_COLUMNS,
} from "../../domain/research/format.ts";
import { useRead } from "../client.ts";
import { api, ApiError } from "../http.ts";
import { Card, EmptyState, ExternalLink, Facts, Notes, QueryBoundary } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";

/** Renders `children` as plain text if the filing has no URL. */
export function FilingLink({
  filing,
  children,
}: {
  filing: FilingReference | null | undefined;
  children: ReactNode;
}): ReactNode {
  return (
    <span className="nowrap" title={filing ? formatFilingLabel(filing) : undefined}>
      {filing?.url ? <ExternalLink url={filing.url}>{children}</ExternalLink> : children}
    </span>
  );
}

type Period = FundamentalsView["quarters"][number];

function PeriodTable({ label, periods }: { label: string; periods: Period[] }): ReactNode {
  return (
    <Card title={`${label}s`}>
      <Table
        label={`${label}s`}
        rows={periods}
        emptyMessage="None is reported."
        columns={[
          [`${label} to`, ({ periodEnd, filing }) => <FilingLink filing={filing}>{periodEnd}</FilingLink>],
          ...PERIOD_COLUMNS.map((metric): [string, (period: Period) => string] => [
            `>${formatMetricHeading(metric)}${metric === "freeCashFlow" ? "~" : ""}`,
            ({ values }) => formatMetric(metric, values[metric]),
          ]),
        ]}
      />
    </Card>
  );
}

function FundamentalsCards({ fundamentals }: { fundamentals: FundamentalsView }): ReactNode {
  const { currency, periodEnd, filing, price, priceCurrency, priceDate, figures, quarters, years, notes } =
    fundamentals;
  return (
    <>
      <Card title="Fundamentals">
        <p className="muted">
          In {currency}, for the period to <span className="nowrap">{periodEnd}</span> (
          <FilingLink filing={filing}>{formatFilingLabel(filing)}</FilingLink>).
          {price !== null && (
            <>
              {" "}
              The last close was {price} {priceCurrency}, on <span className="nowrap">{priceDate}</span>.
            </>
          )}
        </p>
        <Notes notes={notes} />
        {FUNDAMENTAL_GROUPS.map(([heading, metrics]) => (
          <section key={heading} className="stack fundamentals">
            <h3>{heading}</h3>
            <Facts
              facts={metrics.map((metric) => {
                const figure = figures.find((item) => item.metric === metric);
                return [
                  formatMetricHeading(metric),
                  <FilingLink filing={figure?.filing}>{formatMetric(metric, figure?.value)}</FilingLink>,
                  figure?.span === "year" && `Year to ${figure.date}`,
                ];
              })}
            />
          </section>
        ))}
      </Card>
      <PeriodTable label="Quarter" periods={quarters} />
      <PeriodTable label="Year" periods={years} />
    </>
  );
}

export function FundamentalsPanel({ ticker, date }: { ticker: string; date: string | undefined }): ReactNode {
  const query = useRead(
    ["fundamentals", ticker, date],
    () => api.fundamentals[":ticker"].$get({ param: { ticker: encodeURIComponent(ticker) }, query: { date } }),
    { watch: [{ id: ticker }, "home_state"] },
  );
  if (query.error instanceof ApiError && query.error.status === 404) {
    return (
      <Card title="Fundamentals">
        <EmptyState>{query.error.message}</EmptyState>
      </Card>
    );
  }
  return (
    <QueryBoundary query={query}>{(fundamentals) => <FundamentalsCards fundamentals={fundamentals} />}</QueryBoundary>
  );
}
