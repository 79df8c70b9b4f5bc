// Renders the market sections of a portfolio's brief, and lists the data that is missing.
import { addDays, countDaysBetween, type IsoDate } from "../../domain/core/dates.ts";
import { formatCount, toSingleLine, formatPercent } from "../../domain/core/text.ts";
import type { BriefSection } from "../../domain/deliberation/deliberation.ts";
import { MACRO_SERIES, mapLookupResult, type LookupResult } from "../../domain/market/market.ts";
import type { CompanyFacts, Earnings, InsiderTrade } from "../../domain/market/research.ts";
import type { TickerBrief, MarketBrief } from "../../domain/portfolio/brief.ts";
import { listFacts, type Fact } from "../../domain/research/fact.ts";
import { formatCompact } from "../../domain/research/format.ts";
import { describeMacroReading } from "../market/macro.ts";
import { describeTechnicals, TECHNICALS_LEGEND, describeLongTermFigures } from "../market/technicals.ts";
import { FUNDAMENTALS_LEGEND, listFundamentalsRowFacts, formatFundamentalsRow } from "../research/fundamentals-text.ts";

const HIGH_SHORT_INTEREST = 0.1;
const RECENT_DAYS = 180;
const MAX_LISTED_SUBJECTS = 8;

/** A line of text, null if there is nothing to report, or the reason why the data is missing. */
type Finding = LookupResult<string | null>;

function describeCompanyFact<Key extends Exclude<keyof CompanyFacts, "isCompany">>(
  { company }: TickerBrief,
  key: Key,
  describe: (fact: NonNullable<CompanyFacts[Key]>) => string | null,
): Finding {
  return mapLookupResult(company, (facts): Finding => {
    const fact = facts[key];
    if (fact !== null) return { value: describe(fact) };
    return facts.isCompany ? { missing: "the source has none" } : { value: null };
  });
}

function describeEarnings({ dates, epsEstimate, revenueEstimate, currency }: Earnings, today: IsoDate): string {
  const firstDate = dates[0];
  const lastDate = dates.at(-1);
  if (firstDate === undefined || lastDate === undefined || lastDate < today) return "no date announced";
  const dateText = firstDate === lastDate ? firstDate : `between ${firstDate} and ${lastDate}`;
  return [
    `${dateText}, in ${formatCount(Math.max(0, countDaysBetween(today, firstDate)), "day")}`,
    ...(epsEstimate === null ? [] : [`EPS estimate ${epsEstimate.toFixed(2)}`]),
    ...(revenueEstimate === null
      ? []
      : [`revenue estimate ${formatCompact(revenueEstimate)}${currency ? ` ${currency}` : ""}`]),
    ...(currency && currency !== "USD" ? [`the company reports in ${currency}`] : []),
  ].join(", ");
}

function describeInsiders(trades: InsiderTrade[], since: IsoDate, maxItems: number): string {
  const recent = trades.filter(({ date }) => date >= since);
  const buys = recent.filter(({ kind }) => kind === "buy");
  const sells = recent.filter(({ kind }) => kind === "sell");
  // Buys are rare and the most informative, so they are listed before sells, awards and gifts.
  const tradeDescriptions = [...new Set([...buys, ...sells, ...recent])].slice(0, maxItems).map((trade) => {
    const valueText = trade.value ? ` for $${formatCompact(trade.value)}` : "";
    const insiderLabel = `${toSingleLine(trade.name, 40)} (${toSingleLine(trade.role, 40)})`;
    return `${trade.date} ${insiderLabel} ${trade.kind} ${formatCompact(trade.shares)} shares${valueText}`;
  });
  return [`${formatCount(buys.length, "buy")} and ${formatCount(sells.length, "sell")}`, ...tradeDescriptions].join(
    "; ",
  );
}

interface SectionSpec {
  id: string;
  title: string;
  legend?: string;
  findings: [subject: string, finding: Finding][];
}

function buildSectionSpecs(
  { annualReports, date: today, tickers, macro }: MarketBrief,
  maxItems: number,
): SectionSpec[] {
  const since = addDays(today, -RECENT_DAYS);
  const mapTickers = (getFinding: (ticker: TickerBrief) => Finding): SectionSpec["findings"] =>
    tickers.map((ticker) => [ticker.ticker, getFinding(ticker)]);
  const describeRecentItems = <Item extends { date: IsoDate }>(
    items: LookupResult<Item[]>,
    describe: (item: Item) => string,
  ): Finding =>
    mapLookupResult(items, (allItems) => {
      const recent = allItems.filter(({ date }) => date >= since).slice(0, maxItems);
      return { value: recent.map((item) => `${item.date} ${describe(item)}`).join("; ") || "none lately" };
    });
  return [
    {
      id: "macro",
      title: "Macro",
      findings: MACRO_SERIES.map(({ ticker, label, kind }) => [
        label,
        mapLookupResult(macro(ticker), (reading) => ({ value: describeMacroReading(kind, reading, today) })),
      ]),
    },
    {
      id: "technicals",
      title: "Technicals",
      legend: TECHNICALS_LEGEND,
      findings: mapTickers(({ technicals, priceFigures }) =>
        mapLookupResult(technicals, (figures) => ({
          value: [describeTechnicals(figures), ...(priceFigures ? describeLongTermFigures(priceFigures) : [])].join(
            ", ",
          ),
        })),
      ),
    },
    {
      id: "fundamentals",
      title: "Fundamentals",
      legend: FUNDAMENTALS_LEGEND,
      findings: mapTickers(({ fundamentals }) =>
        fundamentals
          ? mapLookupResult(fundamentals, (row) => ({ value: formatFundamentalsRow(row) }))
          : { value: null },
      ),
    },
    {
      id: "short-interest",
      title: `Short interest over ${formatPercent(HIGH_SHORT_INTEREST)} of float`,
      findings: mapTickers((ticker) =>
        describeCompanyFact(ticker, "shortInterest", ({ shareOfFloat, daysToCover }) => {
          const daysToCoverText = daysToCover === null ? "" : `, ${daysToCover} days to cover`;
          return shareOfFloat > HIGH_SHORT_INTEREST ? `${formatPercent(shareOfFloat)}${daysToCoverText}` : null;
        }),
      ),
    },
    {
      id: "earnings",
      title: "Next earnings",
      findings: mapTickers((ticker) =>
        describeCompanyFact(ticker, "earnings", (earnings) => describeEarnings(earnings, today)),
      ),
    },
    {
      id: "filings",
      title: "SEC filings",
      findings: mapTickers(({ filings }) =>
        describeRecentItems(filings, ({ form, about: description }) => toSingleLine(`${form} ${description}`, 120)),
      ),
    },
    {
      id: "10-k",
      title: "Briefs on the latest 10-K",
      findings: mapTickers(({ ticker }) => ({ value: annualReports.get(ticker) ?? null })),
    },
    {
      id: "insiders",
      title: `Insider trades in ${RECENT_DAYS} days`,
      findings: mapTickers((ticker) =>
        describeCompanyFact(ticker, "insiderTrades", (allItems) => describeInsiders(allItems, since, maxItems)),
      ),
    },
    {
      id: "analysts",
      title: "Analyst ratings",
      findings: mapTickers((ticker) =>
        describeCompanyFact(
          ticker,
          "ratings",
          ({ strongBuy, buy, hold, sell, strongSell }) =>
            `${strongBuy} strong buy, ${buy} buy, ${hold} hold, ${sell} sell, ${strongSell} strong sell`,
        ),
      ),
    },
    {
      id: "news",
      title: "Headlines",
      findings: mapTickers(({ headlines }) =>
        describeRecentItems(
          headlines,
          ({ title, publisher }) => `"${toSingleLine(title, 160)}" (${toSingleLine(publisher, 40)})`,
        ),
      ),
    },
  ];
}

/** Returns one line for each distinct cause of missing data, with the affected sections and tickers. */
function describeMissingData(specs: readonly SectionSpec[]): string[] {
  const gaps = specs.flatMap(({ id, findings }) => {
    const missingFindings = findings.filter(([, finding]) => finding.missing !== undefined);
    return [...Map.groupBy(missingFindings, ([, finding]) => toSingleLine(finding.missing ?? "", 200))].map(
      ([cause, affected]) => {
        const names = affected.slice(0, MAX_LISTED_SUBJECTS).map(([subject]) => subject);
        const overflowText =
          affected.length > MAX_LISTED_SUBJECTS ? ` and ${affected.length - MAX_LISTED_SUBJECTS} more` : "";
        return {
          cause,
          label: affected.length === findings.length ? id : `${id} (${names.join(", ")}${overflowText})`,
        };
      },
    );
  });
  return [...Map.groupBy(gaps, ({ cause }) => cause)].map(
    ([cause, affected]) => `${affected.map(({ label }) => label).join(", ")}: ${cause}`,
  );
}

/** Returns the sections that have data, with up to `maxItems` items for each ticker, and a list of the missing data. */
export function buildMarketSections(
  brief: MarketBrief,
  maxItems: number,
): { sections: BriefSection[]; missing: string[] } {
  const specs = buildSectionSpecs(brief, maxItems);
  const sections = specs.flatMap(({ id, title, legend, findings }): BriefSection[] => {
    const lines = findings.flatMap(([subject, { value }]) => (value ? `- ${subject}: ${value}` : []));
    return lines.length > 0 ? [{ id, text: [`## ${title}`, ...(legend ? [legend] : []), ...lines].join("\n") }] : [];
  });
  return { sections, missing: describeMissingData(specs) };
}

/** Returns the figures behind the sections, for the check of a model's reasoning. */
export function listMarketFacts({ tickers }: MarketBrief): Fact[] {
  return tickers.flatMap(({ ticker, quote, technicals, priceFigures, fundamentals, company }) => {
    const { earnings, shortInterest } = company.value ?? {};
    const figures = {
      price: quote.value && Number(quote.value.price),
      epsEstimate: earnings?.epsEstimate,
      revenueEstimate: earnings?.revenueEstimate,
      shortInterest: shortInterest?.shareOfFloat,
      daysToCover: shortInterest?.daysToCover,
    };
    return [
      ...listFacts(ticker, figures),
      ...listFacts(ticker, priceFigures ?? {}, technicals.value?.date),
      ...(fundamentals?.value ? listFundamentalsRowFacts(fundamentals.value) : []),
    ];
  });
}
