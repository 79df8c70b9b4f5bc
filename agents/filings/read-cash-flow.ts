// Finds the figures of the cash flow statement for the `mock` extractor, by row label. No rule is company-specific.
import type { Evidence } from "../../domain/filings/evidence.ts";
import { getStatementLines, pickLine, type Line } from "./read-figures.ts";

const OPERATING_TOTAL =
  /^(?!.*(discontinued|adjustment|other|noncash|before))(total |net )*cash .*\b(operating activities|operations)\b/;
const FIXED_ASSETS = "(property|properties|plant|equipment|premises|fixed assets|capital assets|productive assets)";
const NOT_A_CASH_OUTFLOW =
  /^(?!.*\bnet of\b).*(proceeds|sales? of|dispos)|accrued|unpaid|included in|payable|principal/;
const SHARES = "(stock|shares?)";
const NOT_A_COMMON_REPURCHASE =
  /preferred|proceeds|issuance|reissu|withh|noncontrolling|subsidiar|home loan|fhlb|federal reserve|^(?!.*\b(including|and)\b).*\btax/;

export function findCashFlowFigures(
  evidence: Evidence,
): Record<"operatingCashFlow" | "capitalExpenditure" | "shareRepurchases", Line[]> {
  const lines = getStatementLines(evidence, "cashFlow");
  const operatingTotals = lines.filter(({ name }) => OPERATING_TOTAL.test(name));
  const operatingCashFlow = pickLine(operatingTotals, /^(?!.*continuing)/, /continuing/);
  // The rows above the operating total are adjustments, and the rows below the closing balance are not cash flows.
  const closingBalance = lines.find(
    ({ name, rowIndex }) => /cash.*\b(end of|ending)\b/.test(name) && rowIndex > (operatingTotals[0]?.rowIndex ?? 0),
  );
  const flows = lines.filter(
    ({ rowIndex }) =>
      rowIndex > (operatingTotals[0]?.rowIndex ?? -1) && rowIndex < (closingBalance?.rowIndex ?? Infinity),
  );
  return {
    operatingCashFlow,
    capitalExpenditure: pickLine(
      flows.filter(({ name }) => !NOT_A_CASH_OUTFLOW.test(name)),
      /^(total |cash )?(capital (expenditures?|spending|additions)|construction expenditures?)/,
      new RegExp(
        `\\b(purchases?|payments?|additions?|acquisitions?|expenditures?|investments?|paid)\\b.*\\b${FIXED_ASSETS}`,
      ),
      new RegExp(`^${FIXED_ASSETS}.* (additions|purchases|expenditures)`),
      /\bcapital expenditures?\b/,
    ),
    shareRepurchases: pickLine(
      flows.filter(({ name }) => !NOT_A_COMMON_REPURCHASE.test(name)),
      new RegExp(`\\b(repurchase|buyback|reacquire).*\\b${SHARES}\\b|\\b${SHARES} (repurchase|buyback|reacquired)`),
      new RegExp(
        `\\b(purchases?|acquisitions?|acquire|retirement)\\b.*\\b(treasury|common|company|ordinary|own) ${SHARES}\\b`,
      ),
      new RegExp(`\\b(treasury|common) ${SHARES} (purchase|acquired)`),
    ),
  };
}
