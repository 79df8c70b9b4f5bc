// The card that explains and moves the market date of imported prices.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { MarketDateView } from "../../domain/market/market-date.ts";
import { api, ApiError } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card } from "../kit/components.tsx";
import type { Confirmation } from "../kit/confirmation.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import { PriceSourceButton } from "./price-source.tsx";

function buildConfirmation(currentDate: string, targetDate: string): Confirmation {
  return {
    title: `Move the market date to ${targetDate}?`,
    message:
      targetDate < currentDate
        ? "Portfolios, agents and backtests will see no price after that day. The later prices stay stored."
        : "Every ledger processes its stops, dividends and splits up to that day. A ledger cannot go back afterwards.",
    action: "Move the date",
  };
}

function ReplaySteps(): ReactNode {
  return (
    <ol className="replay-steps">
      <li>Import price files that cover the whole period, with the benchmark's file.</li>
      <li>
        Move the market date back to the day on which the replay starts. Do this before any portfolio trades, because a
        ledger cannot go back.
      </li>
      <li>
        <Link href="/new">Add a persona</Link>, run it, and review its proposal.
      </li>
      <li>Return here to step forward by a day or a week, and run the persona again.</li>
    </ol>
  );
}

function DateControls({
  date,
  followsLastDate,
  firstDate,
  lastDate,
  nextTradingDate,
  nextWeekDate,
  lastProcessedDate,
}: MarketDateView & { lastDate: string }): ReactNode {
  const moveDate = (targetDate: string) => api.advance.$post({ json: { date: targetDate } });
  const form = useForm({
    draftKey: `market date ${date}`,
    defaults: { date },
    confirm: (values) => buildConfirmation(date, values.date),
    send: (values) =>
      moveDate(values.date).catch((error: unknown) => {
        // The request has one field, so every rejection of its value is shown there.
        const isRejected = error instanceof ApiError && [409, 422].includes(error.status);
        throw isRejected ? new ApiError(error.status, error.reasons, { code: "set-option", id: "date" }) : error;
      }),
  });
  const steps = [
    ["Next trading day", nextTradingDate ?? date],
    ["Next week", nextWeekDate],
  ] as const;
  const latestConfirmation = buildConfirmation(date, lastDate);
  return (
    <>
      <div>
        <strong className="large">{date}</strong>
        <p className="muted">
          Portfolios see the imported prices up to <span className="nowrap">{date}</span>.{" "}
          {followsLastDate ? (
            "The date follows the last imported day."
          ) : (
            <>
              The prices end on <span className="nowrap">{lastDate}</span>.
            </>
          )}
        </p>
      </div>
      <div className="row">
        {steps.map(([label, stepDate]) => {
          const targetDate = stepDate < lastDate ? stepDate : lastDate;
          return (
            <ActionButton
              key={label}
              disabled={date >= lastDate}
              confirm={buildConfirmation(date, targetDate)}
              send={() => moveDate(targetDate)}
              onSuccess={form.reset}
            >
              {label}
            </ActionButton>
          );
        })}
        <ActionButton
          disabled={followsLastDate}
          confirm={{
            ...latestConfirmation,
            message: <>{latestConfirmation.message} From then on, an import of later prices moves the date too.</>,
          }}
          send={() => moveDate("latest")}
          onSuccess={form.reset}
        >
          Latest
        </ActionButton>
      </div>
      <Form form={form} submitLabel="Move the date">
        <TextField
          form={form}
          name="date"
          label="Move to"
          type="date"
          required
          min={firstDate ?? undefined}
          hint={
            lastProcessedDate === null
              ? `No ledger has been processed yet, so the date can go back as far as ${firstDate}.`
              : `A ledger is processed through ${lastProcessedDate}, so the date cannot go back before that day.`
          }
        />
      </Form>
    </>
  );
}

export function MarketDate(view: MarketDateView): ReactNode {
  const { source, lastDate, lastProcessedDate } = view;
  if (source !== "files")
    return (
      <Card title="Market date">
        <p>
          This server trades on Yahoo's current prices, so the market date is today. A{" "}
          <Link href="/backtests">backtest</Link> can still use the prices that you import.
        </p>
        <p className="muted">To replay the past with a portfolio, switch the server to imported prices.</p>
        <PriceSourceButton isLive />
      </Card>
    );
  return (
    <Card title="Market date">
      {lastDate === null ? (
        <p>There is no market date until you import prices.</p>
      ) : (
        <DateControls {...view} lastDate={lastDate} />
      )}
      <details className="folded" open={lastProcessedDate === null}>
        <summary>How to replay the past</summary>
        <ReplaySteps />
      </details>
    </Card>
  );
}
