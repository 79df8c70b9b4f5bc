// The System page's model spending of one month.
import { useState, type ReactNode } from "react";
import { useRead } from "../client.ts";
import { formatCost, formatModelLabel, formatMoney, formatQuantity } from "../format.ts";
import { api } from "../http.ts";
import { Card, Notes, QueryBoundary } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";

const GROUP_HEADINGS = { byPortfolio: "Portfolio or job", byModel: "Model", byRole: "Role" };

function formatMonth(month: string): string {
  return new Date(month).toLocaleDateString("en-US", { timeZone: "UTC", month: "long", year: "numeric" });
}

export function MonthlySpending(): ReactNode {
  const [month, setMonth] = useState<string>();
  const [group, setGroup] = useState<keyof typeof GROUP_HEADINGS>("byPortfolio");
  const query = useRead(["monthly spending", month], () => api.spend.$get({ query: { month } }), {
    watch: ["model_calls"],
    steady: true,
  });
  const monthSelect = query.data && (
    <select aria-label="Month" value={month ?? query.data.month} onChange={({ target }) => setMonth(target.value)}>
      {query.data.months.map((option) => (
        <option key={option} value={option}>
          {formatMonth(option)}
        </option>
      ))}
    </select>
  );
  return (
    <Card title="Model spending" aside={monthSelect}>
      <QueryBoundary query={query}>
        {({ spentUsd, budgetUsd, reservedUsd, possiblyBilledUsd, ...groups }) => (
          <>
            <p>
              <strong className="large">{formatCost(spentUsd)}</strong>{" "}
              <span className="muted">of {formatMoney(budgetUsd)}</span>
            </p>
            <progress aria-label="Budget spent" value={spentUsd} max={budgetUsd} />
            <Notes
              notes={[
                Number(reservedUsd) > 0 && `${formatCost(reservedUsd)} more is reserved for calls in flight.`,
                Number(possiblyBilledUsd) > 0 &&
                  `${formatCost(possiblyBilledUsd)} of it is for calls that got no answer, and may have been billed.`,
              ]}
            />
            {groups.byModel.length > 0 && (
              <div className="row">
                <select
                  aria-label="Group spending by"
                  value={group}
                  onChange={({ target }) => setGroup(target.value as typeof group)}
                >
                  {Object.entries(GROUP_HEADINGS).map(([value, heading]) => (
                    <option key={value} value={value}>
                      By {heading.toLowerCase()}
                    </option>
                  ))}
                </select>
              </div>
            )}
            <Table
              label="Spending"
              rows={groups[group].map((row) => ({ name: formatModelLabel(row.key), ...row }))}
              emptyMessage="No model was called in this month."
              initialRowCount={10}
              columns={[
                [GROUP_HEADINGS[group], ({ name }) => name],
                [">Calls", ({ calls }) => formatQuantity(calls)],
                [">Input tokens~", ({ inputTokens }) => formatQuantity(inputTokens)],
                [">Output tokens~", ({ outputTokens }) => formatQuantity(outputTokens)],
                [">Cost", ({ costUsd }) => formatCost(costUsd)],
              ]}
            />
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}
