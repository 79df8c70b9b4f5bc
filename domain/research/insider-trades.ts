// Combines Form 4 filings into insiders' trades: applies amendments, and sums the lines of one trade.
import { sum } from "simple-statistics";
import type { IsoDate } from "../core/dates.ts";
import type { FilingReference } from "./fact.ts";

export const PURCHASE_CODE = "P";
export const SALE_CODE = "S";

/** One line of a Form 4's table of non-derivative securities. */
export interface InsiderTransaction {
  date: IsoDate;
  code: string;
  security: string;
  shares: number;
  isAcquisition: boolean;
  /** Null if the form gives none, or only a footnote. */
  price: number | null;
  /** The footnote that stands in for a missing price. */
  priceNote: string | null;
  /** Made under a Rule 10b5-1 trading plan. */
  isPlanned: boolean;
  /** A footnote mentions a placement or an offering, so a purchase was probably not made on the open market. */
  isPlacement: boolean;
}

export interface OwnershipReport {
  issuerCik: number;
  issuerName: string;
  /** As the filer typed it. Null if it is not a valid ticker. */
  ticker: string | null;
  owners: { cik: number; name: string; role: string }[];
  isAmendment: boolean;
  originalFiledOn: IsoDate | null;
  transactions: InsiderTransaction[];
  /** The shares held after the transactions, directly and indirectly, for each security. */
  holdings: { security: string; shares: number }[];
}

export interface FiledOwnershipReport extends OwnershipReport {
  filing: FilingReference;
}

/** The lines of one filing with the same code, security and flags. `date` is that of the last line. */
export interface InsiderTradeSummary extends InsiderTransaction {
  report: FiledOwnershipReport;
  value: number | null;
  sharesBefore: number | null;
  sharesAfter: number | null;
}

function countEqualFields(first: InsiderTransaction, second: InsiderTransaction): number {
  return (["date", "code", "shares", "price"] as const).filter((field) => first[field] === second[field]).length;
}

/**
 * Removes the lines that an amendment restates. A 4/A may repeat the whole form, correct one line or add an omitted
 * one, and does not say which. Each of its lines therefore replaces the earlier line that it resembles most, if any.
 */
function applyAmendments(reports: readonly FiledOwnershipReport[]): FiledOwnershipReport[] {
  const applied: FiledOwnershipReport[] = [];
  const inFilingOrder = reports.toSorted(
    (a, b) => a.filing.filedOn.localeCompare(b.filing.filedOn) || Number(a.isAmendment) - Number(b.isAmendment),
  );
  for (const report of inFilingOrder) {
    const originals = applied.filter(
      ({ issuerCik, owners, filing, originalFiledOn }) =>
        report.isAmendment &&
        issuerCik === report.issuerCik &&
        owners.some(({ cik }) => report.owners.some((owner) => owner.cik === cik)) &&
        [null, originalFiledOn ?? filing.filedOn].includes(report.originalFiledOn),
    );
    const restatesAllLines = originals.some(({ transactions }) => transactions.length === report.transactions.length);
    for (const transaction of report.transactions) {
      const [match] = originals
        .flatMap(({ transactions }) =>
          transactions.map((line, index) => ({ transactions, index, score: countEqualFields(line, transaction) })),
        )
        .sort((a, b) => b.score - a.score);
      if (match && match.score >= (restatesAllLines ? 2 : 3)) match.transactions.splice(match.index, 1);
    }
    applied.push({ ...report, transactions: [...report.transactions] });
  }
  return applied;
}

function summarizeLines(report: FiledOwnershipReport, lines: InsiderTransaction[]): InsiderTradeSummary {
  const last = lines.reduce((latest, line) => (line.date >= latest.date ? line : latest));
  const shares = sum(lines.map((line) => line.shares));
  const value = last.price === null ? null : sum(lines.map((line) => line.shares * (line.price ?? 0)));
  const sharesAfter = report.holdings.find(({ security }) => security === last.security)?.shares ?? null;
  const netChange = sum(
    report.transactions
      .filter(({ security }) => security === last.security)
      .map((line) => (line.isAcquisition ? line.shares : -line.shares)),
  );
  const sharesBefore = sharesAfter === null ? null : sharesAfter - netChange;
  return { ...last, report, shares, value, price: value === null ? null : value / shares, sharesBefore, sharesAfter };
}

/** Returns the trades in `reports`, latest filing first. */
export function summarizeInsiderTrades(reports: readonly FiledOwnershipReport[]): InsiderTradeSummary[] {
  const buildGroupKey = ({
    code,
    security,
    isAcquisition,
    price,
    isPlanned,
    isPlacement,
  }: InsiderTransaction): string =>
    JSON.stringify([code, security, isAcquisition, price === null, isPlanned, isPlacement]);
  return applyAmendments(reports)
    .toReversed()
    .flatMap((report) =>
      [...Map.groupBy(report.transactions, buildGroupKey).values()].map((lines) => summarizeLines(report, lines)),
    );
}

/** Counts the owners of a joint filing, such as a director and the director's fund, as one insider. */
export function countInsiders(trades: readonly InsiderTradeSummary[]): number {
  let groups: Set<number>[] = [];
  for (const { report } of trades) {
    const ciks = new Set(report.owners.map(({ cik }) => cik));
    const overlapping = groups.filter((group) => !group.isDisjointFrom(ciks));
    groups = [
      ...groups.filter((group) => !overlapping.includes(group)),
      overlapping.reduce((a, b) => a.union(b), ciks),
    ];
  }
  return groups.length;
}
