// Scans Kalshi's open events for arbitrage, and lists the findings.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Finding, Scan } from "../../domain/prediction/scanner.ts";
import { formatCount, formatMoney, formatPrice } from "../format.ts";
import { api } from "../http.ts";
import { Card, Disclosure, Notes, RelativeTime } from "../kit/components.tsx";
import { Form, TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { Table } from "../kit/table.tsx";

function FindingView({ finding: { title, event, why, legs, contracts } }: { finding: Finding }): ReactNode {
  const message = `Look at the scanner's finding in the event ${event}, read its rules, and propose the trade if it holds.`;
  return (
    <div className="kalshi-finding">
      <strong>{title}</strong>
      <p>{why}</p>
      <div>
        {legs.map(({ market, side, price }) => (
          <small key={market}>
            Buy {contracts} {side.toUpperCase()} at {formatPrice(price)} · {market}
          </small>
        ))}
      </div>
      <Link href={`/kalshi/analyst?${new URLSearchParams({ message })}`}>Ask the analyst</Link>
    </div>
  );
}

function ScanResult({ scan: { events, markets, findings, unchecked, skipped } }: { scan: Scan }): ReactNode {
  return (
    <Card title="Findings">
      <p role="status">
        {formatCount(findings.length, "finding")} in {formatCount(events, "event")} and {formatCount(markets, "market")}
        .{findings.length > 0 && " Read each market's rules before you trade."}
      </p>
      <Notes
        notes={[
          unchecked.length > 0 &&
            `These events were not checked, being too many or of an unknown fee type: ${unchecked.join(", ")}. You can scan each one alone.`,
        ]}
      />
      {skipped.length > 0 && (
        <Disclosure
          summary={`${formatCount(skipped.length, "market")} could not be read, so some events were scanned only in part`}
          text={skipped.map(({ market, reason }) => `${market}: ${reason}`).join("\n")}
        />
      )}
      <Table
        label="Findings"
        rows={findings}
        emptyMessage="Nothing that was checked is mispriced after fees and depth."
        columns={[
          ["Event", (finding) => <FindingView finding={finding} />],
          [">Closes~", ({ closeTime }) => <RelativeTime instant={closeTime} />],
          [">Costs~", ({ costUsd }) => formatMoney(costUsd)],
          [">Earns at least", ({ profitUsd }) => formatMoney(profitUsd)],
        ]}
      />
    </Card>
  );
}

export function ScannerTab(): ReactNode {
  const form = useForm({
    draftKey: "kalshi scan",
    defaults: { series: "", event: "" },
    keepsDraft: true,
    send: ({ series, event }) =>
      api.kalshi.scan.$get({
        query: { series: toOptionalText(series.toUpperCase()), event: toOptionalText(event.toUpperCase()) },
      }),
  });
  return (
    <div className="kalshi-reading stack">
      <Card title="Scanner">
        <p className="muted">
          It looks for sets of contracts that must pay more than they cost, after fees and depth. It uses no model, and
          trades nothing.
        </p>
        <Form form={form} submitLabel={form.isPending ? "Scanning…" : "Scan"}>
          <div className="fields two">
            <TextField form={form} name="series" label="Series ticker" placeholder="All" />
            <TextField form={form} name="event" label="Event ticker" placeholder="All" />
          </div>
        </Form>
      </Card>
      {form.data && <ScanResult scan={form.data} />}
    </div>
  );
}
