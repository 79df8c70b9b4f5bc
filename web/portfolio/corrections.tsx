// Controls that correct a ledger by appending entries.
import type { ReactNode } from "react";
import type { JsonResponse } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card } from "../kit/components.tsx";
import { Form, SelectField, TextField, toDecimalText, toOptionalText, useForm } from "../kit/form.tsx";
import type { Portfolio } from "./shared.tsx";

const CORRECTION_KINDS = [
  ["close", "It was taken over or delisted"],
  ["rename", "It has a new ticker"],
] as const;

export function HoldingCorrectionForm({ id, holdings, currency }: Portfolio): ReactNode {
  const getCurrency = (ticker: string): string =>
    holdings.find((holding) => holding.ticker === ticker)?.currency ?? currency;
  const form = useForm({
    draftKey: `correction ${id}`,
    defaults: { kind: "close", ticker: "", price: "", date: "", newTicker: "", ratio: "" },
    confirm: ({ kind, ticker, price, newTicker }) =>
      kind === "close"
        ? {
            title: `Close ${ticker}?`,
            message: `All its shares are sold at ${price} ${getCurrency(ticker)} each, for no fee.`,
            action: "Close it",
          }
        : {
            title: `Rename ${ticker}?`,
            message: `Its shares, stops and targets move to ${newTicker}.`,
            action: "Rename it",
          },
    send: ({ kind, ticker, price, date, newTicker, ratio }, header): Promise<JsonResponse> =>
      kind === "close"
        ? api.portfolios[":id"].close.$post({
            ...toIdParameter(id),
            header,
            json: { ticker, price: toDecimalText(price) ?? "", date: toOptionalText(date) },
          })
        : api.portfolios[":id"].rename.$post({
            ...toIdParameter(id),
            header,
            json: { ticker, newTicker, ratio: toDecimalText(ratio) },
          }),
  });
  const { kind, ticker } = form.values;
  const tickerOptions = holdings.map((holding) => [holding.ticker, holding.ticker] as const);
  return (
    <Card title="Close or rename a holding">
      <SelectField form={form} name="ticker" label="Holding" options={[["", "Choose one"], ...tickerOptions]} />
      {tickerOptions.some(([value]) => value === ticker) && (
        <Form form={form} submitLabel={kind === "close" ? "Close the holding" : "Rename the holding"}>
          <SelectField form={form} name="kind" label="What happened" options={CORRECTION_KINDS} />
          {kind === "close" ? (
            <div className="fields two">
              <TextField
                form={form}
                name="price"
                label={`Price a share, in ${getCurrency(ticker)}`}
                required
                inputMode="decimal"
              />
              <TextField form={form} name="date" label="Date (optional)" type="date" />
            </div>
          ) : (
            <div className="fields two">
              <TextField form={form} name="newTicker" label="New ticker" required />
              <TextField form={form} name="ratio" label="New shares for each old" inputMode="decimal" placeholder="1" />
            </div>
          )}
        </Form>
      )}
    </Card>
  );
}

export function UndoButton({
  id,
  entryId,
  description,
}: {
  id: string;
  entryId: number;
  description: string;
}): ReactNode {
  return (
    <ActionButton
      className="link"
      send={() => api.portfolios[":id"].undo.$post({ ...toIdParameter(id), json: { entryId } })}
      confirm={{
        title: `Undo ${description}?`,
        message: "Later history is recomputed. An undo cannot be undone.",
        action: "Undo it",
      }}
    >
      Undo<span className="visually-hidden"> {description}</span>
    </ActionButton>
  );
}
