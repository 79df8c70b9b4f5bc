// Parses a price file into one series for each ticker.
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import type { ImportOptions } from "../../domain/market/price-import.ts";
import type { Series } from "../../domain/market/series.ts";
import { isTicker, normalizeTicker } from "../../domain/market/ticker.ts";
import { findLayout, listIgnoredColumns } from "./header.ts";
import { readListings, type Listing } from "./rows.ts";
import { buildSeries } from "./series.ts";

/** Stricter than the rule for a ticker column, so that file names such as `stooq-NVDA` and `prices` do not match. */
const TICKER_FILE_NAME = /^(\^?[A-Z][A-Z0-9]{0,4}([.-][A-Z]{1,3})?|\d{4,6}\.[A-Z]{1,2}|[A-Z]{1,6}=[FX])$/;
const GENERIC_FILE_NAME =
  /^(data|price|stock|table|quote|file|test|book|sheet|daily|bars|ohlcv?|input|chart|temp|tmp|new)\d*$/i;

function deriveTicker(fileName: string): string {
  const stem = fileName.replace(/^.*[/\\]/, "").replace(/(\.(csv|tsv|tab|txt))+$/i, "");
  if (TICKER_FILE_NAME.test(normalizeTicker(stem)) && !GENERIC_FILE_NAME.test(stem)) return normalizeTicker(stem);
  throw new DomainError("invalid", `there is no ticker column, and "${stem}" is not a ticker. Set the ticker.`, {
    code: "set-option",
    id: "ticker",
  });
}

function resolveTicker(
  { ticker, company, rows, isNameColumn }: Listing,
  fileName: string,
  isOnlyListing: boolean,
): string {
  // A Name column holds tickers in some files, and the company in others.
  const isCompanyName =
    isNameColumn && (company === "" || ticker !== ticker.toUpperCase() || !isTicker(normalizeTicker(ticker)));
  if (ticker === "" || (isCompanyName && isOnlyListing)) return deriveTicker(fileName);
  const normalized = normalizeTicker(ticker.replace(/\.us$/i, ""));
  if (isTicker(normalized)) return normalized;
  throw new DomainError("invalid", `line ${rows[0]?.line}: "${toSingleLine(ticker, 40)}" is not a ticker`);
}

/**
 * Groups `listings` by ticker. `requestedTicker` names a file's only listing, or selects one of several.
 */
function selectListings(
  listings: Listing[],
  fileName: string,
  requestedTicker: string | undefined,
): Map<string, Listing[]> {
  if (requestedTicker !== undefined && listings.length === 1) return new Map([[requestedTicker, listings]]);
  const byTicker = Map.groupBy(listings, (listing) => resolveTicker(listing, fileName, listings.length === 1));
  if (requestedTicker === undefined) return byTicker;
  const selected = byTicker.get(requestedTicker);
  if (selected) return new Map([[requestedTicker, selected]]);
  throw new DomainError(
    "invalid",
    `it has no ${requestedTicker}, only ${toSingleLine([...byTicker.keys()].join(", "), 200)}.`,
    { code: "set-option", id: "ticker" },
  );
}

/** Parses a price file in any supported format. Error messages omit `fileName`, which the caller adds. */
export function* readPriceFile(
  fileName: string,
  content: string,
  options: ImportOptions,
): Generator<{ series: Series; notes: string[] }> {
  if (content.slice(0, 4_096).includes("\0")) {
    throw new DomainError("invalid", "not UTF-8 text. Decompress it, or save it from the spreadsheet as CSV in UTF-8.");
  }
  const text = content.replace(/^\ufeff/, "").replace(/\r+\n?/g, "\n");
  const layout = findLayout(text, options.columns);
  const { listings, footerLineCount } = readListings(text, layout, options);
  const listingsWithPrices = listings.filter(({ rows }) => rows.length > 0);
  if (listingsWithPrices.length === 0) throw new DomainError("invalid", "there are no prices below the header");
  const ignored = listIgnoredColumns(layout);
  const fileNotes = [
    ...(footerLineCount > 0 ? [`Skipped ${formatCount(footerLineCount, "line")} of text at the end.`] : []),
    ...(ignored.length > 0 ? [`Ignored these columns: ${toSingleLine(ignored.join(", "), 500)}.`] : []),
  ];
  const splitColumn = layout.groups[0]?.columns.split;
  for (const [ticker, tickerListings] of selectListings(listingsWithPrices, fileName, options.ticker)) {
    const first = tickerListings[0] as Listing;
    // `splice` moves the rows out, so that each ticker's rows can be garbage-collected once they are stored.
    const listing = {
      ...first,
      company: toSingleLine(first.company, 120),
      rows: tickerListings.flatMap(({ rows }) => rows.splice(0)),
      emptyRows: tickerListings.flatMap(({ emptyRows }) => emptyRows),
    };
    const { series, notes } = buildSeries(
      ticker,
      listing,
      splitColumn === undefined ? undefined : layout.header[splitColumn],
    );
    yield { series, notes: [...notes, ...fileNotes] };
  }
}
