// The words by which analysts name each metric.
import type { MetricId } from "../metrics.ts";
import type { TextRange } from "./written-figure.ts";

export type Formula = "netCash" | "netDebt" | "rewardToRisk" | "shareholderReturns";

interface TermDefinition {
  /** What the term can mean. The figure's unit decides among them. It is empty for a quantity that no fact holds. */
  metrics: MetricId[];
  formula?: Formula;
}

export interface Term extends TextRange, TermDefinition {
  text: string;
}

export const MARGINS: MetricId[] = ["grossMargin", "operatingMargin", "netMargin", "freeCashFlowMargin"];
const AVERAGE = "(?: (?:simple )?(?:moving )?(?:average|avg|[sd]?ma|line)s?)";
const MOVE = "(?: (?:price |total )?(?:change|return|gain|move|loss|drop|decline|performance|momentum)s?)";
const FREE_CASH_FLOW = "(?:free cash ?flows?|fcf)";

function buildGrowthPattern(subject: string): string {
  return `(?:${subject}) (?:growth|decline|contraction)|(?:growth|increase|rise|decline|drop) in (?:${subject})`;
}

/** At one index the first pattern that matches wins, so a phrase precedes its first word. A space also matches a hyphen. */
const DEFINITIONS: [pattern: string, meaning: MetricId[] | Formula][] = [
  [
    "r&d|sg&a|ev/\\w+|ebitda(?: margin)?|peg|beta|vix|(?:treasur(?:y|ies)|(?:10|2|30) ?(?:year|yr|y)(?: treasur(?:y|ies))?)(?: yield(?:s|ing)?)?",
    [],
  ],
  [
    "inflation|cpi|unemployment|(?:interest|tax|funds) rates?|tariffs?|backlog|inventor(?:y|ies)|expenses?|costs(?! (?:more|less)\\b)|payout",
    [],
  ],
  [
    "confidence|probability|chance|odds|market share|margin of safety|current ratio|cost of \\w+|cagr|earnings yield",
    [],
  ],
  ["(?:reward|risk)(?: to |[/:]| )(?:reward|risk)(?: ratio)?|r[/:]r", "rewardToRisk"],
  ["net cash(?! (?:provided|from|generated|used))(?: position)?", "netCash"],
  ["net debt", "netDebt"],
  [
    "(?:buybacks|repurchases) (?:and|plus) dividends|dividends (?:and|plus) (?:share )?(?:buybacks|repurchases)|(?:shareholder|capital) returns",
    "shareholderReturns",
  ],
  [buildGrowthPattern("revenues?|sales|top line"), ["revenueGrowth"]],
  [buildGrowthPattern("eps|earnings per share"), ["epsGrowth"]],
  [buildGrowthPattern("net income|profits?"), ["netIncomeGrowth"]],
  [buildGrowthPattern("earnings"), ["netIncomeGrowth", "epsGrowth"]],
  ["(?:gross|operating|net)(?:,| and|/) ?(?:gross|operating|net)(?:,? and net|/net)? margins", MARGINS],
  ["gross (?:profit )?margins?|(?<=% )gross(?=[,.]| and)", ["grossMargin"]],
  ["(?:operating|op\\.?|ebit) (?:profit )?margins?|(?<=% )operating(?=[,.]| and)", ["operatingMargin"]],
  ["(?:net (?:profit |income )?|profit )margins?|(?<=% )net(?=[,.]| and)", ["netMargin"]],
  [`${FREE_CASH_FLOW} margins?`, ["freeCashFlowMargin"]],
  [`${FREE_CASH_FLOW} yields?`, ["freeCashFlowYield"]],
  ["margins?", MARGINS],
  ["returns? on (?:shareholders'? )?equity|roe", ["returnOnEquity"]],
  ["returns? on assets|roa", ["returnOnAssets"]],
  ["returns? on (?:invested )?capital|roic", ["returnOnInvestedCapital"]],
  ["debt(?: to | ?/ ?)equity|d/e|leverage", ["debtToEquity"]],
  ["p/?e|price(?: to | ?/ ?)earnings|earnings multiple", ["priceToEarnings"]],
  ["p/s|price(?: to | ?/ ?)sales", ["priceToSales"]],
  ["p/b|price(?: to | ?/ ?)book", ["priceToBook"]],
  ["market (?:cap|capitali[sz]ation|value)|mcap|market values", ["marketCap"]],
  ["enterprise value|ev", ["enterpriseValue"]],
  ["valuation|valued|multiple", ["marketCap", "priceToEarnings", "priceToSales"]],
  ["(?:eps|earnings) (?:estimate|consensus)s?|(?:consensus|estimated|expected) eps", ["epsEstimate"]],
  [
    "(?:revenue|sales) (?:estimate|consensus)s?|(?:consensus|estimated|expected) (?:revenue|sales)",
    ["revenueEstimate"],
  ],
  [
    "(?:eps |earnings )?(?:surprise|(?:beat|missed|miss)(?: (?:eps |earnings )?(?:estimates?|consensus|expectations))?)",
    ["epsSurprise"],
  ],
  ["estimates?|consensus|(?:street|analysts) (?:is |are )?look(?:s|ing)? for", ["epsEstimate", "revenueEstimate"]],
  ["eps|(?:earnings|loss|profit) per (?:diluted )?share", ["epsDiluted", "priceToEarnings"]],
  ["gross profits?", ["grossProfit"]],
  ["operating (?:income|profits?|earnings|loss)|income from operations|ebit", ["operatingIncome"]],
  ["net (?:income|profits?|earnings|loss)|bottom line|lost(?= \\$)", ["netIncome"]],
  ["earnings|earn(?:ed|s)|profits?", ["netIncome", "epsDiluted", "priceToEarnings"]],
  ["revenues?|sales|top line", ["revenue", "priceToSales"]],
  [`${FREE_CASH_FLOW}|free cash|cash burn`, ["freeCashFlow"]],
  ["operating cash(?: ?flows?)?|cash (?:flows? )?from operations|ocf", ["operatingCashFlow"]],
  ["cash (?:flows?|generation)", ["operatingCashFlow", "freeCashFlow"]],
  ["capex|capital (?:expenditures?|spending)", ["capitalExpenditure"]],
  ["(?:share |stock )?(?:buybacks?|repurchase[sd]?)|(?:bought|buying|buys) back", ["buybacks"]],
  ["dividend yields?", ["dividendYield"]],
  ["dividends?", ["dividendsPaid", "dividendYield"]],
  ["yield(?:s|ing)?", ["dividendYield", "freeCashFlowYield"]],
  ["cash(?: and (?:cash )?(?:equivalents|(?:short term )?investments))?|liquidity", ["cash"]],
  ["debt|borrowings|(?:it )?owes", ["debt"]],
  ["equity|book(?: value)?", ["equity", "priceToBook"]],
  ["assets", ["assets"]],
  ["shares outstanding|outstanding shares|share count", ["sharesOutstanding"]],
  ["short interest|(?:of (?:the |its )?)?float|sold short", ["shortInterest"]],
  ["days to cover", ["daysToCover"]],
  [
    "insiders?(?: (?:sales?|selling|buying|purchases?))?|(?:ceo|cfo|director|officer)s? (?:sold|bought)",
    ["insiderValue", "insiderShares"],
  ],
  ["rsi(?:[ (]?14\\b(?![.]\\d))?|relative strength index", ["rsi14"]],
  [`200 ?(?:day|d)${AVERAGE}?|200 ?[sd]?ma|s?ma ?200`, ["average200"]],
  [`50 ?(?:day|d)${AVERAGE}?|50 ?[sd]?ma|s?ma ?50`, ["average50"]],
  ["(?:(?:its |the )?(?:20 day )?(?:average|normal) )?volume", ["volumeRatio"]],
  [`20 ?(?:day|d)${AVERAGE}?|20 ?[sd]?ma|s?ma ?20`, ["average20"]],
  ["moving averages?", ["average20", "average50", "average200"]],
  ["52 ?(?:week|wk|w) range|traded between(?=.{0,50}\\b52)", ["low52Weeks", "high52Weeks"]],
  [
    "(?:52 ?(?:week|wk|w)|yearly|12 month|one year|its|their|the|(?<=\\d)) (?:highs?|peak)(?! \\w+(?:ity|ion|gin|th)\\b)",
    ["high52Weeks"],
  ],
  [
    "(?:52 ?(?:week|wk|w)|yearly|12 month|one year|its|their|the|(?<=\\d)) lows?(?! \\w+(?:ity|ion|gin|th)\\b)",
    ["low52Weeks"],
  ],
  [`(?:1|one) day${MOVE}?`, ["change1"]],
  [`(?:5|five) day${MOVE}?`, ["change5"]],
  [`(?:30|thirty) day${MOVE}?`, ["change30"]],
  [`(?:(?:12|twelve) month|(?:1|one) year|52 week)${MOVE}`, ["return12Months"]],
  ["volatility|vol", ["volatility"]],
  ["stop(?: loss)?|downside|risk(?:s|ing)", ["stop"]],
  ["(?:price |profit )?target(?:s|ing)?(?: price)?|price objective|upside|take profits?", ["target"]],
  ["(?:average|avg\\.?) (?:cost|entry|purchase price)|cost basis|(?:my|our) cost|bought at", ["averageCost"]],
  ["unreali[sz]ed (?:gain|loss|profit)", ["gain"]],
  ["weight(?:ing)?|allocat(?:ion|e|ing)|of (?:the |my |our )?(?:portfolio|account|capital|nav)", ["weight", "amount"]],
  ["position|stake|holding(?= is)|order|notional|(?:purchase|trade|buy) costs", ["weight", "amount", "quantity"]],
  ["growth", ["revenueGrowth", "netIncomeGrowth", "epsGrowth"]],
  ["(?:share |stock )?price[ds]?|trad(?:es|ing|ed)(?! days?)|clos(?:e|ed|ing)(?! to)|stock|entry", ["price"]],
  ["shares?", ["quantity", "insiderShares", "sharesOutstanding", "price", "amount"]],
];

const TERM = new RegExp(String.raw`\b(?:${DEFINITIONS.map(([pattern]) => `(${pattern})`).join("|")})(?![a-z\d])`, "gi");

export function findTerms(sentence: string): Term[] {
  return [...sentence.replace(/[-‑]/g, " ").matchAll(TERM)].map((match) => {
    const index = match.findIndex((group, groupIndex) => groupIndex > 0 && group !== undefined) - 1;
    const meaning = DEFINITIONS[index]?.[1] ?? [];
    return {
      start: match.index,
      end: match.index + match[0].length,
      text: match[0].toLowerCase(),
      ...(typeof meaning === "string" ? { metrics: [], formula: meaning } : { metrics: meaning }),
    };
  });
}
