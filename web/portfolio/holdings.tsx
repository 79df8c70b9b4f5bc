// A portfolio's holdings and open orders.
import type { ReactNode } from "react";
import { formatMoney, formatPrice, formatQuantity, formatSignedPercent } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Badge, Card, Change } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";
import { TickerLink, type Portfolio } from "./shared.tsx";

function formatLevels(levels: (string | null)[]): string {
  return [...new Set(levels)].map((level) => formatPrice(level)).join(", ");
}

function UnconfirmedStops({ id, holdings }: Portfolio): ReactNode {
  const tickers = holdings
    .filter(({ lots }) => lots.some((lot) => !lot.confirmed && (lot.stopLossPrice ?? lot.takeProfitPrice) !== null))
    .map(({ ticker }) => ticker);
  if (tickers.length === 0) return null;
  return (
    <div className="notice stack">
      <p>The imported stops and targets of {tickers.join(", ")} are not in force until you confirm them.</p>
      <div className="row end">
        <ActionButton
          className="primary"
          confirm={{
            title: "Confirm the imported stops?",
            message:
              "From the next session, a holding is sold when it reaches its stop or target, or if it is already past one.",
            action: "Confirm them",
          }}
          send={() => api.portfolios[":id"]["confirm-stops"].$post({ ...toIdParameter(id), json: { tickers } })}
        >
          Confirm imported stops
        </ActionButton>
      </div>
    </div>
  );
}

export function Holdings(portfolio: Portfolio): ReactNode {
  const { holdings, currency, archived, lastProcessedDate } = portfolio;
  return (
    <Card title="Holdings">
      {!archived && <UnconfirmedStops {...portfolio} />}
      <Table
        label="Holdings"
        rows={holdings}
        emptyMessage="No holdings."
        getSearchText={({ ticker, name }) => `${ticker} ${name}`}
        columns={[
          [
            "Holding",
            ({ ticker, name, priceProblem, pricedOn }) => (
              <>
                <strong>
                  <TickerLink ticker={ticker} />
                </strong>
                <small className={priceProblem ? "down" : "wide"}>
                  {priceProblem ? `Last price from ${pricedOn}: ${priceProblem}` : name !== ticker && name}
                </small>
              </>
            ),
          ],
          [">Shares", ({ quantity }) => formatQuantity(quantity)],
          [">Average cost~", (holding) => formatPrice(holding.averageCost, holding.currency)],
          [">Price~", (holding) => formatPrice(holding.price, holding.currency)],
          [">Stop~", ({ lots }) => formatLevels(lots.map((lot) => lot.stopLossPrice))],
          [">Target~", ({ lots }) => formatLevels(lots.map((lot) => lot.takeProfitPrice))],
          [">Value", ({ value }) => formatMoney(value, currency)],
          [
            ">Gain",
            ({ gain, gainFraction }) => (
              <Change by={gainFraction}>
                {formatMoney(gain, currency, true)}
                <small>{formatSignedPercent(gainFraction)}</small>
              </Change>
            ),
          ],
        ]}
      />
      {lastProcessedDate && (
        <small>
          Stops, dividends and splits are entered through <span className="nowrap">{lastProcessedDate}</span>.
        </small>
      )}
    </Card>
  );
}

export function OpenOrders({ openOrders }: Portfolio): ReactNode {
  if (openOrders.length === 0) return null;
  return (
    <Card title="Open orders">
      <ul className="list">
        {openOrders.map(({ action, quantity, ticker, note, status }, index) => (
          <li key={index}>
            <span>
              {action} {formatQuantity(quantity)} <TickerLink ticker={ticker} />
              <small>{note}</small>
            </span>
            <Badge word={status} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
