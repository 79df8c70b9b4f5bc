// Generates a synthetic 10-K with inline XBRL, for the demo and the tests.
import { createUniformSampler } from "../core/random.ts";

export interface SyntheticFilingOptions {
  ticker: string;
  company: string;
  year: number;
  seed: number;
}

/** Generates one year's accounts, in millions of dollars. */
function generateAccounts(revenue: number, sampleUniform: () => number) {
  const sampleFraction = (total: number, min: number, max: number): number =>
    Math.round(total * (min + sampleUniform() * (max - min)));
  const cost = sampleFraction(revenue, 0.45, 0.6);
  const expenses = sampleFraction(revenue, 0.18, 0.3);
  const equipmentRevenue = sampleFraction(revenue, 0.55, 0.7);
  const operating = revenue - cost - expenses;
  const net = sampleFraction(operating, 0.75, 0.85);
  const cash = sampleFraction(revenue, 0.1, 0.3);
  const plant = sampleFraction(revenue, 0.7, 0.9);
  const payables = sampleFraction(revenue, 0.1, 0.15);
  const debt = sampleFraction(revenue, 0.15, 0.4);
  return {
    revenue,
    cost,
    expenses,
    operating,
    net,
    equipmentRevenue,
    cash,
    plant,
    payables,
    debt,
    eps: Math.round(net / 3) / 100,
  };
}

/** Generates one year's cash flows in millions of dollars, and its share count in thousands. */
function generateCashFlows({ revenue, net, eps }: ReturnType<typeof generateAccounts>, sampleUniform: () => number) {
  const depreciation = Math.round(revenue * (0.03 + sampleUniform() * 0.02));
  const capitalExpenditure = Math.round(revenue * (0.03 + sampleUniform() * 0.04));
  // About one year in four has no repurchases.
  const repurchases = sampleUniform() < 0.25 ? 0 : Math.round(net * (0.2 + sampleUniform() * 0.3));
  const dividends = Math.round(net * 0.3);
  return { depreciation, capitalExpenditure, repurchases, dividends, shares: Math.round((net / eps) * 1_000) };
}

type Accounts = ReturnType<typeof generateAccounts> & ReturnType<typeof generateCashFlows>;
type LineItem = [label: string, value: (accounts: Accounts) => number, tag?: string];

const SHARES_TAG = "WeightedAverageNumberOfDilutedSharesOutstanding";
const INCOME_ITEMS: LineItem[] = [
  ["Net sales", (accounts) => accounts.revenue, "Revenues"],
  ["Cost of sales", (accounts) => accounts.cost, "CostOfRevenue"],
  ["Gross profit", (accounts) => accounts.revenue - accounts.cost, "GrossProfit"],
  ["Selling, general and administrative", (accounts) => accounts.expenses],
  ["Operating income", (accounts) => accounts.operating, "OperatingIncomeLoss"],
  ["Provision for income taxes", (accounts) => accounts.operating - accounts.net],
  ["Net income", (accounts) => accounts.net, "NetIncomeLoss"],
  ["Diluted earnings per share", (accounts) => accounts.eps, "EarningsPerShareDiluted"],
  ["Weighted-average diluted shares (in thousands)", (accounts) => accounts.shares, SHARES_TAG],
];
const BALANCE_ITEMS: LineItem[] = [
  ["Cash and cash equivalents", (accounts) => accounts.cash, "CashAndCashEquivalentsAtCarryingValue"],
  ["Property and equipment, net", (accounts) => accounts.plant],
  ["Total assets", (accounts) => accounts.cash + accounts.plant, "Assets"],
  ["Total current liabilities", (accounts) => accounts.payables],
  ["Long-term debt", (accounts) => accounts.debt, "LongTermDebtNoncurrent"],
  ["Total liabilities", (accounts) => accounts.payables + accounts.debt, "Liabilities"],
  ["Total stockholders' equity", (accounts) => accounts.cash + accounts.plant - accounts.payables - accounts.debt],
  ["Total liabilities and stockholders' equity", (accounts) => accounts.cash + accounts.plant],
];
const CASH_FLOW_ITEMS: LineItem[] = [
  ["Net income", (accounts) => accounts.net],
  ["Depreciation", (accounts) => accounts.depreciation],
  [
    "Net cash provided by operating activities",
    (accounts) => accounts.net + accounts.depreciation,
    "NetCashProvidedByUsedInOperatingActivities",
  ],
  [
    "Purchases of property and equipment",
    (accounts) => -accounts.capitalExpenditure,
    "PaymentsToAcquirePropertyPlantAndEquipment",
  ],
  ["Net cash used in investing activities", (accounts) => -accounts.capitalExpenditure],
  ["Repurchases of common stock", (accounts) => -accounts.repurchases, "PaymentsForRepurchaseOfCommonStock"],
  ["Dividends paid", (accounts) => -accounts.dividends],
  ["Net cash used in financing activities", (accounts) => -accounts.repurchases - accounts.dividends],
];
const SEGMENT_ITEMS: LineItem[] = [
  ["Equipment", (accounts) => accounts.equipmentRevenue],
  ["Services", (accounts) => accounts.revenue - accounts.equipmentRevenue],
  ["Total net sales", (accounts) => accounts.revenue],
];
const RISKS = [
  "A few large customers account for much of our sales, and losing one could harm our results.",
  "We depend on a single supplier for several parts of our machinery.",
  "Tariffs could raise our costs faster than we can raise our prices.",
  "A failure of our systems could stop our manufacturing for weeks.",
  "Our debt may limit our ability to invest in a downturn.",
];

export function generateFiling({ ticker, company, year, seed }: SyntheticFilingOptions): string {
  const sampleUniform = createUniformSampler(seed);
  const priorRevenue = Math.round(4_000 + sampleUniform() * 40_000);
  const years = [Math.round(priorRevenue * (0.95 + sampleUniform() * 0.25)), priorRevenue]
    .map((revenue) => generateAccounts(revenue, sampleUniform))
    .map((accounts) => ({ ...accounts, ...generateCashFlows(accounts, sampleUniform) }));
  const renderCell = ([, getValue, tag]: LineItem, context: string, yearsAgo: number): string => {
    const isPerShare = tag?.includes("PerShare") ?? false;
    const value = getValue(years[yearsAgo] as Accounts);
    const formatted =
      value === 0 ? "—" : Math.abs(value).toLocaleString("en-US", { minimumFractionDigits: isPerShare ? 2 : 0 });
    const scale = isPerShare ? 0 : tag === SHARES_TAG ? 3 : 6;
    const format = value === 0 ? "ixt:fixed-zero" : "ixt:num-dot-decimal";
    const fact = `<ix:nonFraction name="us-gaap:${tag}" contextRef="${context}${yearsAgo}" scale="${scale}" format="${format}">${formatted}</ix:nonFraction>`;
    // An outflow is printed in parentheses, and tagged as a positive payment.
    const content = tag ? fact : formatted;
    return `<td>${tag === SHARES_TAG ? "" : "$"}</td><td>${value < 0 ? `(${content})` : content}</td>`;
  };
  const renderTable = (title: string, lines: LineItem[], context: "year" | "day"): string =>
    `<p><b>${title}</b></p><p>(In millions, except per share amounts)</p><table><tr><td></td><td>${year}</td><td>${year - 1}</td></tr>` +
    `${lines.map((line) => `<tr><td>${line[0]}</td>${renderCell(line, context, 0)}${renderCell(line, context, 1)}</tr>`).join("")}</table>`;
  const contexts = [0, 1].map(
    (yearsAgo) =>
      `<xbrli:context id="year${yearsAgo}"><xbrli:startDate>${year - yearsAgo}-01-01</xbrli:startDate><xbrli:endDate>${year - yearsAgo}-12-31</xbrli:endDate></xbrli:context>` +
      `<xbrli:context id="day${yearsAgo}"><xbrli:instant>${year - yearsAgo}-12-31</xbrli:instant></xbrli:context>`,
  );
  const cover = Object.entries({ DocumentType: "10-K", EntityRegistrantName: company, TradingSymbol: ticker });
  const salesChange =
    (years[0] as Accounts).revenue > priorRevenue ? "increased, driven by stronger" : "decreased, due to weaker";
  return [
    `<html><body><div style="display:none"><ix:header>${contexts.join("")}`,
    ...cover.map(([name, value]) => `<ix:nonNumeric name="dei:${name}">${value}</ix:nonNumeric>`),
    "</ix:header></div><p><b>Item 1. Business</b></p>",
    `<p>${company} is an invented company. It manufactures machinery and engines, and sells them through dealers.</p>`,
    "<p>Our markets are highly competitive, and some of our competitors are larger than we are.</p>",
    "<p><b>Item 1A. Risk Factors</b></p>",
    ...RISKS.map((risk) => `<p><b>${risk}</b></p>`),
    "<p><b>Item 7. Management's Discussion and Analysis</b></p>",
    `<p>Net sales in ${year} ${salesChange} demand for equipment from our largest customers.</p>`,
    "<p><b>Item 8. Financial Statements</b></p>",
    renderTable("Consolidated Statements of Income", INCOME_ITEMS, "year"),
    renderTable("Consolidated Balance Sheets", BALANCE_ITEMS, "day"),
    renderTable("Consolidated Statements of Cash Flows", CASH_FLOW_ITEMS, "year"),
    renderTable("Net sales by reportable segment", SEGMENT_ITEMS, "year"),
    "</body></html>",
  ].join("\n");
}
