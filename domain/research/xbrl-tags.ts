// The XBRL tags from which fundamentals are read. In each list, an earlier entry takes precedence.
import { STATEMENT_TAGS } from "../market/statements.ts";

/** One tag, or several tags whose values are summed. */
export type TagSum = string | readonly string[];

export const FLOW_TAGS = {
  revenue: [
    "RevenuesNetOfInterestExpense",
    "Revenues",
    // A bank's revenue from contracts with customers is only its fees, so this sum precedes it.
    ["InterestIncomeExpenseNet", "NoninterestIncome"],
    "RegulatedAndUnregulatedOperatingRevenue",
    "RevenueFromContractWithCustomerExcludingAssessedTax",
    "RevenueFromContractWithCustomerIncludingAssessedTax",
    "SalesRevenueNet",
    ["SalesRevenueGoodsNet", "SalesRevenueServicesNet"],
    "SalesRevenueGoodsNet",
    "SalesRevenueServicesNet",
  ],
  costOfRevenue: ["CostOfRevenue", "CostOfGoodsAndServicesSold"],
  grossProfit: ["GrossProfit"],
  operatingIncome: STATEMENT_TAGS["operating income"],
  pretaxIncome: [
    "IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest",
    "IncomeLossFromContinuingOperationsBeforeIncomeTaxesMinorityInterestAndIncomeLossFromEquityMethodInvestments",
  ],
  incomeTax: ["IncomeTaxExpenseBenefit"],
  netIncome: ["NetIncomeLoss", "NetIncomeLossAvailableToCommonStockholdersBasic", "ProfitLoss"],
  epsDiluted: STATEMENT_TAGS["diluted EPS"],
  operatingCashFlow: [
    "NetCashProvidedByUsedInOperatingActivities",
    "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
  ],
  capitalExpenditure: ["PaymentsToAcquirePropertyPlantAndEquipment", "PaymentsToAcquireProductiveAssets"],
  buybacks: ["PaymentsForRepurchaseOfCommonStock", "PaymentsForRepurchaseOfEquity"],
  dividendsPaid: ["PaymentsOfDividendsCommonStock", "PaymentsOfDividends", "PaymentsOfOrdinaryDividends"],
} as const satisfies Record<string, readonly TagSum[]>;
export type FlowItem = keyof typeof FLOW_TAGS;

export const BALANCE_TAGS = {
  assets: ["Assets"],
  equity: ["StockholdersEquity", "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"],
  cashAndInvestments: ["CashCashEquivalentsAndShortTermInvestments"],
  cash: [
    "CashAndCashEquivalentsAtCarryingValue",
    "CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents",
    "CashAndDueFromBanks",
    "Cash",
  ],
  shortTermInvestments: [
    "ShortTermInvestments",
    "MarketableSecuritiesCurrent",
    "AvailableForSaleSecuritiesCurrent",
    "AvailableForSaleSecuritiesDebtSecuritiesCurrent",
    "DebtSecuritiesCurrent",
  ],
  totalDebt: ["DebtLongtermAndShorttermCombinedAmount"],
  noncurrentDebt: ["LongTermDebtNoncurrent", "LongTermDebtAndCapitalLeaseObligations"],
  /** Includes its current portion. */
  longTermDebt: ["LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities", "LongTermDebt"],
  noncurrentNotes: ["LongTermNotesAndLoans", "LongTermNotesPayable", "ConvertibleDebtNoncurrent"],
  /** The sum of `currentLongTermDebt` and `shortTermBorrowings`. */
  currentDebt: ["DebtCurrent"],
  currentLongTermDebt: [
    "LongTermDebtCurrent",
    "LongTermDebtAndCapitalLeaseObligationsCurrent",
    "NotesPayableCurrent",
    "ConvertibleDebtCurrent",
  ],
  shortTermBorrowings: ["ShortTermBorrowings"],
  commercialPaper: ["CommercialPaper"],
} as const satisfies Record<string, readonly string[]>;
export type BalanceItem = keyof typeof BALANCE_TAGS;

/** The `dei` tags are on a filing's cover page. */
export const COVER_TAGS = { shares: "EntityCommonStockSharesOutstanding", publicFloat: "EntityPublicFloat" };
export const SHARE_TAGS = {
  outstanding: "CommonStockSharesOutstanding",
  dilutedAverage: "WeightedAverageNumberOfDilutedSharesOutstanding",
};

/** The `us-gaap` tags that are stored. A tag that is added here is absent from a stored copy until its next refresh. */
export const STORED_TAGS: readonly string[] = [
  ...new Set([FLOW_TAGS, BALANCE_TAGS, SHARE_TAGS, STATEMENT_TAGS].flatMap((tags) => Object.values(tags).flat(2))),
];
