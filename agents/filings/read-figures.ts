// Finds figures in financial statements for the `mock` extractor, by row label and order. No rule is company-specific.
import Big from "big.js";
import {
  getShareScale,
  splitCells,
  type Evidence,
  type EvidenceSection,
  type SectionKind,
} from "../../domain/filings/evidence.ts";
import type { Amount, ExtendedAmount } from "../../domain/filings/figures.ts";
import { findDilutedShares } from "../../domain/filings/share-count.ts";
import { parseRows, type Row } from "../../domain/filings/statement.ts";
import { sumDecimals } from "../../domain/core/money.ts";

export interface Line extends Row {
  number: number;
  scale: number;
}

function parseSectionLines(section: EvidenceSection | undefined): Line[] {
  if (!section) return [];
  return parseRows(section.lines.map(splitCells)).map((row) => ({
    ...row,
    number: section.firstLine + row.rowIndex,
    scale: section.scale ?? 1,
  }));
}

/** Tries `patterns` in order, and returns the first matching line as a one-element array, or an empty array. */
export function pickLine(lines: readonly Line[], ...patterns: RegExp[]): Line[] {
  for (const pattern of patterns) {
    const line = lines.find(({ name }) => pattern.test(name));
    if (line) return [line];
  }
  return [];
}

const useFallback = (lines: Line[], getFallback: () => Line[]): Line[] => (lines.length > 0 ? lines : getFallback());

function sliceAfter(lines: readonly Line[], pattern: RegExp): Line[] {
  return lines.slice(lines.findIndex(({ name }) => pattern.test(name)) + 1);
}

function sliceBefore(lines: readonly Line[], pattern: RegExp): Line[] {
  const endIndex = lines.findIndex(({ name }) => pattern.test(name));
  return lines.slice(0, endIndex < 0 ? undefined : endIndex);
}

/** Returns the lines whose heading matches `heading`, up to the first whose name matches `endPattern`. */
function selectUnderHeading(lines: readonly Line[], heading: RegExp, endPattern: RegExp): Line[] {
  return sliceBefore(
    lines.filter((line) => heading.test(line.heading)),
    endPattern,
  );
}

const REVENUE =
  "(net |operating |consolidated )*(revenue|sales)( and (other )?(operating )?(revenue|sales|services))?( net)?";
const NON_BUSINESS_HEADING = /assets|restricted|^$/;
const DEBT =
  /^(?!.*(lease liabilit|deferred|interest)).*\b(debt|indebtedness|borrowings|notes|note payable|term loans?|loans? payable|mortgages|mortgage (loans?|payable)|debentures|lines? of credit|credit facilit(y|ies)|trust preferred|(home loan bank|fhlb\w*) advances|advances from (the )?(federal home|fhlb\w*))\b/;
const MINORITY_INTEREST = /noncontrolling|minority|redeemable/;

export function isBank(income: readonly Line[]): boolean {
  return (
    income.some(({ name }) => /^net interest (income|revenue)$/.test(name)) &&
    // A smaller bank may say "other" for "noninterest".
    income.some(
      ({ name, heading }) =>
        /^(total )?noninterest|^net interest income after/.test(name) || heading.startsWith("noninterest"),
    )
  );
}

export function isInsurer(income: readonly Line[]): boolean {
  return income.slice(0, 4).some(({ name }) => /\bpremiums\b/.test(name));
}

function findRevenue(income: readonly Line[]): Line[] {
  const topLines = sliceBefore(income, /^gross (profit|margin)|^operating income|\btax(es)?$/);
  const totals = topLines.filter(({ name }) =>
    new RegExp(`^total ${REVENUE}( and other( \\w+)*| and income.*)?$`).test(name),
  );
  // A conglomerate reports a total for each business and a consolidated total, which is the largest.
  const largest = totals.toSorted((a, b) => Big(b.current).cmp(a.current)).slice(0, 1);
  const net = pickLine(topLines, /revenue net of interest expense$/, /^(total )?net (operating )?(revenue|sales)$/);
  // Net revenue below a gross total is total revenue, as at a bank. Net sales above a total are only a component of it.
  const totalOrNet =
    net[0] && largest[0] && net[0].rowIndex < largest[0].rowIndex ? largest : useFallback(net, () => largest);
  return useFallback(totalOrNet, () => {
    if (isBank(income))
      return [
        ...pickLine(income, /^net interest (income|revenue)$/),
        ...pickLine(
          income,
          /^total noninterest (income|revenue)$/,
          /^noninterest (income|revenue)$/,
          /^total other (operating )?income$/,
        ),
      ];
    const unqualifiedRevenue = pickLine(topLines, new RegExp(`^${REVENUE}$`), /^total (?!cost).*(revenue|sales)$/);
    return useFallback(unqualifiedRevenue, () =>
      pickLine(topLines.slice(0, 2), /^(?!.*(cost|expense)).*(revenue|sales)/),
    );
  });
}

function findGrossProfit(income: readonly Line[]): Line[] {
  return pickLine(income, /^total gross (profit|margin)$/, /^gross (profit|margin|income)( on sales)?$/);
}

/** Finds the cost of revenue by value, regardless of its label: it equals revenue minus gross profit. */
function findCostAboveGross(income: readonly Line[]): Line[] {
  const [total] = findRevenue(income);
  const [gross] = findGrossProfit(income);
  if (!total || !gross) return [];
  const cost = Big(total.current).minus(gross.current);
  return income.filter(({ rowIndex, current }) => rowIndex < gross.rowIndex && Big(current).abs().eq(cost)).slice(-1);
}

function findCostOfRevenue(income: readonly Line[]): Line[] {
  if (isBank(income) || isInsurer(income)) return [];
  const cost = "cost of (net )?(revenue|sales|goods|products?|merchandise|services?|(\\w+ )?equipment)";
  const findCostParts = (): Line[] =>
    useFallback(
      income.filter(({ name }) =>
        new RegExp(
          `^(${cost}|(merchandise|products?)( and \\w+)? cost|purchased (crude|commodities)|crude oil and product purchases)`,
        ).test(name),
      ),
      () =>
        selectUnderHeading(income, new RegExp(`^${cost}`), /gross|research|selling|marketing|general|operating|total/),
    );
  return useFallback(pickLine(income, new RegExp(`^total ${cost}`)), () =>
    useFallback(findCostAboveGross(income), findCostParts),
  );
}

/**
 * Returns the lines that sum to net income before preferred dividends. If `remainder` is net of both the minority
 * interest and those dividends, these are consolidated net income and the minority interest lines.
 */
function findIncomeBeforeDividends(lines: readonly Line[], remainder: Line): Line[] {
  const above = lines.filter(({ rowIndex }) => rowIndex < remainder.rowIndex);
  const netIncome = above.findLast(({ name }) => /^(consolidated )?net income$/.test(name));
  if (!netIncome || !/common|holders/.test(remainder.name)) return [remainder];
  const deductions = above.filter(({ rowIndex }) => rowIndex > netIncome.rowIndex);
  // A subsidiary's distributions on its own preferred shares or units are part of the minority interest.
  const minorityLines = deductions.filter(
    ({ name }) => !/^(?!.*(subsidiar|\bunit)).*(preferred|dividend|accretion)/.test(name),
  );
  const deductionTotal = sumDecimals(deductions.map(({ current }) => Big(current)));
  // Parentheses may mean a deduction or a loss, so use the sign that reconciles `netIncome` with `remainder`.
  const sign = [1, -1].find((candidate) =>
    deductionTotal.times(candidate).plus(netIncome.current).eq(remainder.current),
  );
  if (sign === undefined || minorityLines.length === deductions.length) return [remainder];
  const applySign = (figure: string): string => Big(figure).times(sign).toFixed();
  // The label is cleared so that `sumLineAmounts` keeps this sign even if the label says "loss".
  return [
    netIncome,
    ...minorityLines.map((line) => ({
      ...line,
      label: "",
      current: applySign(line.current),
      prior: line.prior && applySign(line.prior),
    })),
  ];
}

/** Finds net income attributable to the company: after the minority interest, and before preferred dividends. */
function findNetIncome(income: readonly Line[]): Line[] {
  const lines = sliceBefore(income, /^(total |other )?comprehensive/).filter(
    ({ name, heading, current }) => !/per (\w+ )*share/.test(`${name} ${heading}`) || !/\.\d\d/.test(current),
  );
  const netIncomePattern =
    /^(?!.*(continuing|discontinued|before|noncontrolling|minority|redeemable|preferred|per (\w+ )*share|equity method))(.*\bnet income\b|profit$|(income|profit) attributable)/;
  const minorityIndex = lines.findIndex(({ name, heading }) =>
    [name, heading].some((text) => MINORITY_INTEREST.test(text) && !/including|before/.test(text)),
  );
  const attributable =
    minorityIndex < 0
      ? []
      : useFallback(
          pickLine(
            lines.slice(minorityIndex + 1),
            /^(?!.*(noncontrolling|continuing)).*(income|profit) attributable/,
          ).filter(({ name }) => !/\bcommon\b/.test(name)),
          () =>
            pickLine(
              lines,
              /^(?!.*(noncontrolling|continuing|discontinued|common|minority|redeemable)).*net income attributable/,
            ),
        );
  const afterMinority =
    attributable.length > 0 || minorityIndex < 0
      ? attributable
      : pickLine(lines.slice(minorityIndex + 1), netIncomePattern);
  return useFallback(
    afterMinority.flatMap((line) => findIncomeBeforeDividends(lines, line)),
    () => pickLine(lines, /^(consolidated )?net income$/, netIncomePattern, /net income including/),
  );
}

function findDilutedEps(income: readonly Line[]): Line[] {
  const perShare = income.filter(({ name, heading, current }) => {
    const nonEpsPattern = /average|shares (used|outstanding)|number of|dividend/;
    return (
      /\.\d\d/.test(current) &&
      !nonEpsPattern.test(name) &&
      (/per (\w+ )*(share|unit)/.test(name) || !nonEpsPattern.test(heading))
    );
  });
  const diluted = useFallback(
    perShare.filter(({ name, heading }) => /dilut/.test(name) || (/dilut/.test(heading) && !/basic/.test(name))),
    () => perShare.filter(({ name, heading }) => /per (\w+ )*(share|unit)/.test(`${name} ${heading}`)),
  );
  const allOperations = diluted.filter(
    ({ name, heading }) => !/continu/.test(name) && (/net income|total/.test(name) || !/continu/.test(heading)),
  );
  // A per-share gain or charge may have its own line above the total.
  const totals = allOperations.filter(({ name }) => /dilut|net income|total|per (\w+ )*(share|unit)/.test(name));
  return useFallback(totals, () => useFallback(allOperations, () => diluted))
    .slice(0, 1)
    .map((line) => ({ ...line, scale: 1 }));
}

/** Finds cash and equivalents. Some banks report it only in the cash flow statement, so `cashFlow` is the fallback. */
function findCash(balance: readonly Line[], cashFlow: readonly Line[]): Line[] {
  const cashLines = pickLine(
    balance,
    /^(total )?cash (and )?(cash )?equivalents$/,
    /^(total )?cash (and )?(cash )?equivalents/,
    /^cash( and (cash|temporary|short term|restricted).*)?$/,
  );
  // A conglomerate lists each business's assets under a separate heading.
  const cashByBusiness = sliceBefore(balance, /^total assets$/).filter(({ name }) => name === cashLines[0]?.name);
  if (
    new Set(cashByBusiness.map(({ heading }) => heading)).size > 1 &&
    cashByBusiness.every(({ heading }) => !NON_BUSINESS_HEADING.test(heading))
  )
    return cashByBusiness;
  return useFallback(cashLines, () =>
    useFallback(pickLine(cashFlow, /^(?!.*beginning).*cash.*\b(end of|ending)\b/), () => pickLine(balance, /^cash\b/)),
  );
}

/** Whether the line is a current liability. A label with a qualifier such as "less current portion" is noncurrent. */
function isCurrent({ name }: Line): boolean {
  const isQualified = /^(?!current|short term).*\b(less|excluding|exclusive of|net of|including)\b/.test(name);
  return !isQualified && /\b(current|short term|(due|payable|maturing) within)\b/.test(name);
}

function findLongTermDebt(balance: readonly Line[]): Line[] {
  const liabilities = sliceAfter(balance, /^total assets$/);
  // A small company may have only current liabilities, and report no subtotal for them.
  const hasSubtotal = liabilities.some(({ name }) => name === "total current liabilities");
  const noncurrent = sliceBefore(
    sliceAfter(liabilities, /^total current liabilities$/),
    /^total liabilities|^(common|preferred) (stock|shares)/,
  ).filter((line) => !isCurrent(line) && (hasSubtotal || !line.heading.startsWith("current")));
  const total = pickLine(
    noncurrent,
    /^total (long term|noncurrent) (debt|borrowings)/,
    /^(long term|noncurrent) (debt|borrowings)/,
    /^total (debt|indebtedness)/,
  );
  const linesUnderHeading = selectUnderHeading(
    noncurrent,
    /^long term (debt|borrowings)/,
    /liabilit|deferred|pension|tax|other|total|lease/,
  );
  // Debt that is net of deferred costs is still debt.
  const debtLines = noncurrent.filter(({ name }) => DEBT.test(name.replace(/ net of .*/, "")));
  // A utility lists its debt with its equity, above the current liabilities.
  const capitalizationDebt = pickLine(
    liabilities.filter((line) => !isCurrent(line) && !line.heading.startsWith("current")),
    /^long term debt/,
  );
  // If `capitalizationDebt` exists, a bank loan among the other credits is not the long-term debt.
  const otherDebt =
    liabilities.some(({ name }) => name === "total capitalization") && capitalizationDebt.length > 0 ? [] : debtLines;
  return (
    [total, linesUnderHeading, otherDebt, pickLine(noncurrent, /^long term obligations/), capitalizationDebt].find(
      (lines) => lines.length > 0,
    ) ?? []
  );
}

export function getStatementLines(evidence: Evidence, kind: SectionKind): Line[] {
  return parseSectionLines(evidence.find((section) => section.kind === kind));
}

/** Finds the diluted share count in the income statement, or else in the note on earnings per share. */
export function findShareCount(evidence: Evidence): Line[] {
  return evidence
    .filter(({ kind }) => kind === "income" || kind === "shares")
    .flatMap((section) => {
      const line = findDilutedShares(parseSectionLines(section));
      // The label is cleared so that `sumLineAmounts` does not negate "shares used in computing net loss per share".
      return line ? [{ ...line, label: "", scale: getShareScale(evidence, section) }] : [];
    })
    .slice(0, 1);
}

/** Returns the lines that sum to each figure. The array is empty if the statements do not report the figure. */
export function findFigures(evidence: Evidence): Record<Exclude<Amount, ExtendedAmount>, Line[]> {
  const income = getStatementLines(evidence, "income");
  const balance = getStatementLines(evidence, "balance");
  return {
    totalRevenue: findRevenue(income),
    costOfRevenue: findCostOfRevenue(income),
    grossProfit: findGrossProfit(income),
    operatingIncome: pickLine(
      income,
      /^(total |consolidated |net )?(utility )?(operating (income|profit)|(income|profit) from operations)$/,
    ),
    netIncome: findNetIncome(income),
    epsDiluted: findDilutedEps(income),
    cashAndEquivalents: findCash(balance, getStatementLines(evidence, "cashFlow")),
    totalAssets: pickLine(balance, /^total assets$/, /^total liabilities.* (equity|deficit)/),
    longTermDebt: findLongTermDebt(balance),
    totalLiabilities: pickLine(balance, /^total liabilities$/),
  };
}

/**
 * Sums the `year` column of `lines`, in dollars. A line labelled only as a loss is negative even without parentheses.
 */
export function sumLineAmounts(lines: readonly Line[], year: "current" | "prior"): Big | undefined {
  if (lines.length === 0 || lines.some((line) => line[year] === undefined)) return undefined;
  return sumDecimals(
    lines.map((line) => {
      const amount = Big(line[year] ?? 0).times(line.scale);
      const isUnsignedLoss =
        /\bloss\b/i.test(line.label) && !/income|earnings|profit/i.test(line.label) && Number(line.prior ?? 0) >= 0;
      return isUnsignedLoss ? amount.abs().neg() : amount;
    }),
  );
}
