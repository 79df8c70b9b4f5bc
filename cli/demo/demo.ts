// The `demo` command, which runs every feature in a separate home directory.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { addDays } from "../../domain/core/dates.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { formatCount } from "../../domain/core/text.ts";
import { MODES } from "../../domain/deliberation/deliberation.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { MOCK_LABEL } from "../../domain/llm/label.ts";
import type { PriceImport } from "../../domain/market/price-import.ts";
import type { Run } from "../../domain/portfolio/run.ts";
import { stopOrphanedProcesses } from "../../stack/children.ts";
import { lockHome, ensurePrivateDirectory } from "../../stack/home.ts";
import { followBacktest } from "../backtest/backtest.ts";
import { renderReport } from "../backtest/render.ts";
import {
  toIdParameter,
  createClient,
  loadCurrentSettings,
  readJson,
  createSignInLink,
  type Client,
} from "../client.ts";
import { followJob } from "../jobs.ts";
import { readPriceFiles, uploadPrices } from "../market.ts";
import {
  joinParagraphs,
  printOutput,
  writeStatusMessage,
  quoteShellWord,
  renderTable,
  type Output,
} from "../output.ts";
import { renderPortfolio } from "../portfolio/portfolios.ts";
import { followRun } from "../portfolio/runs.ts";
import { followCollection } from "../prediction/data.ts";
import { followEvents } from "../prediction/events.ts";
import { renderIssues } from "../price-review.ts";
import { buildAnalysisOutput } from "../research/analysis.ts";
import { uploadFundamentals } from "../research/facts-import.ts";
import { renderScreen } from "../research/screen.ts";
import { renderOrders, renderProposal } from "../review/render.ts";
import { runWithService } from "../server.ts";
import { buildDemoPersona, SYNTHETIC_INDEX, generateDemoFiles, generateDemoFundamentals } from "./fixtures.ts";
import { replayHistory } from "./history.ts";
import { runDemoResearch } from "./research.ts";

const MAX_WATCHLIST_SIZE = 30;
const BACKTEST_TICKER_COUNT = 3;

/**
 * Creates an empty home directory under `COUNCIL_HOME`, and returns settings without the user's servers or API keys.
 */
async function createDemoSettings(isSynthetic: boolean): Promise<Settings> {
  const { COUNCIL_HOME: defaultHome, COUNCIL_AS_OF, COUNCIL_PORT } = loadCurrentSettings();
  const home = join(defaultHome, "demo");
  const markerPath = join(home, "is-demo");
  if (existsSync(home)) {
    if (!existsSync(markerPath))
      throw new DomainError(
        "conflict",
        `${home} is not the demo's home directory: it has no is-demo file. Move it, or set COUNCIL_HOME.`,
      );
    const lock = lockHome(home);
    await stopOrphanedProcesses(home).finally(() => lock.release());
    rmSync(home, { recursive: true });
  }
  ensurePrivateDirectory(home);
  writeFileSync(markerPath, "`council demo` empties this folder each time.\n");
  return loadSettings(
    {
      COUNCIL_HOME: home,
      COUNCIL_MARKET: "files",
      KALSHI_TRADING: "invented",
      COUNCIL_AS_OF,
      COUNCIL_PORT: COUNCIL_PORT?.toString(),
      COUNCIL_BENCHMARK: isSynthetic ? SYNTHETIC_INDEX : undefined,
    },
    home,
  );
}

async function runDemoSteps(
  client: Client,
  files: PriceImport["files"],
  isSynthetic: boolean,
): Promise<Output & { data: object }> {
  const { imported } = await uploadPrices(client, { files }).catch((error: unknown) => {
    throw new DomainError("invalid", [
      getErrorMessage(error),
      "The demo accepts no import options. Use `council prices import` to pass them.",
    ]);
  });
  if (isSynthetic) await uploadFundamentals(client, { files: generateDemoFundamentals() });
  const { date } = (await readJson(client.status.$get())).market;
  const currentImports = imported.filter(
    ({ ticker, from, to }) => from <= date && to >= date && !ticker.startsWith("^"),
  );
  const watchlist = [...new Set(currentImports.map(({ ticker }) => ticker))].slice(0, MAX_WATCHLIST_SIZE);
  writeStatusMessage(`Imported ${formatCount(imported.length, "ticker")}. The market's date is ${date}.`);
  if (watchlist.length === 0) throw new DomainError("invalid", `No stock has a price on ${date}.`);
  const ids = MODES.map((mode) => `demo-${mode}`);
  const [firstDate = date] = currentImports.map(({ from }) => from).sort();
  for (const [index, mode] of MODES.entries()) {
    // The mock's decisions do not depend on the mode, so each persona gets a different watchlist.
    const personaWatchlist =
      watchlist.length > MODES.length
        ? watchlist.filter((_, tickerIndex) => tickerIndex % MODES.length !== index)
        : watchlist;
    await readJson(
      client.portfolios.$post({
        json: { id: `demo-${mode}`, yaml: buildDemoPersona(mode, personaWatchlist) },
        header: {},
      }),
    );
  }
  writeStatusMessage("Running three personas through the last six months, and approving most of what they propose…");
  const lastApproval = await replayHistory(client, ids, { from: firstDate, to: date });
  const runs: Run[] = [];
  for (const id of ids) {
    writeStatusMessage(`\nRunning ${id}`);
    runs.push(
      await followRun(
        client,
        await readJson(client.portfolios[":id"].runs.$post({ ...toIdParameter(id), json: {}, header: {} })),
      ),
    );
  }
  const failedRun = runs.find(({ proposal }) => proposal === null);
  const pending = runs.find((run) => run.proposal?.status === "pending")?.proposal;
  const proposal = pending ?? lastApproval?.proposal ?? runs[0]?.proposal;
  if (failedRun || !proposal) throw new DomainError("unavailable", `The demo's run failed: ${failedRun?.reason}`);
  writeStatusMessage("\nScreening the tickers, and analyzing the strongest");
  const research = await runDemoResearch(client, watchlist, proposal.id, isSynthetic);
  const receipt = pending
    ? await readJson(client.proposals[":id"].approve.$post({ ...toIdParameter(pending.id), json: {}, header: {} }))
    : (lastApproval?.receipt ?? null);
  const portfolio = await readJson(client.portfolios[":id"].$get(toIdParameter(proposal.portfolioId)));
  const approval = receipt && "orders" in receipt && `The demo approves it for you:\n\n${renderOrders(receipt.orders)}`;
  const benchmark =
    ["SPY", "^GSPC", SYNTHETIC_INDEX].find((ticker) => imported.some((entry) => entry.ticker === ticker)) ??
    watchlist[0];
  const backtestRequest = {
    tickers: watchlist.slice(0, BACKTEST_TICKER_COUNT),
    start: addDays(date, -365),
    end: date,
    benchmark,
    portfolio: "demo-research",
  };
  writeStatusMessage("\nBacktesting demo-research over the last year");
  const backtest = await followBacktest(
    client,
    (await readJson(client.backtests.$post({ json: backtestRequest, header: {} }))).id,
  );
  const backtestText = "verdict" in backtest ? renderReport(backtest) : `The backtest failed: ${backtest.reason}`;
  const content = generateFiling({
    ticker: "DEMO",
    company: "Demo Machinery (invented)",
    year: Number(date.slice(0, 4)) - 2,
    seed: 3,
  });
  const filing = await readJson(client.filings.$post({ json: { name: "an invented 10-K", content } }));
  const analysis = await readJson(client.analyses.$post({ json: { filingId: filing.id }, header: {} }));
  await followJob((waitMs) =>
    readJson(client.analyses[":id"].$get({ ...toIdParameter(analysis.id), query: { waitMs } })),
  );
  writeStatusMessage("Asking the Kalshi analyst about invented markets");
  const collection = await readJson(client.kalshi.collection.$post({ json: {}, header: {} }));
  const { conversationId } = await readJson(
    client.kalshi.messages.$post({ json: { text: "Is anything mispriced?" }, header: {} }),
  );
  for await (const event of followEvents(client, conversationId)) if (event.type === "end") break;
  // Wait for the collection. An unfinished one would fetch the real daily files the next time a server uses this home.
  await followCollection(client, collection);
  const heldPrices = await readJson(client["price-issues"].$get({ query: {} }));
  const heldPricesText =
    heldPrices.length > 0 &&
    `The price check has held these for \`council prices review\`:\n\n${renderIssues(heldPrices)}`;
  return {
    data: { runs, receipt, portfolio, backtest, heldPrices, ...research },
    text: () =>
      joinParagraphs(
        renderProposal(proposal),
        approval,
        renderPortfolio(portfolio),
        heldPricesText,
        renderScreen(research.screen),
        buildAnalysisOutput(research.analysis).text(),
        backtestText,
      ),
  };
}

export async function runDemo(flags: { prices?: string; json?: boolean }): Promise<undefined> {
  const files = flags.prices === undefined ? generateDemoFiles() : readPriceFiles([flags.prices]);
  const disclaimer = `${flags.prices === undefined ? "The tickers, prices and fundamentals are invented" : "The prices are yours"}, and the model is ${MOCK_LABEL}.`;
  const settings = await createDemoSettings(flags.prices === undefined);

  writeStatusMessage(`Starting Postgres and Temporal. ${disclaimer}`);
  await runWithService(
    settings,
    { api: true, worker: true },
    async ({ url = "", token = "", temporalUiUrl }, stopped) => {
      const client = createClient(url, token);
      const { data, text } = await runDemoSteps(client, files, flags.prices === undefined);
      const link = await createSignInLink(client, url);
      const keepsRunning = process.stdout.isTTY && !flags.json;
      const urlTable = renderTable(
        [],
        [
          ["Dashboard", link],
          ["API and its docs", `${url}/docs`],
          ["Temporal UI", temporalUiUrl],
        ],
      );
      const nextStepHint = keepsRunning
        ? `Open the dashboard to review the other proposals. Or, in a second terminal:\n  COUNCIL_HOME=${quoteShellWord(settings.COUNCIL_HOME)} npx council proposals\n  COUNCIL_HOME=${quoteShellWord(settings.COUNCIL_HOME)} npx council kalshi tui\nCtrl-C stops the demo.`
        : "The demo stops now. On a terminal it stays up.";
      writeStatusMessage("");
      printOutput(
        {
          data: { ...data, url, link, temporalUiUrl },
          text: () => joinParagraphs(text(), disclaimer, urlTable, nextStepHint),
        },
        flags,
      );
      if (keepsRunning) await stopped;
    },
  );
  return undefined;
}
