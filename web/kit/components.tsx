// Layout and form components that all pages share.
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { EMPTY_VALUE, formatSignedPercent, formatRelativeTime, buildPortfolioPath } from "../format.ts";
import { ApiError } from "../http.ts";

interface SectionProps {
  title: string;
  aside?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, subtitle, aside, children }: SectionProps & { subtitle?: ReactNode }): ReactNode {
  return (
    <>
      <title>{`${title} · Trade Council`}</title>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {subtitle && <p className="muted">{subtitle}</p>}
        </div>
        <div className="row">{aside}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, aside, children }: SectionProps): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** The page that helps with each kind of advice in a server's error. */
const ADVICE_LINKS: Record<string, (id: string) => [label: string, path: string]> = {
  "cancel-run": (id) => ["Open that run", `/runs/${id}`],
  "restore-portfolio": (id) => ["Open the portfolio", buildPortfolioPath(id)],
  "import-prices": () => ["Import prices", "/prices"],
  "list-prices": () => ["See the imported prices", "/prices"],
  "add-portfolio": () => ["Write a persona", "/new"],
  "set-up-model": () => ["Set up a model", "/setup"],
};

export function ErrorMessage({ error }: { error: Error | string | null | undefined }): ReactNode {
  const advice = error instanceof ApiError ? error.advice : undefined;
  const [linkLabel, linkPath] = ADVICE_LINKS[advice?.code ?? ""]?.(advice?.id ?? "") ?? [];
  return (
    error && (
      <p className="notice bad" role="alert">
        {typeof error === "string" ? error : error.message} {linkPath && <Link href={linkPath}>{linkLabel}</Link>}
      </p>
    )
  );
}

export function Notes({ notes }: { notes: readonly (string | null | undefined | false)[] }): ReactNode {
  return notes.filter(Boolean).map((note) => (
    <p className="notice" key={String(note)}>
      {note}
    </p>
  ));
}

export function EmptyState({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

/** Renders the loading state, error or data of `query`. If a refresh fails, the stale data is shown with the error. */
export function QueryBoundary<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = query;
  if (data === undefined) return error ? <ErrorMessage error={error} /> : <Loading />;
  return (
    <>
      {/* The app says once that the server does not answer. */}
      <ErrorMessage
        error={
          error && !(error instanceof ApiError && error.status === 0)
            ? `${error.message} This may be out of date.`
            : null
        }
      />
      {children(data)}
    </>
  );
}

export function Facts({
  facts,
  large,
}: {
  facts: [label: string, value: ReactNode, note?: ReactNode][];
  large?: boolean;
}): ReactNode {
  return (
    <dl className={large ? "facts large" : "facts"}>
      {facts.map(([label, value, note]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value ?? EMPTY_VALUE}</dd>
          {note && <dd className="note">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

export function Change({ by, children }: { by: number | null | undefined; children?: ReactNode }): ReactNode {
  if (by === null || by === undefined) return EMPTY_VALUE;
  return <span className={by > 0 ? "up" : by < 0 ? "down" : undefined}>{children ?? formatSignedPercent(by)}</span>;
}

const STATUSES_BY_TONE = {
  good: "BUY proposed approved filled done answered ok edge DIVIDEND positive kept active accepted repaired verified",
  bad: "SELL failed capped lost unfilled worse contaminated rejected missed negative half-done contradicted",
  wait: "running pending waiting queued reserved warning paused too-few executing partial unsourced",
};
const STATUS_LABELS: Record<string, string> = {
  "no-trades": "chose not to trade",
  reserved: "thinking",
  "no-edge": "no edge",
  "too-few": "too few",
};

export function Badge({ word }: { word: string }): ReactNode {
  const [tone = ""] = Object.entries(STATUSES_BY_TONE).find(([, statuses]) => statuses.split(" ").includes(word)) ?? [];
  return <span className={`badge ${tone}`}>{STATUS_LABELS[word] ?? word}</span>;
}

export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

/** A collapsible block of plain text. `text` is rendered only while the block is open. */
export function Disclosure({ summary, text }: { summary: string; text: string }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <pre tabIndex={0}>{text}</pre>}
    </details>
  );
}

export function ExternalLink({ url, children }: { url: string | null; children: ReactNode }): ReactNode {
  return (
    url &&
    (/^https?:\/\//i.test(url) ? (
      <a href={url} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ))
  );
}

export function ModeOptions(): ReactNode {
  return ["Simple", "Debate", "Research"].map((mode) => (
    <option key={mode} value={mode.toLowerCase()}>
      {mode}
    </option>
  ));
}

/** Shows how long ago or how soon `instant` is, and keeps that current without a request. */
export function RelativeTime({ instant }: { instant: string }): ReactNode {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 10_000);
    return () => clearInterval(timer);
  }, []);
  return <time dateTime={instant}>{formatRelativeTime(instant)}</time>;
}

/** Returns `value` after it has been unchanged for `delayMs`. */
export function useDebouncedValue(value: string, delayMs = 200): string {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return debouncedValue;
}

export function Loading(): ReactNode {
  return <div className="loading" role="status" aria-label="Loading" />;
}
