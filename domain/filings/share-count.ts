// Finds a table's weighted-average share counts and their scale, which often differs from the scale of its amounts.
import { getHeaderRows, parseRows, SCALES, type Row } from "./statement.ts";

export interface ScaledTable {
  /** The table's rows, preceded by its caption lines. */
  table: readonly string[][];
  /** The multiplier of the table's amounts of money. */
  scale: number;
}

const SHARE_COUNT = /\b(average|weighted)\b.*\b(shares?|units)\b|\b(shares|units) (used|outstanding)|denominator/;
const PER_SHARE = /per (\w+ )*(share|unit)/;
const PER_SHARE_VALUE = /\.\d\d$/;
/** A smaller value with two decimals is an amount per share, even if its label mentions average shares. */
const MIN_COUNT_WITH_TWO_DECIMALS = 100;
const NOT_A_TOTAL = /effect|anti ?dilut|incremental|potential|issuable|excluded|dividend|^(add|plus|less|dilutive)\b/;
const DECLARED_SCALE = /\bshares?\b[^;()|]{0,40}?\(?\bin (thousand|million|billion)s/;
const UNSCALED_SHARES = /\bexcept\b.*(?<!per[ -](?:common )?)\bshares?\b/;
/** Net income over EPS only approximates the share count, because of preferred dividends and minority interests. */
const MAX_ESTIMATE_RATIO = 3;

/** Returns the rows that count shares. A row such as "Diluted" is identified by its heading. */
function listShareRows(rows: readonly Row[]): Row[] {
  return rows.filter(
    ({ name, heading, current }) =>
      Number(current) > 0 &&
      !(PER_SHARE_VALUE.test(current) && Number(current) < MIN_COUNT_WITH_TWO_DECIMALS) &&
      !NOT_A_TOTAL.test(name) &&
      (SHARE_COUNT.test(name) ||
        /^(basic|diluted) (common )?shares$/.test(name) ||
        (SHARE_COUNT.test(heading) && /basic|dilut/.test(name) && !/income/.test(name) && !PER_SHARE.test(name))),
  );
}

/** Finds the diluted weighted-average share count. A company with no dilution may print one count for both measures. */
export function findDilutedShares<Item extends Row>(rows: readonly Item[]): Item | undefined {
  const shareRows = listShareRows(rows) as Item[];
  return (
    shareRows.find(({ name }) => /dilut/.test(name)) ??
    shareRows.findLast(({ name, heading }) => /dilut/.test(heading) && !/basic/.test(name)) ??
    shareRows.find(({ name, heading }) => shareRows.length === 1 && !/basic/.test(`${name} ${heading}`))
  );
}

/** Estimates the share count as net income over earnings per share. */
function estimateShareCount({ table, scale }: ScaledTable): number | undefined {
  const rows = parseRows(table).filter(({ current }) => Number(current) !== 0);
  const shareRows = listShareRows(rows);
  const isPerShare = (row: Row): boolean =>
    PER_SHARE.test(`${row.name} ${row.heading}`) && PER_SHARE_VALUE.test(row.current) && !shareRows.includes(row);
  const profit = rows.find((row) => /^(consolidated )?net income/.test(row.name) && !isPerShare(row));
  const earningsPerShare = rows.find((row) => isPerShare(row) && !/dividend/.test(row.name));
  return profit && earningsPerShare && Math.abs((Number(profit.current) * scale) / Number(earningsPerShare.current));
}

/** Parses text such as "shares in thousands" or "except share and per share data". */
function parseDeclaredScale({ table }: ScaledTable): number | undefined {
  const labels = table.map(([label = ""]) => label).filter((label) => /average|shares used/i.test(label));
  const lines = [...labels, ...getHeaderRows(table).flat()].map((line) => line.toLowerCase());
  const unit = lines.map((line) => DECLARED_SCALE.exec(line)?.[1]).find((match) => match !== undefined);
  if (unit !== undefined) return SCALES[unit];
  return lines.some((line) => UNSCALED_SHARES.test(line)) ? 1 : undefined;
}

/**
 * Returns the multiplier of the share counts in `source`. Captions are often ambiguous ("dollars in thousands"), so the
 * scale that reconciles the count with the net income and EPS of `income` takes precedence over the declared one.
 */
export function detectShareScale(source: ScaledTable, income: ScaledTable): number {
  const printedCount = Number(findDilutedShares(parseRows(source.table))?.current);
  const estimate = estimateShareCount(income) ?? NaN;
  const reconciledScale = [1, ...Object.values(SCALES)].find(
    (scale) => Math.abs(Math.log((printedCount * scale) / estimate)) <= Math.log(MAX_ESTIMATE_RATIO),
  );
  return reconciledScale ?? parseDeclaredScale(source) ?? source.scale;
}
