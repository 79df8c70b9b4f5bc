// Benchmarks of every command, route and page, at a typical data size and at ten times that size.
import pLimit from "p-limit";
import { addDays } from "../domain/core/dates.ts";
import { launchBrowser } from "../tests/support/browser.ts";
import type { CliFixture } from "../tests/support/cli.ts";
import { startFakeModels } from "../tests/support/fake-models.ts";
import { respondAsAnalyst, runEveryJob } from "../tests/support/jobs.ts";
import { buildPersonaYaml, type Json, type Rest } from "../tests/support/rest.ts";
import { generatePriceFiles, sampleDurations, measureDuration, runWithServer } from "./harness.ts";

const BASE_SIZE = { portfolios: 5, trades: 200, tickers: 12, headlines: 500, filingYears: 1 };
const LARGE_SCALE = 10;

type Timings = Map<string, number>;
type Ids = Record<"runs" | "proposals" | "backtests" | "analyses" | "evaluations" | "optimizations" | "skills", string>;
type CliRunner = (...args: string[]) => Promise<Json>;

const maskIds = (name: string): string => name.replace(/\b\w+-[0-9a-f]{12}/g, "ID").slice(0, 60);

/** Populates the home by running each write command once through `runCli`, which times it. */
async function populateHome(rest: Rest, cli: CliFixture, scale: number, runCli: CliRunner): Promise<Ids> {
  const tickers = Array.from({ length: BASE_SIZE.tickers * scale }, (_, index) => `T${index}`);
  await runCli(
    "prices",
    "import",
    ...Object.entries(generatePriceFiles([...tickers, "SPY"], "2020-01-01")).map(([name, content]) =>
      cli.write(name, content),
    ),
  );
  const headlines = Array.from(
    { length: BASE_SIZE.headlines * scale },
    (_, index) => `T${index % 9},${addDays("2024-01-01", index % 400)},Headline ${index}`,
  );
  await runCli("news", "import", cli.write("news.csv", ["ticker,date,title", ...headlines].join("\n")));
  const trades = Array.from({ length: BASE_SIZE.trades * scale }, (_, index) => ({
    ticker: tickers[(index >> 1) % tickers.length],
    action: index % 2 ? "SELL" : "BUY",
    quantity: 10,
    price: 50 + (index % 7),
    timestamp: addDays("2019-06-01", Math.floor((index * LARGE_SCALE) / scale)),
  }));
  const holdings = tickers.slice(0, tickers.length / 2).map((ticker) => ({ ticker, quantity: 10, avg_price: 50 }));
  const state = JSON.stringify({ cash: 500_000, trades, holdings });
  const yaml = buildPersonaYaml({
    llm_provider: "mock",
    agent_mode: "debate",
    run_frequency: "monthly",
    watchlist: tickers.slice(-12),
  });
  await runCli("portfolio", "add", cli.write("p.yaml", yaml), "--state", cli.write("state.json", state));
  await pLimit(2).map(Array(BASE_SIZE.portfolios * scale - 1).keys(), (index) =>
    rest.post("/portfolios", { id: `p${index}`, yaml, state }),
  );

  await runCli("approve", (await runCli("run", "p")).proposal.id);
  await runCli("reject", (await rest.run("p0")).proposal.id);
  await runCli("trade", "p", "buy", "1", "T0");
  await runCli(
    "guidance",
    "remove",
    "p",
    (await runCli("guidance", "add", "p", "No tech", "--until", "2030-01-01")).id,
  );
  for (const commandLine of [
    "portfolio clone p copy",
    "portfolio archive copy",
    "portfolio restore copy",
    "schedule pause p",
    "schedule resume p",
  ])
    await runCli(...commandLine.split(" "));
  const run = await rest.run("p1");
  const backtest = await runCli(
    "backtest",
    "--start",
    "2021-01-04",
    "--end",
    "2025-01-01",
    "--tickers",
    tickers.slice(0, 3 * scale).join(),
  );
  await runCli("backtest", "replay", `backtests/${backtest.id}.manifest.json`);
  const { analysis, evaluation, optimization } = await runEveryJob(cli, BASE_SIZE.filingYears * scale, runCli);
  for (const commandLine of [
    `skills promote ${optimization.bestId}`,
    "skills rollback",
    "skills export skills",
    "skills import skills",
    `optimize export ${optimization.id} results`,
  ])
    await runCli(...commandLine.split(" "));
  return {
    runs: run.id,
    proposals: run.proposal.id,
    backtests: backtest.id,
    analyses: analysis.id,
    evaluations: evaluation.id,
    optimizations: optimization.id,
    skills: optimization.bestId,
  };
}

function listReadCommands(ids: Ids): string[] {
  return `portfolio list, portfolio show p, portfolio performance p, portfolio reflect p, portfolio ledger p, portfolio export p,
    schedule list, schedule slots p, guidance list p, run p --dry-run, runs, logs ${ids.runs}, proposals, backtest list,
    backtest show ${ids.backtests}, backtest logs ${ids.backtests} T0 2021-01-04, filing list, filing show ${ids.analyses},
    skills list, skills diff ${ids.skills}, optimize list, optimize show ${ids.optimizations}, kalshi sql from(v_latest_markets),
    kalshi scan, kalshi proposals, kalshi portfolio, kalshi scorecard, prices list, prices show T0, open, status, doctor, spend,
    alerts`.split(/,\s+/);
}

/**
 * Times every GET route in the OpenAPI document, and the read-only POST routes. Other routes are timed through their
 * commands.
 */
async function measureRoutes(rest: Rest, ids: Ids, timings: Timings): Promise<void> {
  const [[conversation], [kalshi], { paths }] = await Promise.all(
    ["/kalshi/conversations", "/kalshi/proposals", "/openapi.json"].map((path) => rest.get(path)),
  );
  const idByResource: Record<string, string> = {
    ...ids,
    portfolios: "p",
    conversations: conversation.id,
    "kalshi/proposals": kalshi.id,
  };
  const getPaths = Object.keys(paths)
    .filter((path) => paths[path].get && !path.includes("receipts"))
    .map((path) =>
      path
        .replace(/((?:kalshi\/(?=prop))?\w+)\/\{id\}/, (_, resource: string) => `${resource}/${idByResource[resource]}`)
        .replace("{ticker}", "T0")
        .replace("{date}", "2021-01-04")
        .replace(/listings$/, "$&?search=T1"),
    );
  const postBodies = {
    "/api/personas/check": { yaml: buildPersonaYaml({ llm_provider: "mock" }), portfolioId: "p", preview: true },
    "/api/backtests/estimate": { tickers: ["T0", "T1", "T2"], start: "2021-01-04", end: "2025-01-01" },
    [`/api/proposals/${ids.proposals}/trial`]: {},
  };
  const headers = { authorization: `Bearer ${rest.token}` };
  for (const path of [...getPaths, "/metrics", "/healthz", ...Object.keys(postBodies)]) {
    const request = path in postBodies ? { method: "POST", body: JSON.stringify(postBodies[path]) } : { method: "GET" };
    const callRoute = async (): Promise<void> => {
      const response = await fetch(rest.url + path, { headers, ...request });
      const body = await response.text();
      if (!response.ok) throw new Error(`${request.method} ${path} returned HTTP ${response.status}: ${body}`);
    };
    timings.set(
      maskIds(`${request.method} ${path}`),
      (await sampleDurations(5, () => measureDuration(callRoute), 1)).median,
    );
  }
}

async function measurePages(rest: Rest, ids: Ids, timings: Timings): Promise<void> {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await page.goto(rest.url + (await rest.post("/sign-in-links")).path);
    await page.getByText("Leaderboard").waitFor();
    const paths = `/ /review /review/${ids.proposals} /new /portfolios/p /portfolios/p/edit /runs/${ids.runs} /backtests
      /backtests/${ids.backtests} /filings /filings/${ids.analyses} /experiments /experiments/${ids.optimizations} /system`;
    for (const path of paths.split(/\s+/)) {
      const loadPage = async (): Promise<void> => {
        await page.goto(rest.url + path);
        await page.locator("main:has(h1):not(:has(.loading))").waitFor();
      };
      timings.set(maskIds(`page ${path}`), (await sampleDurations(3, () => measureDuration(loadPage), 0)).median);
    }
  } finally {
    await browser.close();
  }
}

async function measureAllInterfaces(scale: number): Promise<Timings> {
  const timings: Timings = new Map();
  const models = await startFakeModels();
  models.script = respondAsAnalyst;
  await runWithServer({ ...models.env, KALSHI_TRADING: "invented" }, async (rest, cli) => {
    const runTimedCli: CliRunner = async (...args) => {
      let result: Json;
      const name = maskIds(`council ${args.slice(0, 3).join(" ")}`);
      timings.set(name, await measureDuration(async () => (result = await cli.json(...args))));
      return result;
    };
    const ids = await populateHome(rest, cli, scale, runTimedCli);
    await measureRoutes(rest, ids, timings);
    for (const commandLine of listReadCommands(ids)) await runTimedCli(...commandLine.split(" "));
    await measurePages(rest, ids, timings);
  }).finally(() => models.close());
  return timings;
}

export async function benchmarkInterfaces(): Promise<void> {
  const baseTimings = await measureAllInterfaces(1);
  const largeTimings = await measureAllInterfaces(LARGE_SCALE);
  const formatMs = (value: number | undefined): string => `${value?.toFixed(0)} ms`.padStart(10);
  for (const [name, value] of baseTimings)
    console.log(`${name.padEnd(62)}${formatMs(value)}${formatMs(largeTimings.get(name))}`);
}
