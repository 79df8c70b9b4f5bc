// The table of a backtest's calls, and the transcript of one.
import { useState, type ReactNode } from "react";
import type { Cell } from "../../domain/backtest/grading.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatPercent } from "../format.ts";
import { Badge, Card, Change, Disclosure, ErrorMessage, QueryBoundary } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { Table, type Column } from "../kit/table.tsx";

const routes = api.backtests[":id"];
const ARM_COLUMN: Column<Cell> = ["Arm", ({ arm }) => arm];

function Transcript({
  id,
  cell: { ticker, date, arm, status, reasoning },
  onClose,
}: {
  id: string;
  cell: Cell;
  onClose: () => void;
}): ReactNode {
  const param = { id, ticker: encodeURIComponent(ticker), date };
  const title = `${ticker} on ${date}${arm ? `, arm ${arm}` : ""}`;
  // The calls and transcripts of a finished backtest never change, so these reads have no `watch`.
  const turns = useRead(["transcript", id, ticker, date, arm], () =>
    routes.calls[":ticker"][":date"].$get({ param, query: { arm } }),
  );
  return (
    <dialog ref={(dialog) => (dialog?.open ? undefined : dialog?.showModal())} onClose={onClose} aria-label={title}>
      <Card title={title} aside={<button onClick={onClose}>Close</button>}>
        {status === "failed" ? <ErrorMessage error={reasoning} /> : <Markdown text={reasoning ?? ""} />}
        <QueryBoundary query={turns}>
          {(loadedTurns) =>
            loadedTurns.map(({ step, prompt, text }, index) => (
              <article className="line" key={index}>
                <h3>{step}</h3>
                {step.startsWith("tool ") || text?.startsWith("{") ? (
                  <pre tabIndex={0}>{text}</pre>
                ) : (
                  <Markdown text={text ?? "No answer."} />
                )}
                <Disclosure summary="What it saw" text={prompt} />
              </article>
            ))
          }
        </QueryBoundary>
      </Card>
    </dialog>
  );
}

export function Calls({ id, tickers, isPaired }: { id: string; tickers: string[]; isPaired: boolean }): ReactNode {
  const [ticker, setTicker] = useState(tickers[0] ?? "");
  const [selectedCell, setSelectedCell] = useState<Cell>();
  const query = useRead(["cells", id, ticker], () => routes.$get({ ...toIdParameter(id), query: { calls: ticker } }), {
    steady: true,
  });
  const tickerSelect = (
    <select aria-label="Ticker" value={ticker} onChange={({ target }) => setTicker(target.value)}>
      {tickers.map((symbol) => (
        <option key={symbol}>{symbol}</option>
      ))}
    </select>
  );
  return (
    <Card title="Calls" aside={tickerSelect}>
      <QueryBoundary query={query}>
        {(report) => (
          <Table<Cell>
            label="Calls"
            rows={"calls" in report ? report.calls.toSorted((a, b) => a.date.localeCompare(b.date)) : []}
            emptyMessage="No calls."
            initialRowCount={12}
            columns={[
              [
                "Date",
                (cell) =>
                  cell.snapshotHash ? (
                    <button className="link" onClick={() => setSelectedCell(cell)}>
                      {cell.date}
                    </button>
                  ) : (
                    cell.date
                  ),
              ],
              ...(isPaired ? [ARM_COLUMN] : []),
              [
                "Call",
                ({ action, status }) => (
                  <>
                    {action && <Badge word={action} />} {status !== "graded" && <Badge word={status} />}
                  </>
                ),
              ],
              [">Confidence~", ({ confidence }) => (confidence === null ? null : formatPercent(confidence))],
              [">Stock~", ({ grossReturn }) => <Change by={grossReturn} />],
              [">Net~", ({ netReturn }) => <Change by={netReturn} />],
              [">Benchmark~", ({ benchmarkReturn }) => <Change by={benchmarkReturn} />],
              [">Alpha", ({ alpha }) => <Change by={alpha} />],
            ]}
          />
        )}
      </QueryBoundary>
      {selectedCell && <Transcript id={id} cell={selectedCell} onClose={() => setSelectedCell(undefined)} />}
    </Card>
  );
}
