// The price records that validation has held or repaired, and the controls that decide a held one.
import type { ReactNode } from "react";
import type { PriceIssueView } from "../../domain/market/price-import.ts";
import { api } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Badge, Card } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";

function describeIssue({ ticker, subject, date, endDate }: PriceIssueView): string {
  return endDate === date ? `${ticker}: ${subject} on ${date}` : `${ticker}: bars from ${date} to ${endDate}`;
}

function HeldIssue({ issue }: { issue: PriceIssueView }): ReactNode {
  const param = { ticker: encodeURIComponent(issue.ticker), date: issue.date };
  const title = describeIssue(issue);
  const scope = `This applies to everything that is held for ${issue.ticker} on ${issue.date}.`;
  return (
    <article className="held-record" aria-label={title}>
      <h3>{title}</h3>
      <p>{issue.problem}</p>
      <div className="row end">
        <ActionButton
          confirm={{
            title: "Discard this record?",
            message: `${scope} It is also discarded from later copies that repeat it.`,
            action: "Discard it",
          }}
          send={() => api["price-issues"][":ticker"][":date"].reject.$post({ param })}
        >
          Discard it
        </ActionButton>
        <ActionButton
          confirm={{
            title: "Use this record?",
            message: `${scope} Ledgers process it on its own date, so it may fire a stop or pay a dividend.`,
            action: "Use it",
          }}
          send={() => api["price-issues"][":ticker"][":date"].accept.$post({ param })}
        >
          It is right, use it
        </ActionButton>
      </div>
    </article>
  );
}

export function HeldIssues({ issues }: { issues: PriceIssueView[] }): ReactNode {
  return (
    <Card title="Held for review">
      <p className="muted">
        A record that looks wrong is held. Until you decide, it fires no stop, pays nothing, fills no order and grades
        no backtest.
      </p>
      <Table
        label="Held records"
        rows={issues.filter(({ status }) => status === "held")}
        emptyMessage="Nothing is held."
        initialRowCount={5}
        columns={[["Record", (issue) => <HeldIssue key={`${issue.source} ${describeIssue(issue)}`} issue={issue} />]]}
      />
    </Card>
  );
}

export function DecidedIssues({ issues }: { issues: PriceIssueView[] }): ReactNode {
  const decidedIssues = issues.filter(({ status }) => status !== "held");
  return (
    decidedIssues.length > 0 && (
      <Card title="Repaired and decided">
        <Table
          label="Repaired and decided records"
          rows={decidedIssues}
          emptyMessage=""
          initialRowCount={10}
          columns={[
            [
              "Record",
              (issue) => (
                <>
                  {describeIssue(issue)}
                  <small>{issue.problem}</small>
                </>
              ),
            ],
            [">Status", ({ status }) => <Badge word={status} />],
          ]}
        />
      </Card>
    )
  );
}
