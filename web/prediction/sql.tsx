// Runs SQL on the collected Kalshi data.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Rows } from "../../domain/prediction/data.ts";
import { EMPTY_VALUE, formatCount } from "../format.ts";
import { api } from "../http.ts";
import { useAction } from "../kit/action.tsx";
import { Card, ErrorMessage, Notes } from "../kit/components.tsx";
import { saveFile } from "../kit/files.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import { Table, type Column } from "../kit/table.tsx";
import { useCollection } from "./collection.tsx";

const MAX_DISPLAYED_ROWS = 1_000;
const EXAMPLE_QUERY = "select title, yes_bid, yes_ask\nfrom v_latest_markets\norder by volume_24h desc\nlimit 10";
const VIEW_DESCRIPTIONS = {
  v_latest_markets: "Markets that were open at the last snapshot",
  v_markets: "Every market seen, with its rules and result",
  v_snapshots: "Each market's quotes at each snapshot",
  v_daily: "Each market's high, low and volume by day",
  v_daily_with_meta: "The same, with the title, rules and result",
  v_active_recommendations: "Legs of pending and executing proposals",
};

function formatCell(value: unknown): string {
  return value === null ? EMPTY_VALUE : typeof value === "string" ? value : JSON.stringify(value);
}

function QueryResult({ result: { columns, rows, truncated } }: { result: Rows }): ReactNode {
  const tableColumns = columns.map((name): Column<Rows["rows"][number]> => {
    const isNumeric = rows.every((row) => row[name] === null || /^-?[\d.]+$/.test(formatCell(row[name])));
    // The spaces stop `Table` from interpreting a leading `>` or trailing `~` in `name`.
    return [`${isNumeric ? ">" : ""} ${name} `, (row) => formatCell(row[name])];
  });
  return (
    <Card title="Result" aside={<span className="muted">{formatCount(rows.length, "row")}</span>}>
      <Notes notes={[truncated && "These are only the first rows. A download holds up to 100,000."]} />
      <Table label="Query result" rows={rows} columns={tableColumns} emptyMessage="The query returned no rows." />
    </Card>
  );
}

export function SqlTab(): ReactNode {
  const { data: collection } = useCollection();
  const form = useForm({
    draftKey: "kalshi sql",
    defaults: { query: EXAMPLE_QUERY },
    keepsDraft: true,
    send: ({ query }) => api.kalshi.sql.$post({ json: { query, maxRows: MAX_DISPLAYED_ROWS } }),
  });
  const download = useAction({
    send: () => api.kalshi.sql.$post({ json: { query: form.values.query } }),
    onSuccess: (result) =>
      saveFile("kalshi-query.json", new Blob([JSON.stringify(result)], { type: "application/json" })),
  });
  return (
    <div className="columns">
      <div className="stack">
        <Card title="SQL">
          {collection?.snapshotAt === null && (
            <p className="notice">
              No markets have been collected yet, so the views are empty.{" "}
              <Link href="/kalshi/collection">Collect them</Link>.
            </p>
          )}
          <Form
            form={form}
            submitLabel={form.isPending ? "Running…" : "Run"}
            actions={
              <button type="button" aria-disabled={download.isPending} onClick={() => download.run()}>
                Download as JSON
              </button>
            }
          >
            <TextField
              form={form}
              name="query"
              label="Query"
              rows={6}
              className="code"
              spellCheck={false}
              autoCapitalize="off"
              hint="One SELECT, in DuckDB's dialect. Prices are in dollars."
            />
          </Form>
          <ErrorMessage error={download.error} />
          <Notes
            notes={[
              download.data?.truncated &&
                `The download holds only the first ${formatCount(download.data.rows.length, "row")}.`,
            ]}
          />
        </Card>
        {form.data && <QueryResult result={form.data} />}
      </div>
      <Card title="Views">
        <ul className="list">
          {Object.entries(VIEW_DESCRIPTIONS).map(([name, description]) => (
            <li key={name}>
              <div>
                <code>{name}</code>
                <small>{description}</small>
              </div>
            </li>
          ))}
        </ul>
        <small>
          A query such as <code>describe v_markets</code> lists a view's columns.
        </small>
      </Card>
    </div>
  );
}
