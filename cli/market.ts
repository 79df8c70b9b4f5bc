// The `prices` and `news` commands that import and show data.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../config/read-text.ts";
import { DomainError } from "../domain/core/errors.ts";
import { formatCount, toSingleLine } from "../domain/core/text.ts";
import { MAX_NEWS_BYTES, type NewsImport } from "../domain/market/news.ts";
import { MAX_IMPORT_BYTES, type Imported, type PriceImport } from "../domain/market/price-import.ts";
import { toIdParameter, connectClient, readJson, type Client } from "./client.ts";
import { formatGrouped, joinParagraphs, renderTable, wrapText, type Output } from "./output.ts";
import { renderIssues } from "./price-review.ts";

const DEFAULT_ROW_COUNT = 20;
const MAX_TABLE_ROWS = 1_000;
const MAX_LISTED_TICKERS = 12;

function listPriceFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = readdirSync(path)
    .filter((name) => /^[^.~].*\.(csv|tsv)$/i.test(name))
    .sort()
    .map((name) => join(path, name))
    .filter((file) => statSync(file).isFile());
  if (files.length === 0)
    throw new DomainError("not-found", `${path} has no .csv or .tsv file. Folders inside it are not searched.`);
  return files;
}

export function readPriceFiles(paths: string[]): PriceImport["files"] {
  const names = paths.flatMap(listPriceFiles);
  const totalBytes = names.reduce((total, name) => total + (statSync(name, { throwIfNoEntry: false })?.size ?? 0), 0);
  if (totalBytes > MAX_IMPORT_BYTES) {
    throw new DomainError(
      "too-large",
      `One import is limited to ${MAX_IMPORT_BYTES / 1e6} MB, and the files total ${Math.ceil(totalBytes / 1e6)} MB. Import it in parts.`,
    );
  }
  return names.map((name) => ({ name, content: readText(name, MAX_IMPORT_BYTES) }));
}

export function uploadPrices(client: Client, request: PriceImport): Promise<{ imported: Imported[]; notes: string[] }> {
  return readJson(client.prices.$post({}, { init: { body: JSON.stringify(request) } }));
}

/** The flag of the request field `columns` is `--map`. */
function rethrowWithMapFlag(error: unknown): never {
  if (!(error instanceof DomainError)) throw error;
  throw new DomainError(
    error.kind,
    error.reasons.map((reason) => reason.replace(/--columns\.$/, "--map.")),
  );
}

function formatImportNotes(imported: Imported[]): string[] {
  const tickerNotes = imported.flatMap(({ ticker, notes }) => notes.map((note) => ({ ticker, note })));
  return [...Map.groupBy(tickerNotes, ({ note }) => note)].map(([note, items]) => {
    const tickerLabel =
      items.length > MAX_LISTED_TICKERS
        ? formatCount(items.length, "ticker")
        : items.map(({ ticker }) => ticker).join(", ");
    return wrapText(`${tickerLabel}: ${note}`);
  });
}

export async function importPrices(
  paths: string[],
  flags: Omit<PriceImport, "files" | "columns"> & { map?: [string, string][] },
): Promise<Output> {
  const { ticker, currency, replace, dates, decimal, map } = flags;
  const json = {
    files: readPriceFiles(paths),
    ticker,
    currency,
    replace,
    dates,
    decimal,
    columns: map && Object.fromEntries(map),
  };
  const data = await uploadPrices(await connectClient(), json).catch(rethrowWithMapFlag);
  const rows = data.imported
    .slice(0, MAX_TABLE_ROWS)
    .map((entry) => [entry.ticker, formatGrouped(entry.rows), entry.from, entry.to, entry.file]);
  const rowCount = data.imported.reduce((sum, entry) => sum + entry.rows, 0);
  const renderText = (): string =>
    joinParagraphs(
      renderTable(["Ticker", ">Rows", "From", "To", "File"], rows),
      [`Imported ${formatCount(rowCount, "row")}.`, ...formatImportNotes(data.imported), ...data.notes].join("\n"),
      data.imported.some(({ notes }) => notes.some((note) => note.includes("held for review"))) &&
        "To decide what is held: council prices review",
    );
  return { data, text: renderText };
}

export async function listPrices(): Promise<Output> {
  const data = await readJson((await connectClient()).prices.$get());
  const rows = data.map(({ ticker, bars, from, to, name }) => [
    ticker,
    formatGrouped(bars),
    from,
    to,
    toSingleLine(name ?? "", 40),
  ]);
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Ticker", ">Bars", "From", "To", "Name"], rows)
        : "None. Run `council prices import PATH`.",
  };
}

export async function showPrices(
  ticker: string,
  { from, to, source }: { from?: string; to?: string; source?: "files" | "yahoo" },
): Promise<Output> {
  const data = await readJson(
    (await connectClient()).prices[":ticker"].$get({
      param: { ticker: toIdParameter(ticker).param.id },
      query: { from, to, source },
    }),
  );
  const renderText = (): string => {
    const visibleBars = from === undefined ? data.bars.slice(-DEFAULT_ROW_COUNT) : data.bars.slice(0, MAX_TABLE_ROWS);
    const rows = visibleBars.map(({ date, open, high, low, close, volume }) => [
      date,
      open,
      high,
      low,
      close,
      volume === null ? null : formatGrouped(volume),
    ]);
    return joinParagraphs(
      `${data.ticker}${data.name === null ? "" : ` (${data.name})`}, as traded in ${data.currency}, from ${data.source}`,
      renderTable(["Date", ">Open", ">High", ">Low", ">Close", ">Volume"], rows),
      visibleBars.length < data.bars.length &&
        `${visibleBars.length} of ${formatCount(data.bars.length, "bar")}. Use --from and --to, or --json, for others.`,
      data.splits.map(({ date, ratio }) => `Split ${ratio} for 1 on ${date}`).join("\n"),
      data.issues.length > 0 && renderIssues(data.issues),
    );
  };
  return { data, text: renderText };
}

export async function importNews(
  name: string,
  { ticker, dates }: Pick<NewsImport, "ticker" | "dates">,
): Promise<Output> {
  const json = { name, content: readText(name, MAX_NEWS_BYTES), ticker, dates };
  const data = await readJson((await connectClient()).news.$post({}, { init: { body: JSON.stringify(json) } }));
  const { articles, tickers, repeated, undated, untitled } = data;
  const sentences = [
    `Imported ${formatCount(articles, "headline")} for ${formatCount(tickers, "ticker")}.`,
    repeated > 0 && `Stored already: ${formatGrouped(repeated)}.`,
    undated > 0 && `Dropped ${formatCount(undated, "item")} with no date.`,
    untitled > 0 && `Dropped ${formatCount(untitled, "item")} with no headline.`,
  ];
  return { data, text: () => sentences.filter(Boolean).join(" ") };
}
