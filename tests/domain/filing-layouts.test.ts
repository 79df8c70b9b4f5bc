// Tests of filing parsing, with synthetic figures in the labels and layouts of real statements.
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { createMockExtraction } from "../../agents/filings/mock.ts";
import { formatEvidence } from "../../domain/filings/evidence.ts";
import { checkClaims } from "../../domain/filings/extraction.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { formatFigure } from "../../domain/filings/labels.ts";
import { readFiling } from "../../domain/filings/read-filing.ts";

const INCOME = `(In millions) | 2025 | 2024
Revenue | 900 | 800
Cost of revenue | 500 | 450
Operating income | 200 | 150
Income taxes | 40 | 30
Net income | 160 | 120
Diluted earnings per share | 1.60 | 1.20`;
const BALANCE = `(In millions) | 2025 | 2024
Cash and cash equivalents | 70 | 60
Total assets | 1,500 | 1,400
Total current liabilities | 300 | 280
Long-term debt | 410 | 420
Total liabilities | 800 | 790
Retained earnings | 700 | 610
Total liabilities and equity | 1,500 | 1,400`;

const splitRows = (table) => table.split("\n").map((row) => row.split("|").map((cell) => cell.trim()));
const FORMATTERS = {
  html: (title, table) =>
    `<div><b>${title}</b></div><table>${splitRows(table)
      .map(
        (cells) =>
          `<tr>${cells.map((cell, index) => (index === 0 ? `<td>${cell}</td>` : `<td></td><td>${cell.replace(/\)$/, "</td><td>)")}</td>`)).join("")}</tr>`,
      )
      .join("")}</table><p>See the accompanying notes.</p>`,
  pipes: (title, table) => `${title}\n${table}\nSee the accompanying notes.\n`,
  markdown: (title, table) =>
    `## **${title}**\n\n${splitRows(table)
      .map((cells, index) => `| ${cells.join(" | ")} |${index === 0 ? `\n|${" --- |".repeat(cells.length)}` : ""}`)
      .join("\n")}\n\n`,
  tabs: (title, table) =>
    `${title}\r\n${splitRows(table)
      .map((cells) => cells.join("\t"))
      .join("\r\n")}\r\nSee the accompanying notes.\r\n`,
  spaces: (title, table) =>
    `${title}\n\n${splitRows(table)
      .map(([label, ...cells]) => label.padEnd(110) + cells.map((cell) => cell.padStart(22)).join(""))
      .join("\n")
      .replace(/ +$/gm, "")}\n\nSee the accompanying notes.\n\n`,
};

function extractFromText(text) {
  const { evidence, refused } = readFiling([text]);
  return refused ? { refused } : checkClaims(createMockExtraction(evidence), evidence);
}

function extractFigures({ income = INCOME, balance = BALANCE, before = [] }, format) {
  const parts = [...before, ["Consolidated Statements of Income", income], ["Consolidated Balance Sheets", balance]];
  const extraction = extractFromText(parts.map((part) => FORMATTERS[format](...part)).join(""));
  if (extraction.refused) throw new Error(extraction.refused);
  return extraction;
}

const toMillions = (figures) =>
  Object.fromEntries(
    Object.entries(figures).map(([name, value]) => [name, typeof value === "number" ? String(value * 1e6) : value]),
  );

const LAYOUTS = [
  [
    "a standard layout",
    {},
    {
      totalRevenue: 900,
      grossProfit: 400,
      netIncome: 160,
      epsDiluted: "1.60",
      longTermDebt: 410,
      totalLiabilities: 800,
      priorRevenue: 800,
    },
  ],
  [
    "a summary that comes before the statement",
    {
      before: [
        ["Selected Financial Data", INCOME.replace("900", "901")],
        ["Condensed Statements of Income (Parent Company)", INCOME.replace("900", "77")],
      ],
    },
    { totalRevenue: 900 },
  ],
  [
    "an oil company, with a column of note numbers",
    {
      income: `(millions of dollars) | Note Reference Number | 2025 | 2024
Revenues and other income
Sales and other operating revenue | 18 | 3,300 | 3,200
Income from equity affiliates | 7 | 60 | 50
Total revenues and other income | 3,360 | 3,250
Crude oil and product purchases | 1,900 | 1,800
Income tax expense (benefit) | 19 | 130 | 150
Net income (loss) including noncontrolling interests | 350 | 370
Net income (loss) attributable to noncontrolling interests | 13 | 12
Net income (loss) attributable to Oilco | 337 | 358
Earnings (loss) per common share (dollars) | 12 | 7.85 | 8.90
Earnings (loss) per common share - assuming dilution (dollars) | 12 | 7.84 | 8.89`,
    },
    { totalRevenue: 3_360, costOfRevenue: 1_900, operatingIncome: null, netIncome: 337, epsDiluted: "7.84" },
  ],
  [
    "a manufacturer with a finance arm",
    {
      income: `(Dollars in millions except per share data) | 2025 | 2024
Sales and revenues:
Sales of Machinery | 6,100 | 6,300
Revenues of Financial Products | 340 | 310
Total sales and revenues | 6,440 | 6,610
Cost of goods sold | 4,000 | 4,200
Operating profit | 1,300 | 1,290
Provision (benefit) for income taxes | 260 | 270
Profit of consolidated and affiliated companies | 1,075 | 1,030
Less: Profit (loss) attributable to noncontrolling interests | (4) | (3)
Profit 1 | 1,079 | 1,033
Profit per common share | 22.17 | 20.24
Profit per common share – diluted 2 | 22.05 | 20.12`,
      balance: BALANCE.replace(
        "Long-term debt | 410 | 420",
        "Long-term debt due after one year:\nMachinery | 85 | 86\nFinancial Products | 187 | 158\nLiability for postemployment benefits | 37 | 40",
      ),
    },
    { totalRevenue: 6_440, operatingIncome: 1_300, netIncome: 1_079, epsDiluted: "22.05", longTermDebt: 272 },
  ],
  [
    "a drug maker with discontinued operations",
    {
      income: `(MILLIONS, EXCEPT PER SHARE DATA) | 2025 | 2024
Product revenues | 5,300 | 5,000
Alliance revenues | 830 | 750
Total revenues | 6,130 | 5,750
Cost of sales | 1,780 | 2,490
Provision/(benefit) for taxes on income | (2) | (110)
Income from continuing operations | 805 | 217
Discontinued operations––net of tax | 11 | (15)
Net income before allocation to noncontrolling interests | 816 | 202
Less: Net income attributable to noncontrolling interests | 3 | 4
Net income attributable to Drugco Inc. common shareholders | 813 | 198
Earnings per common share––diluted:
Income from continuing operations attributable to Drugco Inc. common shareholders | 1.39 | 0.37
Discontinued operations––net of tax | 0.02 | —
Net income attributable to Drugco Inc. common shareholders | 1.41 | 0.37
Weighted-average shares––diluted | 570 | 571`,
    },
    { totalRevenue: 6_130, operatingIncome: null, netIncome: 813, epsDiluted: "1.41" },
  ],
  [
    "a loss, with costs in parentheses and the latest year last",
    {
      income: `(Dollars in thousands) | 2024 | 2025
Total revenues | 77,000 | 66,000
Cost of products | (59,000) | (57,000)
Cost of services | (10,000) | (11,000)
(Loss)/earnings from operations | 700 | (10,000)
Income tax benefit/(expense) | (200) | 300
Net loss | (2,200) | (11,900)
Less: net loss attributable to noncontrolling interest | (20) | (100)
Net loss attributable to Planeco shareholders | (2,180) | (11,800)
Less: Mandatory convertible preferred stock dividends | — | 58
Net loss attributable to Planeco common shareholders | (2,180) | (11,858)
Basic and diluted loss per share | (3.67) | (18.36)`,
    },
    {
      totalRevenue: 66,
      costOfRevenue: 68,
      grossProfit: -2,
      operatingIncome: -10,
      netIncome: -11.8,
      epsDiluted: "-18.36",
    },
  ],
  [
    "a bank that reports no total revenue",
    {
      income: `(In millions) | 2025 | 2024
Total interest income | 710 | 690
Total interest expense | 230 | 160
Net interest income | 480 | 530
Total non-interest income | 220 | 225
Income tax expense | 46 | 53
Net income | 189 | 207
Net income available to common shareholders | 177 | 197
Weighted-average number of shares outstanding:
Diluted | 91.85 | 93.80
Earnings per common share:
Diluted | 1.93 | 2.11`,
    },
    { sector: "bank", totalRevenue: 700, grossProfit: null, netIncome: 189, epsDiluted: "1.93" },
  ],
  [
    "an insurer with a pharmacy",
    {
      income: `(in millions, except per share data) | 2025 | 2024
Revenues:
Premiums | 3,080 | 2,900
Products | 500 | 420
 | 3,580 | 3,320
Medical costs | 2,640 | 2,410
Cost of products sold | 460 | 380
Earnings from operations | 322 | 323
Provision for income taxes | (48) | (59)
Net earnings | 152 | 231
Earnings attributable to noncontrolling interests | (8) | (7)
Net earnings attributable to Healthco common shareholders | 144 | 224
Earnings per share attributable to Healthco common shareholders:
Basic | 15.64 | 24.12
Diluted | 15.51 | 23.86`,
    },
    {
      sector: "insurer",
      totalRevenue: 3_580,
      costOfRevenue: null,
      operatingIncome: 322,
      netIncome: 144,
      epsDiluted: "15.51",
    },
  ],
  [
    "a retailer that gives each year a column of percentages",
    {
      income: `(In millions) | January 31, 2026 | February 1, 2025
Current Earnings | Amount | % Sales | Amount | % Sales
Net sales | 8,360 | 100.00 | 8,630 | 100.00
Cost of sales | 5,570 | 66.63 | 5,750 | 66.63
Gross margin | 2,790 | 33.37 | 2,880 | 33.37
Income tax provision | 219 | 2.62 | 244 | 2.83
Net earnings | 695 | 8.31 | 772 | 8.95
Diluted earnings per common share | 12.23 | 13.20`,
    },
    { totalRevenue: 8_360, priorRevenue: 8_630, grossProfit: 2_790, epsDiluted: "12.23" },
  ],
  ["a debt that was paid off, and is left blank", { balance: BALANCE.replace("| 410 |", "|  |") }, { longTermDebt: 0 }],
  ["a new debt", { balance: BALANCE.replace("| 420", "| ") }, { longTermDebt: 410 }],
  [
    "a footnote number in a separate cell",
    { income: INCOME.replace("900", "900 | (1)") },
    { totalRevenue: 900, priorRevenue: 800 },
  ],
  [
    "two years that end in one calendar year",
    { balance: BALANCE.replace("2025 | 2024", "January 1, 2023 | December 31, 2023") },
    { totalAssets: 1_400 },
  ],
  [
    "a conglomerate that lists cash for each business",
    {
      balance: BALANCE.replace(
        "Cash and cash equivalents | 70 | 60",
        "Insurance:\nCash and cash equivalents | 70 | 60\nRailways:\nCash and cash equivalents | 12 | 11",
      ),
    },
    { cashAndEquivalents: 82 },
  ],
  [
    "restricted cash under the same label",
    { balance: BALANCE.replace("Total assets", "Restricted:\nCash and cash equivalents | 12 | 11\nTotal assets") },
    { cashAndEquivalents: 70 },
  ],
  [
    "a broker with no subtotal of current liabilities",
    {
      balance: BALANCE.replace("Total current liabilities", "Unsecured short-term borrowings").replace(
        "Long-term debt",
        "Unsecured long-term borrowings",
      ),
    },
    { longTermDebt: 410 },
  ],
  [
    "a debt label that excludes the current portion",
    { balance: BALANCE.replace("Long-term debt", "Long-term debt, less amounts due within one year") },
    { longTermDebt: 410 },
  ],
  [
    "a utility that lists its capital first",
    {
      balance: `(In millions) | 2025 | 2024
Cash and cash equivalents | 70 | 60
Total assets | 1,500 | 1,400
Capitalization:
Retained earnings | 700 | 610
Long-term debt | 500 | 510
Current liabilities:
Long-term debt due within one year | 45 | 30
Total current liabilities | 300 | 280
Total capitalization and liabilities | 1,500 | 1,400`,
    },
    { longTermDebt: 500 },
  ],
  [
    "a cost of revenue by another name",
    { income: INCOME.replace("Cost of revenue | 500 | 450", "Total cost | (500) | (450)\nGross profit | 400 | 350") },
    { costOfRevenue: 500, grossProfit: 400 },
  ],
  [
    "a cost of revenue in parts, with no total",
    {
      income: INCOME.replace(
        "Cost of revenue | 500 | 450",
        "Cost of service revenues | 300 | 270\nCost of radio equipment | 200 | 180",
      ),
    },
    { costOfRevenue: 500, grossProfit: 400 },
  ],
  [
    "labels with missing spaces",
    {
      income: `(In millions) | 2025 | 2024
NetSalesandRevenues
Net sales | 700 | 640
Finance income | 90 | 80
Total | 790 | 720
Income taxes | 20 | 18
NetIncome | 61 | 55
Less: Net income attributable to noncontrolling interests | 2 | 1
NetIncomeAttributabletoPlowco | 59 | 54
PerShareData
Diluted | 2.95 | 2.70`,
      balance: BALANCE.replace("Total assets", "TotalAssets").replace(
        "Total liabilities and equity",
        "TotalLiabilitiesandEquity",
      ),
    },
    { totalRevenue: 790, netIncome: 59, epsDiluted: "2.95", totalAssets: 1_500 },
  ],
  [
    "a cost named after what is sold",
    { income: INCOME.replace("Cost of revenue", "Product and delivery costs") },
    { costOfRevenue: 500, grossProfit: 400 },
  ],
  [
    "a gain with a separate line in earnings per share",
    {
      income: INCOME.replace(
        "Diluted earnings per share | 1.60 | 1.20",
        "Earnings per share, diluted:\nContinuing operations | 1.35 | 1.10\nGain on sale of land | 0.25 | 0.10\nEarnings per share, diluted | 1.60 | 1.20",
      ),
    },
    { epsDiluted: "1.60" },
  ],
  [
    "minority holders listed under a heading",
    {
      income: INCOME.replace(
        "Diluted",
        "Net income attributable to noncontrolling interests:\nOperating partnership | (9) | (7)\nJoint ventures | (3) | (2)\nNet income attributable to controlling interest | 148 | 111\nDiluted",
      ),
    },
    { netIncome: 148 },
  ],
  [
    "no subtotal between the minority interest and preferred dividends",
    {
      income: INCOME.replace(
        "Diluted",
        "Net income attributable to noncontrolling interests | (12) | (9)\nPreferred dividends | (20) | (20)\nNet income available to common stockholders | 128 | 91\nDiluted",
      ),
    },
    { netIncome: 148 },
  ],
  [
    "a loss that minority holders share, and preferred dividends",
    {
      income: INCOME.replace(
        "Net income | 160 | 120",
        "Net loss | (160) | (120)\nLess preferred dividends | 20 | 20\nLess net loss attributable to noncontrolling interest | (12) | —\nNet loss attributable to Droneco stockholders | (168) | (140)",
      ),
    },
    { netIncome: -148 },
  ],
  [
    "a subsidiary's preferred dividends, which are part of the minority interest",
    {
      income: INCOME.replace(
        "Diluted",
        "Preferred dividends of subsidiaries | 20 | 20\nNet income attributable to noncontrolling interests | 12 | 9\nNet income attributable to common shareholders | 128 | 91\nDiluted",
      ),
    },
    { netIncome: 128 },
  ],
  [
    "a real estate company with several kinds of debt",
    {
      balance: BALANCE.replace(
        "Total current liabilities | 300 | 280\nLong-term debt | 410 | 420",
        "Revolving line of credit | 30 | 20\nMortgages payable, net of deferred financing costs | 200 | 210\nSenior notes | 150 | 150\nTrust preferred securities | 25 | 25\nOther indebtedness | 5 | 15\nAccrued interest on notes | 4 | 4",
      ),
    },
    { longTermDebt: 410 },
  ],
  [
    "kinds of debt and their total",
    {
      balance: BALANCE.replace(
        "Long-term debt",
        "Mortgages payable | 400 | 400\nCredit facility | 10 | 20\nTotal debt",
      ),
    },
    { longTermDebt: 410 },
  ],
  [
    "a loan among current liabilities that have no subtotal",
    {
      balance: BALANCE.replace(
        "Total current liabilities | 300 | 280\nLong-term debt",
        "Current liabilities:\nLoans payable",
      ),
    },
    { longTermDebt: null },
  ],
  [
    "a utility whose equity is one line",
    {
      balance: `(In millions) | 2025 | 2024
Cash and cash equivalents | 70 | 60
Total assets | 1,500 | 1,400
Common shareholder's equity | 700 | 610
Long-term debt | 500 | 510
Total capitalization | 1,200 | 1,120
Total current liabilities | 300 | 280
Note payable to bank, noncurrent | 40 | 60
Total capitalization and liabilities | 1,500 | 1,400`,
    },
    { totalAssets: 1_500, longTermDebt: 500 },
  ],
  [
    "a trust that has paid out more than it earned",
    { balance: BALANCE.replace(/Retained.*/s, "Distributions in excess of net income | (90) | (80)") },
    { totalAssets: 1_500 },
  ],
  [
    "revenue named after the business, and no total of expenses",
    { income: INCOME.replace("Revenue", "Restaurant revenue") },
    { totalRevenue: 900 },
  ],
  [
    "a utility's operating income",
    { income: INCOME.replace("Operating income", "Total utility operating income") },
    { operatingIncome: 200 },
  ],
  [
    "a loss that is labelled only in parentheses",
    {
      income: INCOME.replace("Operating income | 200 | 150", "(Loss) from operations | (200) | (150)").replace(
        "Net income | 160 | 120",
        "Net (loss) | (240) | (180)",
      ),
    },
    { operatingIncome: -200, netIncome: -240 },
  ],
  [
    "an unparsable figure, which is not replaced by the prior year's",
    { balance: BALANCE.replace("70 | 60", "7O.5 | 60") },
    { cashAndEquivalents: null, totalAssets: 1_500 },
  ],
  [
    "a bank whose fees are its other income",
    {
      income: `(In millions) | 2025 | 2024
Total interest income | 500 | 450
Total interest expense | 200 | 180
Net interest income | 300 | 270
Provision for loan losses | 10 | 20
Net interest income after provision for loan losses | 290 | 250
Other income:
Trust revenues | 50 | 40
Service charges | 30 | 20
Total other income | 80 | 60
Income taxes | 40 | 30
Net income | 160 | 120
Diluted earnings per share | 1.60 | 1.20`,
    },
    { sector: "bank", totalRevenue: 380, priorRevenue: 330 },
  ],
  ...["Federal Home Loan Bank advances", "Advances from FHLB"].map((label) => [
    `a bank's borrowings: ${label}`,
    { balance: BALANCE.replace(/Total current.*\n.*/, `${label} | 300 | 280\nOther borrowings | 40 | 50`) },
    { longTermDebt: 340 },
  ]),
];

test.each(
  LAYOUTS.flatMap((layout) => Object.keys(FORMATTERS).map((format) => [layout[0], format, ...layout.slice(1)])),
)("extracts the figures of %s, as %s", (_name, format, statements, expected) => {
  expect(extractFigures(statements, format)).toMatchObject({ ...toMillions(expected), withheld: [] });
});

test("a page footer does not hide the header of the text table below it", () => {
  const buildPage = (number, title, table) =>
    `Auditors | March 2026\n| Annual Report | ${number}\n${title} |\n${table}\nSee the notes.\n`;
  const { evidence } = readFiling([
    buildPage(40, "Statements of Income", INCOME) + buildPage(41, "Balance Sheets", BALANCE),
  ]);
  expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject(
    toMillions({ priorRevenue: 800, totalAssets: 1_500 }),
  );
});

test("a balance sheet is not joined to an untitled income statement that follows it", () => {
  const { evidence } = readFiling([FORMATTERS.pipes("Balance Sheets", BALANCE) + FORMATTERS.pipes("Acme", INCOME)]);
  expect(formatEvidence(evidence, ["income"])).not.toContain("Total assets");
});

test.each(["12ACME INC.CONSOLIDATED ", "12Acme "])(
  "a title concatenated with the previous page's text is detected (%s)",
  (heading) => {
    const buildPage = (title, table) => `The notes are part of these statements.${heading}${title}\n${table}\n`;
    const { evidence } = readFiling([buildPage("BALANCE SHEETS", BALANCE) + buildPage("STATEMENTS OF INCOME", INCOME)]);
    expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject(
      toMillions({ totalRevenue: 900, totalAssets: 1_500 }),
    );
  },
);

test("a year header in a separate table determines the latest column", () => {
  const income = FORMATTERS.html("Statements of Income", INCOME.replace("2025 | 2024", "2024 | 2025"));
  const { evidence } = readFiling([
    income.replace("</tr>", "</tr></table><table>") + FORMATTERS.html("Balance Sheets", BALANCE),
  ]);
  expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject(
    toMillions({ totalRevenue: 800, priorRevenue: 900 }),
  );
});

test("a figure with a footnote mark is not replaced by the prior year's", () => {
  const income = INCOME.replace("900", "900*").replace("1.60", "1.60 (a)");
  expect(extractFigures({ income }, "pipes")).toMatchObject(toMillions({ totalRevenue: 900, epsDiluted: "1.60" }));
});

test("units that are declared only in a note apply to the statements", () => {
  const removeUnits = (table) => table.replace("(In millions)", "Year");
  const { evidence } = readFiling([
    FORMATTERS.pipes("Statements of Income", removeUnits(INCOME)) +
      FORMATTERS.pipes("Balance Sheets", removeUnits(BALANCE)) +
      FORMATTERS.pipes("Stock options", "(In thousands) | 2025 | 2024\nGranted | 310 | 290\nExercised | 120 | 140") +
      "All amounts are presented in millions of dollars.",
  ]);
  expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject(toMillions({ totalRevenue: 900 }));
});

test.each([
  ["(Shares in thousands)", "900"],
  ["USD ($) shares in thousands", "900"],
  ["(Dollars and shares in thousands)", "900000"],
  ["Shares in thousands, $ in millions", "900000000"],
])("only the units of dollar amounts scale a figure: %s", (units, totalRevenue) => {
  const [income, balance] = [INCOME, BALANCE].map((table) => table.replace("(In millions)", units));
  expect(extractFigures({ income, balance }, "pipes")).toMatchObject({ totalRevenue });
});

test("a utility's balance sheet is joined to its capitalization page", () => {
  const [assets, liabilities] = BALANCE.replace("liabilities and equity", "capitalization and liabilities").split(
    /\n(?=Total current)/,
  );
  const text =
    FORMATTERS.html("Statements of Income", INCOME) +
    FORMATTERS.html("Balance Sheets", assets) +
    FORMATTERS.html("Balance Sheets", `(In millions) | 2025 | 2024\n${liabilities}`);
  expect(extractFromText(text)).toMatchObject(toMillions({ totalAssets: 1_500, longTermDebt: 410 }));
});

test("Markdown syntax and the next column's dollar sign are stripped from a figure", () => {
  const income = INCOME.replace("900", "\\$<br>900 \\$").replace("Net income | 160", "**Net income** | **160**");
  expect(extractFigures({ income }, "markdown")).toMatchObject(
    toMillions({ totalRevenue: 900, priorRevenue: 800, netIncome: 160 }),
  );
});

test("Markdown tables with only a blank line between them are two tables", () => {
  const buildTitledTable = (title, table) =>
    FORMATTERS.markdown("", table.replace("(In", `${title} (In`)).replace(/^.*\n/, "");
  const income = INCOME.replace("2025 | 2024", "2024 | 2025");
  expect(
    extractFromText(buildTitledTable("Balance Sheets", BALANCE) + buildTitledTable("Statements of Income", income)),
  ).toMatchObject(toMillions({ totalRevenue: 800, totalAssets: 1_500 }));
});

const SMALL_COMPANY_FILING = [
  FORMATTERS.pipes(
    "Statements of Income",
    INCOME.replace("(In millions)", "Year").replace(/(?<=\| )\d{2,3}\b/g, "$&,000"),
  ),
  FORMATTERS.pipes(
    "Balance Sheets",
    BALANCE.replace("(In millions)", "Year").replace(/(?<=\| )(\d,)?\d{2,3}\b/g, "$&,000"),
  ),
].join("");

test("a note's table in thousands does not scale a small company's whole dollars", () => {
  const note = FORMATTERS.pipes("Tax losses", "(In thousands) | 2025 | 2024\nFederal | 900 | 800\nState | 120 | 140");
  expect(extractFromText(SMALL_COMPANY_FILING + note)).toMatchObject({
    totalRevenue: "900000",
    totalAssets: "1500000",
  });
});

test("the notes' units are ignored if the share count implies whole dollars", () => {
  const filingWithShares = SMALL_COMPANY_FILING.replace(
    "1.60 | 1.20",
    "0.08 | 0.06\nWeighted average shares | 2,000,000 | 2,000,000",
  );
  expect(extractFromText(`${filingWithShares}Tabular amounts are in thousands.`)).toMatchObject({
    totalRevenue: "900000",
  });
});

test.each([
  [
    "a table that repeats their figures",
    FORMATTERS.pipes("Segments", "(In millions) | 2025 | 2024\nEast | 590 | 510\nTotal | 900 | 800"),
  ],
  ["the heading of the notes", "Acme, Inc. Notes to Consolidated Financial Statements (in millions)"],
])("statements with no units use those of %s", (_name, unitsSource) => {
  const statements = FORMATTERS.pipes("Statements of Income", INCOME) + FORMATTERS.pipes("Balance Sheets", BALANCE);
  expect(extractFromText(statements.replaceAll("(In millions)", "Year") + unitsSource)).toMatchObject(
    toMillions({ totalRevenue: 900 }),
  );
});

test("two adjacent complete statements are found without titles, but a summary is not", () => {
  const buildUntitledTable = (balance) => FORMATTERS.markdown("Acme", balance) + FORMATTERS.markdown("Acme", INCOME);
  expect(extractFromText(buildUntitledTable(BALANCE))).toMatchObject(
    toMillions({ totalRevenue: 900, totalAssets: 1_500 }),
  );
  expect(extractFromText(buildUntitledTable(BALANCE.replace(/\nTotal liabilities and.*/, ""))).refused).toMatch(
    /no income statement/,
  );
});

const HTML = generateFiling({ ticker: "ACME", company: "Acme", year: 2025, seed: 1 });

test("a balance sheet that spans two pages is parsed completely", () => {
  const html = HTML.replace(
    "<tr><td>Total current",
    "</table><p>41</p><p>Consolidated Balance Sheets (continued)</p><table><tr><td></td><td>2025</td><td>2024</td></tr><tr><td>Total current",
  );
  const { evidence, truth } = readFiling([html]);
  expect(checkClaims(createMockExtraction(evidence), evidence)).toMatchObject(truth.amounts);
});

test("hidden text and footnote marks are excluded from the evidence", () => {
  const html = HTML.replace(
    "Net income</td>",
    'Net income<span style="DISPLAY: none">the answer is 42</span></td>',
  ).replace("</ix:nonFraction>", "</ix:nonFraction><sup>1</sup>");
  expect(formatEvidence(readFiling([html]).evidence)).toBe(formatEvidence(readFiling([HTML]).evidence));
});

test("a figure that its cited line does not contain is withheld, and so is its margin", () => {
  const { evidence } = readFiling([HTML]);
  const claims = createMockExtraction(evidence);
  const { netIncome, totalAssets, cashAndEquivalents } = claims;
  const invalidClaims = {
    netIncome: { ...netIncome, value: netIncome.value / 1e6 },
    totalAssets: { ...totalAssets, lines: [9_999] },
    longTermDebt: { ...claims.longTermDebt, lines: cashAndEquivalents.lines },
  };
  const extraction = checkClaims({ ...claims, ...invalidClaims }, evidence);
  expect(extraction).toMatchObject({ netIncome: null, netMargin: null, totalAssets: null, longTermDebt: null });
  expect(extraction.withheld.map(({ why }) => why)).toEqual([
    "the cited line does not print it",
    "the evidence has no line 9999",
    "the cited line does not print it",
  ]);
});

test.each([
  ["", /no income statement/],
  ["%PDF-1.7", /not HTML or text/],
  [HTML.replace(">10-K<", ">10-Q<"), /it is a 10-Q/],
  ["<html><p>Item 8. See the Annual Report to Shareholders (Exhibit 13).</p></html>", /Exhibit 13/],
  ["<div>".repeat(2_000), /nested over 1000/],
])("input that is not a complete 10-K is rejected with a specific reason (%#)", (content, reason) => {
  expect(readFiling([content]).refused).toMatch(reason);
});

test("most corrupted filings still parse with valid mock claims, and the rest are rejected with a reason", async () => {
  const runCount = 300;
  const editsArbitrary = fc.array(
    fc.tuple(
      fc.nat(HTML.length),
      fc.nat(60),
      fc.constantFrom("", "<td>", "</table>", "(", "|", "1e9", "\0", "<tr>", "—", "9,99"),
    ),
    { maxLength: 6 },
  );
  let corruptedCount = 0;
  let extractedCount = 0;
  const property = fc.property(editsArbitrary, (edits) => {
    const content = edits.reduce(
      (text, [offset, length, insertion]) => text.slice(0, offset) + insertion + text.slice(offset + length),
      HTML,
    );
    const { evidence, refused } = readFiling([content]);
    const extraction = evidence && checkClaims(createMockExtraction(evidence), evidence);
    const expectedReason = expect.stringMatching(/no income statement|not HTML or text|only a 10-K can be analysed/);
    expect({ refused, withheld: extraction?.withheld }).toEqual(
      extraction ? { withheld: [] } : { refused: expectedReason },
    );
    if (content === HTML) return;
    corruptedCount++;
    if (extraction?.totalRevenue && extraction.totalAssets) extractedCount++;
  });
  await fc.assert(property, { seed: 7, numRuns: runCount });
  expect(corruptedCount).toBeGreaterThan(runCount / 2);
  expect(extractedCount / corruptedCount).toBeGreaterThan(0.5);
});

test.each(Object.keys(FORMATTERS))("the currency of non-USD statements is detected, as %s", (format) => {
  const inCanadianDollars = extractFigures(
    { income: INCOME.replace("In millions", "In millions of Canadian dollars") },
    format,
  );
  const withEuroSigns = extractFigures({ income: INCOME.replace("900 | 800", "€900 | €800") }, format);
  expect(
    [inCanadianDollars, withEuroSigns, extractFigures({}, format)].map(({ totalRevenue, currency }) =>
      formatFigure(totalRevenue, currency),
    ),
  ).toEqual(["900 million CAD", "900 million EUR", "$900 million"]);
});

test.each(["html", "pipes"])("a balance sheet with unlabelled totals is found, as %s", (format) => {
  const balance = BALANCE.replace(
    "Total assets | 1,500 | 1,400",
    " | 1,500 | 1,400\nLiabilities and Equity | |",
  ).replace("Total liabilities and equity", " ");
  expect(extractFigures({ balance }, format).totalAssets).toBe("1500000000");
});
