// Generates seeded synthetic SEC companyfacts for the demo, tests and benchmarks.
import { addDays, toUtcDate, type IsoDate } from "../core/dates.ts";
import { createNormalSampler, createUniformSampler } from "../core/random.ts";

export interface SyntheticCompanyOptions {
  company: string;
  seed: number;
  /** The date of `firstPrice`. The statements start two fiscal years earlier, so that growth is known on it. */
  from: IsoDate;
  /** The last filing date. A later `to` adds filings and changes no earlier one. */
  to: IsoDate;
  /** Sets the share count, so that the P/E on `from` is plausible. */
  firstPrice: number;
  /** The annual growth of revenue, as a fraction. Default: a seeded value. */
  drift?: number;
}

interface SyntheticFact {
  start?: IsoDate;
  end: IsoDate;
  val: number;
  accn: string;
  fy: number;
  fp: string;
  form: string;
  filed: IsoDate;
}

type Taxonomy = Record<string, { units: Record<string, SyntheticFact[]> }>;

/** It has no `cik`, so no figure links to a real filer. */
export interface SyntheticCompanyFacts {
  entityName: string;
  facts: { dei: Taxonomy; "us-gaap": Taxonomy };
}

type Amounts = Record<string, number>;

interface Quarter {
  start: IsoDate;
  end: IsoDate;
  income: Amounts;
  cashFlow: Amounts;
  balance: Amounts;
  shareCount: number;
}

const HISTORY_YEARS = 2;
const TAX_RATE = 0.21;
const FILING_DELAY_DAYS = { "10-Q": 35, "10-K": 50 };

function roundToThousands(amounts: Amounts): Amounts {
  return Object.fromEntries(Object.entries(amounts).map(([tag, value]) => [tag, Math.round(value / 1_000) * 1_000]));
}

function sumAmounts(amountsList: readonly Amounts[]): Amounts {
  const totals: Amounts = {};
  for (const amounts of amountsList)
    for (const [tag, value] of Object.entries(amounts)) totals[tag] = (totals[tag] ?? 0) + value;
  return totals;
}

/** Returns calendar quarters, of which the first starts a year and the last ends by `to`. */
function generateQuarters({ seed, from, to, firstPrice, drift }: SyntheticCompanyOptions): Quarter[] {
  const sampleUniform = createUniformSampler(seed);
  const sampleNormal = createNormalSampler(seed + 1);
  const sampleBetween = (min: number, max: number): number => min + (max - min) * sampleUniform();
  const seededGrowth = sampleBetween(-0.05, 0.3);
  const growth = drift ?? seededGrowth;
  const grossMargin = sampleBetween(0.3, 0.7);
  const operatingMargin = grossMargin * sampleBetween(0.2, 0.5);
  const capitalIntensity = operatingMargin * sampleBetween(0.1, 0.5);
  const payoutRatio = sampleBetween(0.05, 0.35);
  let revenue = sampleBetween(2e8, 4e9);
  let equity = revenue * sampleBetween(1.5, 4);
  const debt = equity * sampleBetween(0.1, 1.1);
  const annualIncome = 4 * revenue * operatingMargin * (1 - TAX_RATE) * (1 + growth) ** (HISTORY_YEARS - 0.5);
  let shareCount = (annualIncome * sampleBetween(10, 22) * (1 + 2 * growth)) / firstPrice;
  const firstYear = Number(from.slice(0, 4)) - HISTORY_YEARS - 1;
  revenue /= 1 + growth;
  const quarters: Quarter[] = [];
  for (let month = 0; toUtcDate(Date.UTC(firstYear, month + 3, 0)) <= to; month += 3) {
    revenue *= (1 + growth) ** 0.25 * Math.exp(0.02 * sampleNormal());
    const operatingIncome = revenue * operatingMargin * (1 + 0.08 * sampleNormal());
    const pretaxIncome = operatingIncome - debt * 0.01;
    const netIncome = pretaxIncome * (1 - TAX_RATE);
    const dividends = Math.max(0, netIncome) * payoutRatio;
    const buybacks = Math.max(0, netIncome) * 0.25;
    equity += netIncome - dividends - buybacks;
    shareCount *= 0.997;
    quarters.push({
      start: toUtcDate(Date.UTC(firstYear, month, 1)),
      end: toUtcDate(Date.UTC(firstYear, month + 3, 0)),
      income: roundToThousands({
        Revenues: revenue,
        GrossProfit: revenue * grossMargin * (1 + 0.01 * sampleNormal()),
        OperatingIncomeLoss: operatingIncome,
        IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest: pretaxIncome,
        IncomeTaxExpenseBenefit: pretaxIncome * TAX_RATE,
        NetIncomeLoss: netIncome,
      }),
      cashFlow: roundToThousands({
        NetCashProvidedByUsedInOperatingActivities: netIncome * (1.25 + 0.15 * sampleNormal()),
        PaymentsToAcquirePropertyPlantAndEquipment: revenue * capitalIntensity,
        PaymentsForRepurchaseOfCommonStock: buybacks,
        PaymentsOfDividends: dividends,
      }),
      balance: roundToThousands({
        Assets: equity + debt + revenue,
        Liabilities: debt + revenue,
        StockholdersEquity: equity,
        CashAndCashEquivalentsAtCarryingValue: equity * 0.25,
        LongTermDebtNoncurrent: debt * 0.9,
        LongTermDebtCurrent: debt * 0.1,
      }),
      shareCount: Math.round(shareCount),
    });
  }
  return quarters;
}

/** As in real filings, a 10-Q has cash flows only for the year to date, and a 10-K has no fourth quarter. */
export function generateCompanyFacts(options: SyntheticCompanyOptions): SyntheticCompanyFacts {
  const facts: SyntheticCompanyFacts["facts"] = { dei: {}, "us-gaap": {} };
  const quarters = generateQuarters(options);
  for (const [index, { end, balance, shareCount }] of quarters.entries()) {
    const quarterNumber = (index % 4) + 1;
    const form = quarterNumber === 4 ? "10-K" : "10-Q";
    const filed = addDays(end, FILING_DELAY_DAYS[form]);
    // The first year appears only as the comparative periods of the second.
    if (index < 4 || filed > options.to) continue;
    const accn = `0000000000-${filed.slice(2, 4)}-${String(index).padStart(6, "0")}`;
    const filing = { accn, fy: Number(end.slice(0, 4)), fp: form === "10-K" ? "FY" : `Q${quarterNumber}`, form, filed };

    const addFacts = (amounts: Amounts, unit: string, period: { start?: IsoDate; end: IsoDate }): void => {
      for (const [tag, val] of Object.entries(amounts)) {
        const { units } = (facts[tag.startsWith("Entity") ? "dei" : "us-gaap"][tag] ??= { units: {} });
        (units[unit] ??= []).push({ ...period, val, ...filing });
      }
    };
    const addPeriod = (lastIndex: number, quarterCount: number): void => {
      const included = quarters.slice(lastIndex + 1 - quarterCount, lastIndex + 1);
      const period = { start: (included[0] as Quarter).start, end: (included.at(-1) as Quarter).end };
      const income = sumAmounts(included.map((quarter) => quarter.income));
      const averageCount = Math.round(
        included.reduce((total, quarter) => total + quarter.shareCount, 0) / quarterCount,
      );
      const eps = Number(((income["NetIncomeLoss"] as number) / averageCount).toFixed(2));
      addFacts(income, "USD", period);
      addFacts({ EarningsPerShareDiluted: eps }, "USD/shares", period);
      addFacts({ WeightedAverageNumberOfDilutedSharesOutstanding: averageCount }, "shares", period);
      if (quarterCount === quarterNumber) addFacts(sumAmounts(included.map(({ cashFlow }) => cashFlow)), "USD", period);
    };

    for (const lastIndex of [index - 4, index]) {
      addPeriod(lastIndex, quarterNumber);
      if (quarterNumber === 2 || quarterNumber === 3) addPeriod(lastIndex, 1);
    }
    addFacts(balance, "USD", { end });
    addFacts({ EntityCommonStockSharesOutstanding: shareCount }, "shares", { end: addDays(filed, -7) });
  }
  return { entityName: options.company, facts };
}
