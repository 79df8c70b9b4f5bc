// One editable line of a stock proposal.
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { ApprovalPreview } from "../../domain/portfolio/approval-preview.ts";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import type { LineEdit } from "../../domain/review/decision.ts";
import { extractOpposingSentences } from "../../domain/review/opposing-sentences.ts";
import { useRead, useStatus } from "../client.ts";
import { api } from "../http.ts";
import { formatQuantity, formatMoney, formatPercent, formatPrice, buildTickerPath } from "../format.ts";
import { Badge, Facts, QueryBoundary, ErrorMessage, RelativeTime, useDebouncedValue } from "../kit/components.tsx";
import { LabeledControl } from "../kit/form.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { TextWithEvidence } from "../research/evidence.tsx";
import { PriceChart, useCloses } from "../research/price-chart.tsx";
import { NUMBER_FIELD_LABELS, parseLineEdit, type NumberField } from "./edits.ts";

const CHART_DAYS = 183;

interface LineProps {
  proposed: Proposal["lines"][number];
  runId: string | null;
  /** As typed. */
  edit: LineEdit | undefined;
  trial: ApprovalPreview | undefined;
  onEdit: (change: Partial<LineEdit>) => void;
  /** The questions on this line. */
  children: ReactNode;
}

function LineChart({
  ticker,
  stop,
  target,
}: {
  ticker: string;
  stop: string | null;
  target: string | null;
}): ReactNode {
  const { data, error } = useCloses(ticker, CHART_DAYS);
  if (data) return <PriceChart ticker={ticker} prices={data} stop={stop} target={target} height={170} />;
  return error ? (
    <small>There is no chart. {error.message}</small>
  ) : (
    <div className="loading price-chart" role="status" aria-label="Loading" />
  );
}

function TickerSearch({ initialText, onPick }: { initialText: string; onPick: (ticker: string) => void }): ReactNode {
  const [text, setText] = useState(initialText);
  const search = useDebouncedValue(text.trim());
  const listings = useRead(["listings", search], () => api.listings.$get({ query: { search } }), {
    enabled: search !== "",
    steady: true,
    watch: ["price_series"],
  });
  const symbol = text.trim().toUpperCase();
  return (
    <div className="stack">
      <LabeledControl label="Company or ticker">
        {(control) => (
          <input
            {...control}
            type="search"
            value={text}
            maxLength={100}
            autoFocus
            onChange={({ target }) => setText(target.value)}
            onKeyDown={({ key }) =>
              key === "Enter" && listings.data?.some(({ ticker }) => ticker === symbol) && onPick(symbol)
            }
          />
        )}
      </LabeledControl>
      <div className="choices">
        {search !== "" && (
          <QueryBoundary query={listings}>
            {(hits) =>
              hits.length === 0 ? (
                <p className="muted">Nothing was found. Type its ticker.</p>
              ) : (
                hits.map(({ ticker, names }) => (
                  <button key={ticker} onClick={() => onPick(ticker)}>
                    <strong>{ticker}</strong> {names[0]}
                  </button>
                ))
              )
            }
          </QueryBoundary>
        )}
        {/^\S+$/.test(symbol) && !listings.data?.some(({ ticker }) => ticker === symbol) && (
          <button onClick={() => onPick(symbol)}>Use the symbol {symbol}</button>
        )}
      </div>
    </div>
  );
}

export function Thesis({ line, runId }: { line: LineProps["proposed"]; runId: string | null }): ReactNode {
  return (
    <>
      <TextWithEvidence text={line.reasoning} evidence={line.evidence} ownerId={runId} />
      {line.exitConditions && (
        <div className="muted">
          <Markdown text={`**Exit conditions:** ${line.exitConditions}`} />
        </div>
      )}
    </>
  );
}

const NAME_CHECKS = {
  verified: "Verified",
  confirmed: "Confirmed by you",
  unverified: "Name not verified",
  mismatch: "The name differs",
};

export function ReviewLine({ proposed, runId, edit, trial, onEdit, children }: LineProps): ReactNode {
  const [isSearching, setIsSearching] = useState(false);
  const isReplay = useStatus().data?.market.source === "files";
  const previewLine = trial?.lines.find(({ line }) => line === proposed.line);
  const line = previewLine ?? proposed;
  const formatCash = (amount: string | null | undefined): string => formatMoney(amount, trial?.currency);
  const { request, errors } = parseLineEdit(proposed, edit);
  const ticker = edit?.ticker ?? proposed.ticker;
  const renderNumberField = (field: NumberField): ReactNode => (
    <LabeledControl label={NUMBER_FIELD_LABELS[field]} error={errors[field]}>
      {(control) => (
        <input
          {...control}
          inputMode="decimal"
          value={edit?.[field] ?? proposed[field] ?? ""}
          onChange={({ target }) => onEdit({ [field]: target.value })}
        />
      )}
    </LabeledControl>
  );
  const getExitPrice = (field: NumberField): string | null =>
    isBuy && !errors[field] ? (request[field] ?? proposed[field]) : null;
  const isBuy = line.action === "BUY";
  const opposingText = extractOpposingSentences(trial?.opposingCase?.text ?? "", line.ticker, [
    line.name,
    line.listedName ?? "",
  ]);
  const { exposure, weight } = previewLine ?? {};
  return (
    <article className={edit?.skip ? "line skipped" : "line"} aria-label={`Line ${line.line}`}>
      <header>
        <div>
          <h3>
            <Badge word={line.action} /> <Link href={buildTickerPath(ticker)}>{ticker}</Link>
          </h3>
          <small>
            {line.listedName ?? line.name} ·{" "}
            <span className={line.nameCheck === "verified" ? "up" : undefined}>
              {NAME_CHECKS[edit?.confirm ? "confirmed" : line.nameCheck]}
            </span>
          </small>
        </div>
        <label className="check">
          <input
            type="checkbox"
            checked={edit?.skip ?? false}
            onChange={({ target }) => onEdit({ skip: target.checked })}
          />
          Skip
        </label>
      </header>
      {!edit?.skip && (
        <>
          <Thesis line={proposed} runId={runId} />
          {opposingText && (
            <div className="opposing">
              <Markdown
                text={`**${trial?.opposingCase?.step === "analyze" ? "Analysis" : "Against"}:** ${opposingText}`}
              />
            </div>
          )}
          <LineChart ticker={ticker} stop={getExitPrice("stopLossPrice")} target={getExitPrice("takeProfitPrice")} />
          {line.problems.map((problem) => (
            <ErrorMessage key={problem} error={problem} />
          ))}
          <div className="fields">
            {renderNumberField("quantity")}
            {isBuy && renderNumberField("stopLossPrice")}
            {isBuy && renderNumberField("takeProfitPrice")}
          </div>
          <Facts
            facts={[
              [
                "Quote",
                formatPrice(line.price, line.currency),
                isReplay ? line.pricedOn : previewLine?.quotedAt && <RelativeTime instant={previewLine.quotedAt} />,
              ],
              ["Size", formatCash(previewLine?.amount), previewLine?.fee && `Fee ${formatCash(previewLine.fee)}`],
              [
                "Weight after",
                weight && formatPercent(weight.after),
                weight && `${formatPercent(weight.before)} before`,
              ],
              ["Cash after", formatCash(previewLine?.cashAfter)],
              ["Loss at the stop", isBuy ? formatCash(previewLine?.lossAtStop) : null],
              [
                "Exposure after",
                formatCash(exposure?.value),
                exposure && `${formatQuantity(exposure.shares)} held over all portfolios`,
              ],
            ]}
          />
          <div className="row">
            <button aria-expanded={isSearching} onClick={() => setIsSearching(!isSearching)}>
              Correct the ticker
            </button>
            {(line.nameCheck === "mismatch" || edit?.confirm) && (
              <label className="check">
                <input
                  type="checkbox"
                  checked={edit?.confirm ?? false}
                  onChange={({ target }) => onEdit({ confirm: target.checked })}
                />
                It is the right company
              </label>
            )}
          </div>
          {isSearching && (
            <TickerSearch
              initialText={proposed.name}
              onPick={(ticker) => (onEdit({ ticker, confirm: false }), setIsSearching(false))}
            />
          )}
          {children}
        </>
      )}
    </article>
  );
}
