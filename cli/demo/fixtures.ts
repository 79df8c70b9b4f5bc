// The demo's synthetic prices and personas.
import type { Mode } from "../../domain/deliberation/deliberation.ts";
import type { PriceImport } from "../../domain/market/price-import.ts";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import type { FactsImport } from "../../domain/research/facts-import.ts";
import { generateCompanyFacts } from "../../domain/research/synthetic.ts";

const DATE_RANGE = { from: "2024-01-02", to: "2026-12-31" };

/** No exchange uses the suffix .DEMO, so these tickers cannot be mistaken for real ones. */
const COMPANIES = [
  { ticker: "ACME.DEMO", company: "Acme Robotics", firstPrice: 42, drift: 0.22, volatility: 0.3 },
  { ticker: "BOLT.DEMO", company: "Bolt Batteries", firstPrice: 18, drift: 0.3, volatility: 0.45 },
  { ticker: "CRUX.DEMO", company: "Crux Software", firstPrice: 130, drift: 0.12, volatility: 0.28 },
  { ticker: "DUNE.DEMO", company: "Dune Mining", firstPrice: 64, drift: -0.08, volatility: 0.35 },
  { ticker: "ECHO.DEMO", company: "Echo Grocers", firstPrice: 77, drift: 0.06, volatility: 0.16 },
  { ticker: "FERN.DEMO", company: "Fern Health", firstPrice: 95, drift: 0.1, volatility: 0.22 },
];

export const SYNTHETIC_INDEX = "^DEMO";

const BAD_BAR = { ticker: "DUNE.DEMO", date: "2026-12-15" };

/** Sets one bar's low to 0.01, so that the demo has a record for `prices review`. */
function injectBadBar(ticker: string, content: string): string {
  if (ticker !== BAD_BAR.ticker) return content;
  return content.replace(new RegExp(`^(${BAD_BAR.date}(?:,[^,]*){4}),[^,]*`, "m"), "$1,0.01");
}

export function generateDemoFiles(): PriceImport["files"] {
  const index = { ticker: SYNTHETIC_INDEX, company: "Demo index", firstPrice: 1_000, drift: 0.1, volatility: 0.15 };
  return [...COMPANIES, index].map((company, seed) => ({
    name: `${company.ticker}.csv`,
    content: injectBadBar(
      company.ticker,
      generatePriceFile({ ...company, ...DATE_RANGE, seed, company: `${company.company} (invented)` }),
    ),
  }));
}

export function generateDemoFundamentals(): FactsImport["files"] {
  return COMPANIES.map((company, seed) => {
    const facts = generateCompanyFacts({ ...company, ...DATE_RANGE, seed, company: `${company.company} (invented)` });
    return { name: `${company.ticker}.json`, content: JSON.stringify(facts), encoding: "utf8" };
  });
}

export function buildDemoPersona(mode: Mode, watchlist: string[]): string {
  return [
    `name: Demo ${mode}`,
    "strategy_prompt: Buy what has risen most in 30 days, with a quarter of the portfolio each. Sell what fades.",
    "initial_amount: 10000",
    "num_initial_trades: 3",
    "llm_provider: mock",
    "run_frequency: weekly",
    `agent_mode: ${mode}`,
    `watchlist: ${JSON.stringify(watchlist)}`,
  ].join("\n");
}
