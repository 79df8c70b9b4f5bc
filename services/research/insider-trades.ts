// Implements the tools on insiders' trades.
import pLimit from "p-limit";
import { sum } from "simple-statistics";
import type { FilingToolInput } from "../../agents/research/filing-tools.ts";
import { addDays, MINUTE_MS, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount, formatSignedPercent, toSingleLine } from "../../domain/core/text.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import { buildDocumentUrl, toFilingReference, type FilingEntry } from "../../domain/research/filing-entry.ts";
import { formatCompact } from "../../domain/research/format.ts";
import {
  countInsiders,
  PURCHASE_CODE,
  SALE_CODE,
  summarizeInsiderTrades,
  type FiledOwnershipReport,
  type InsiderTradeSummary,
} from "../../domain/research/insider-trades.ts";
import type { FeedEntry } from "../../providers/edgar/latest-filings.ts";
import { FEED_PAGE_SIZE } from "../../providers/edgar/research.ts";
import type { ResearchContext } from "./context.ts";
import { createFigureRecorder, type FigureRecorder } from "./figure-recorder.ts";
import { createNoFilingError, findFilings, getLastFilingDate, requireEdgar } from "./filing-listing.ts";
import { loadCachedResults, loadCachedValue } from "./source-cache.ts";

/** Each uncached filing is one request, and EDGAR allows eight a second. */
const MAX_FILINGS = { company: 60, feed: 120 };
const MAX_FEED_PAGES = 3;
const MAX_ROWS = 10;
/** Leaves room in EDGAR's rate limit for other callers. */
const CONCURRENCY = 4;
const FORM_4_CACHE = { kind: "form-4", source: "EDGAR", lifetimeMs: Infinity };
const FEED_CACHE = { kind: "edgar-feed", source: "EDGAR", lifetimeMs: 15 * MINUTE_MS };

type Form4Location = Pick<FilingEntry, "cik" | "accession" | "form" | "filedOn" | "fileName">;

const isForm4 = ({ form }: { form: string }): boolean => form === "4" || form === "4/A";

/** Returns the readable reports, and a warning if some are not. Throws if none of `filings` is readable. */
async function loadReports(
  context: ResearchContext,
  filings: readonly Form4Location[],
): Promise<{ reports: (FiledOwnershipReport & { listedCik: number })[]; warnings: string[] }> {
  const limit = pLimit(CONCURRENCY);
  const filingByAccession = new Map(filings.map((filing) => [filing.accession, filing]));
  const getResult = await loadCachedResults(context, FORM_4_CACHE, [...filingByAccession.keys()], (accession) =>
    limit(() => {
      const filing = filingByAccession.get(accession) as Form4Location;
      // The listing names the rendered HTML. The XML has the same name, outside the stylesheet's directory.
      const fileName = filing.fileName.replace(/^xsl\w+\//, "") || `${accession}.txt`;
      return requireEdgar(context).fetchForm4(buildDocumentUrl(filing, fileName));
    }),
  );
  const failures = filings.flatMap(({ accession }) => getResult(accession).missing ?? []);
  if (failures.length > 0 && failures.length === filings.length)
    throw new DomainError("unavailable", failures.slice(0, 1));
  return {
    reports: filings.toReversed().flatMap((filing) => {
      const report = getResult(filing.accession).value;
      return report ? [{ ...report, filing: toFilingReference(filing), listedCik: filing.cik }] : [];
    }),
    warnings: failures
      .slice(0, 1)
      .map((reason) => `Incomplete: ${failures.length} of ${filings.length} filings could not be read. ${reason}`),
  };
}

function describeStake({ isAcquisition, shares, sharesBefore, sharesAfter }: InsiderTradeSummary): string | false {
  if (sharesBefore === null || sharesAfter === null || sharesBefore < 0) return false;
  if (sharesBefore === 0) return isAcquisition && "new stake";
  const change = isAcquisition ? `stake ${formatSignedPercent(shares / sharesBefore)}, ` : "";
  return `${change}holds ${formatCompact(sharesAfter)}`;
}

function describeTrade(trade: InsiderTradeSummary, ticker: string, { recordFigure }: FigureRecorder): string {
  const { owners, filing, isAmendment } = trade.report;
  const origin = { ticker, date: trade.date, filing };
  const { name = "unnamed", role = "insider" } = owners[0] ?? {};
  const coOwners = owners.length > 1 ? ` and ${formatCount(owners.length - 1, "joint filer")}` : "";
  const shares = recordFigure("insiderShares", trade.shares, origin);
  const terms =
    trade.price === null
      ? `at an unstated price${trade.priceNote === null ? "" : ` (footnote: ${JSON.stringify(trade.priceNote)})`}`
      : `at ${recordFigure("price", trade.price, origin)} for ${recordFigure("insiderValue", trade.value, origin)}`;
  return [
    `${trade.date} ${name} (${role})${coOwners} ${trade.code === PURCHASE_CODE ? "bought" : "sold"} ${shares} shares ${terms}`,
    !/^(common|ordinary) (stock|shares?)\b/i.test(trade.security) && trade.security,
    describeStake(trade),
    trade.isPlanned && "10b5-1 plan",
    trade.isPlacement && "placement or offering",
    `${isAmendment ? "amended" : "filed"} ${filing.filedOn}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function sumValues(trades: readonly InsiderTradeSummary[]): number {
  return sum(trades.map(({ value }) => value ?? 0));
}

function describeTotal(trades: InsiderTradeSummary[], noun: string, ticker: string, recorder: FigureRecorder): string {
  if (trades.length === 0) return `no ${noun}s`;
  const pricedCount = trades.filter(({ value }) => value !== null).length;
  const total = recorder.recordFigure("insiderValue", pricedCount === 0 ? null : sumValues(trades), { ticker });
  const bound = pricedCount > 0 && pricedCount < trades.length ? "at least " : "";
  return `${formatCount(trades.length, noun)} by ${formatCount(countInsiders(trades), "insider")}, value ${bound}${total}`;
}

function describeOmittedRows(rowCount: number, noun: string): string[] {
  return rowCount > MAX_ROWS ? [`Not shown: ${formatCount(rowCount - MAX_ROWS, noun)}.`] : [];
}

async function describeFiledTrades(context: ResearchContext, ticker: string, since: IsoDate): Promise<ToolOutput> {
  const listed = await findFilings(context, ticker, { isMatch: isForm4, count: MAX_FILINGS.company + 1, since });
  // "No trades" would be misleading for a ticker whose insiders file no Form 4 at all.
  if (listed.length === 0 && (await findFilings(context, ticker, { isMatch: isForm4, count: 1 })).length === 0)
    throw createNoFilingError(context, ticker, "Form 4");
  const filings = listed.slice(0, MAX_FILINGS.company);
  const { reports, warnings } = await loadReports(context, filings);
  // A company's listing also has the forms that it files as an owner of other companies.
  const trades = summarizeInsiderTrades(reports.filter(({ issuerCik, listedCik }) => issuerCik === listedCik));
  const purchases = trades.filter(({ code }) => code === PURCHASE_CODE);
  const sales = trades.filter(({ code }) => code === SALE_CODE);
  const recorder = createFigureRecorder();
  const otherCount = trades.length - purchases.length - sales.length;
  const lines = [
    `${ticker} Form 4s filed from ${since} to ${getLastFilingDate(context)}: ${describeTotal(purchases, "purchase", ticker, recorder)}; ${describeTotal(sales, "sale", ticker, recorder)}; ${formatCount(otherCount, "other transaction")} (grants, exercises, tax, gifts).`,
    ...(listed.length > filings.length
      ? [`Incomplete: only the latest ${filings.length} filings were read, back to ${filings.at(-1)?.filedOn}.`]
      : []),
    ...warnings,
    ...[...purchases, ...sales].slice(0, MAX_ROWS).map((trade) => describeTrade(trade, ticker, recorder)),
    ...describeOmittedRows(purchases.length + sales.length, "more trade"),
  ];
  return { text: lines.join("\n"), facts: recorder.facts };
}

async function describeYahooTrades(context: ResearchContext, ticker: string, since: IsoDate): Promise<ToolOutput> {
  const result = (await context.market.getCompanyFacts([ticker]))(ticker);
  if (!result.value?.insiderTrades)
    throw new DomainError("unavailable", result.missing ?? `Yahoo has no insider data on ${ticker}.`);
  const recent = result.value.insiderTrades.filter(({ date }) => date >= since && date <= context.date);
  const purchases = recent.filter(({ kind }) => kind === "buy");
  const sales = recent.filter(({ kind }) => kind === "sell");
  const { facts, recordFigure } = createFigureRecorder();
  const rows = [...purchases, ...sales].slice(0, MAX_ROWS).map(({ date, name, role, kind, shares, value }) => {
    const insider = `${toSingleLine(name, 40)} (${toSingleLine(role, 40)})`;
    const amount = `${recordFigure("insiderShares", shares, { ticker, date })} shares, value ${recordFigure("insiderValue", value || null, { ticker, date })}`;
    return `${date} ${insider} ${kind === "buy" ? "bought" : "sold"} ${amount}`;
  });
  const heading = `${ticker} insider trades since ${since}, from Yahoo because EDGAR is off (no stakes or 10b5-1 flags): ${formatCount(purchases.length, "purchase")}; ${formatCount(sales.length, "sale")}.`;
  return {
    text: [heading, ...rows, ...describeOmittedRows(purchases.length + sales.length, "more trade")].join("\n"),
    facts,
  };
}

export function describeInsiderTrades(
  { ticker, days }: FilingToolInput<"get_insider_trades">,
  context: ResearchContext,
): Promise<ToolOutput> {
  const describeTrades = !context.edgar && context.isLive ? describeYahooTrades : describeFiledTrades;
  return describeTrades(context, ticker, addDays(context.date, -days));
}

/** Returns each Form 4 of the feed once, latest first. */
async function fetchLatestForm4s(context: ResearchContext): Promise<FeedEntry[]> {
  const entries = new Map<string, FeedEntry>();
  for (let pageIndex = 0; pageIndex < MAX_FEED_PAGES && entries.size < MAX_FILINGS.feed; pageIndex++) {
    const page = await requireEdgar(context).fetchLatestOwnershipFilings(pageIndex);
    for (const entry of page.filter(isForm4)) entries.set(entry.accession, entry);
    if (page.length < FEED_PAGE_SIZE) break;
  }
  if (entries.size === 0) throw new Error("its feed of latest filings has no Form 4");
  return [...entries.values()].slice(0, MAX_FILINGS.feed);
}

export async function findInsiderBuys(context: ResearchContext): Promise<ToolOutput> {
  const entries = await loadCachedValue(context, FEED_CACHE, "4", () => fetchLatestForm4s(context));
  // The feed does not name a filing's documents, so the complete submission file is read.
  const { reports, warnings } = await loadReports(
    context,
    entries.map((entry) => ({ ...entry, fileName: "" })),
  );
  const purchases = summarizeInsiderTrades(reports).filter(
    ({ code, isPlacement, report }) => code === PURCHASE_CODE && !isPlacement && report.ticker !== null,
  );
  const companies = [...Map.groupBy(purchases, ({ report }) => report.ticker ?? "")].sort(
    ([, a], [, b]) => sumValues(b) - sumValues(a),
  );
  const recorder = createFigureRecorder();
  const rows = companies.slice(0, MAX_ROWS).map(([ticker, trades]) => {
    const largest = trades.reduce((a, b) => ((b.value ?? 0) > (a.value ?? 0) ? b : a));
    const total = trades.length > 1 ? `${describeTotal(trades, "purchase", ticker, recorder)}. Largest: ` : "";
    return `${ticker} (${largest.report.issuerName}): ${total}${describeTrade(largest, ticker, recorder)}`;
  });
  const scope = `the latest ${formatCount(entries.length, "Form 4")}, accepted from ${entries.at(-1)?.acceptedAt} to ${entries[0]?.acceptedAt} New York time`;
  const heading =
    rows.length > 0 ? `Open-market purchases in ${scope}, by value:` : `No open-market purchase in ${scope}.`;
  return {
    text: [heading, ...warnings, ...rows, ...describeOmittedRows(companies.length, "more ticker")].join("\n"),
    facts: recorder.facts,
  };
}
