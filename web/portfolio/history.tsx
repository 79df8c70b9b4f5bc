// A portfolio's ledger and reflection cards.
import type { ReactNode } from "react";
import { useRead } from "../client.ts";
import { formatQuantity, formatMoney, formatPercent, formatPrice } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Badge, Card, Change, EmptyState, Facts, QueryBoundary, Notes } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { UndoButton } from "./corrections.tsx";
import { TickerLink, type Portfolio } from "./shared.tsx";

export function History({ id, currency, archived }: Portfolio): ReactNode {
  const { query, server } = useServerList(
    ["ledger", id],
    (page) => api.portfolios[":id"].ledger.$get({ ...toIdParameter(id), query: page }),
    { watch: [{ table: "portfolios", id }] },
  );
  return (
    <Card title="History">
      <QueryBoundary query={query}>
        {(entries) => (
          <Table
            label="Ledger"
            rows={entries}
            server={server}
            emptyMessage="No entries."
            columns={[
              ["Date", ({ date }) => <span className="nowrap">{date}</span>],
              [
                "Entry",
                ({ kind, ticker, reasoning, ratio, amount, undone }) => (
                  <>
                    <Badge word={kind} /> {ticker && <TickerLink ticker={ticker} />} {undone && <Badge word="undone" />}
                    <small>{reasoning ?? (ratio ? `${ratio} for 1` : amount && formatMoney(amount, currency))}</small>
                  </>
                ),
              ],
              [">Shares", ({ quantity }) => formatQuantity(quantity)],
              [">Price~", (entry) => formatPrice(entry.price, entry.currency)],
              [">Fee~", ({ fee }) => formatMoney(fee, currency)],
              [">Cash after~", ({ cashAfter, imported }) => (imported ? null : formatMoney(cashAfter, currency))],
              [
                ">Correction~",
                ({ id: entryId, kind, ticker, date, undone, imported }) =>
                  ticker && kind !== "UNDO" && !undone && !imported && !archived ? (
                    <UndoButton key={entryId} id={id} entryId={entryId} description={`${kind} ${ticker} on ${date}`} />
                  ) : null,
              ],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function Reflection({ id }: { id: string }): ReactNode {
  return (
    <Card title="Reflection">
      <QueryBoundary
        query={useRead(["reflection", id], () => api.portfolios[":id"].reflection.$get(toIdParameter(id)), {
          watch: [{ table: "portfolios", id }],
        })}
      >
        {({
          closedTrades,
          winRate,
          realizedProfit,
          averageGain,
          averageLoss,
          averageDays,
          warnings,
          insights,
          currency,
        }) =>
          winRate === null ? (
            <EmptyState>No trade has closed yet.</EmptyState>
          ) : (
            <>
              <Facts
                facts={[
                  ["Closed trades", closedTrades],
                  ["Win rate", formatPercent(winRate)],
                  [
                    "Realized",
                    <Change key="realized" by={Number(realizedProfit)}>
                      {formatMoney(realizedProfit, currency, true)}
                    </Change>,
                  ],
                  ["Average gain", formatMoney(averageGain, currency)],
                  ["Average loss", formatMoney(averageLoss, currency)],
                  ["Days held", averageDays?.toFixed(0)],
                ]}
              />
              <Notes notes={warnings} />
              {insights.map((insight) => (
                <p key={insight} className="muted">
                  {insight}
                </p>
              ))}
            </>
          )
        }
      </QueryBoundary>
    </Card>
  );
}
