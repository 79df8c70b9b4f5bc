// The table of stored 10-Ks.
import type { ReactNode } from "react";
import type { Filing } from "../../domain/filings/filing.ts";
import { api } from "../http.ts";
import { ExternalLink, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table, type Column } from "../kit/table.tsx";

export function formatFilingName({ company, ticker, source, periodEnd }: Filing): string {
  return `${company ?? ticker ?? source}${periodEnd ? `, year to ${periodEnd}` : ""}`;
}

export async function fetchFilings(search?: string): Promise<Filing[]> {
  return (await api.filings.$get({ query: { limit: 1_000, search } })).json();
}

export function FilingSource({ source }: Pick<Filing, "source">): ReactNode {
  return <ExternalLink url={source}>{/^https?:\/\//.test(source) ? "On EDGAR" : source}</ExternalLink>;
}

const DEFAULT_COLUMNS: Column<Filing>[] = [
  [
    "Company",
    ({ company, ticker, source }) => (
      <>
        {company ?? ticker ?? "Unknown company"}
        <small>
          <FilingSource source={source} />
        </small>
      </>
    ),
  ],
  ["Ticker~", ({ ticker }) => ticker],
  ["Year to", ({ periodEnd }) => periodEnd && <span className="nowrap">{periodEnd}</span>],
  ["XBRL figures~", ({ hasTruth }) => (hasTruth ? "Yes" : "Needs companyfacts")],
];

export function StoredFilingTable({
  label,
  columns = DEFAULT_COLUMNS,
}: {
  label: string;
  columns?: Column<Filing>[];
}): ReactNode {
  const { query, server } = useServerList(["filings"], (page) => api.filings.$get({ query: page }), {
    watch: ["filings"],
  });
  return (
    <QueryBoundary query={query}>
      {(rows) => (
        <Table
          label={label}
          rows={rows}
          server={server}
          columns={columns}
          emptyMessage="No 10-K is stored yet. Upload some to begin."
        />
      )}
    </QueryBoundary>
  );
}
