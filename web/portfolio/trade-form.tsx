// The form for a trade that the owner orders.
import type { ReactNode } from "react";
import { formatPrice, formatQuantity } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Badge, Card } from "../kit/components.tsx";
import { Form, SelectField, TextField, toDecimalText, toOptionalText, useForm } from "../kit/form.tsx";
import type { Portfolio } from "./shared.tsx";

const ACTIONS = [
  ["BUY", "Buy"],
  ["SELL", "Sell"],
] as const;

export function TradeForm({ id, name }: Portfolio): ReactNode {
  const form = useForm({
    draftKey: `trade ${id}`,
    defaults: { action: "BUY", ticker: "", quantity: "", stopLossPrice: "", takeProfitPrice: "", reason: "" },
    confirm: ({ action, quantity, ticker }) => ({
      title: `${action === "BUY" ? "Buy" : "Sell"} ${quantity} ${ticker.trim().toUpperCase()}?`,
      message: `${name} trades at the market's price and pays its usual fee. If the market is closed, the order waits for the next open.`,
      action: "Place the order",
    }),
    send: ({ action, ticker, quantity, stopLossPrice, takeProfitPrice, reason }, header) =>
      api.portfolios[":id"].trades.$post({
        ...toIdParameter(id),
        header,
        json: {
          action,
          ticker,
          quantity: toDecimalText(quantity) ?? "",
          reason: toOptionalText(reason),
          ...(action === "BUY" && {
            stopLossPrice: toDecimalText(stopLossPrice),
            takeProfitPrice: toDecimalText(takeProfitPrice),
          }),
        },
      }),
  });
  return (
    <Card title="Trade by hand">
      <Form form={form} submitLabel="Order">
        <div className="fields">
          <SelectField form={form} name="action" label="Action" options={ACTIONS} />
          <TextField form={form} name="ticker" label="Ticker" required autoCapitalize="characters" />
          <TextField form={form} name="quantity" label="Shares" required inputMode="decimal" />
        </div>
        {form.values.action === "BUY" && (
          <div className="fields two">
            <TextField form={form} name="stopLossPrice" label="Stop (optional)" inputMode="decimal" />
            <TextField form={form} name="takeProfitPrice" label="Target (optional)" inputMode="decimal" />
          </div>
        )}
        <TextField form={form} name="reason" label="Reason (optional)" maxLength={2_000} />
      </Form>
      {form.data?.orders.map(({ line, action, quantity, ticker, price, status, note }) => (
        <p key={line} className="notice" role="status">
          <Badge word={status} /> {action} {formatQuantity(quantity)} {ticker}
          {price && ` at ${formatPrice(price)}`}. {note}
        </p>
      ))}
    </Card>
  );
}
