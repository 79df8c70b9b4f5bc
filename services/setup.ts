// The operations of the first run: storing keys, choosing the price source, and adapting the example personas.
import { listPortfolioNames } from "../db/activity.ts";
import { listRunningJobs } from "../db/jobs.ts";
import { listPricedTickers } from "../db/market/series.ts";
import { listRunningRuns } from "../db/portfolio/runs.ts";
import { DomainError } from "../domain/core/errors.ts";
import { MOCK } from "../domain/llm/label.ts";
import { isIndicator } from "../domain/market/validation/bars.ts";
import { validateQuote } from "../domain/portfolio/checks.ts";
import { parsePersona } from "../domain/portfolio/persona.ts";
import { adaptExample, selectPricedWatchlist, type Examples } from "../domain/setup/example.ts";
import type { KeyProvider, KeyRequest, SettingsView } from "../domain/setup/settings.ts";
import type { Dependencies } from "./dependencies.ts";
import type { PriceSource } from "../domain/market/price-source.ts";

/** The most imported tickers that are checked as substitutes for an example's own. */
const MAX_CANDIDATE_TICKERS = 100;

export function createSetupService(dependencies: Dependencies) {
  const { db, market, benchmark, settingsEditor, readExamplePersonas, restart } = dependencies;
  /** Lists the imported tickers that can be bought, `preferredTickers` first. The benchmark is the last resort. */
  async function listTradableTickers(preferredTickers: readonly string[]): Promise<string[]> {
    const importedTickers = await listPricedTickers(db, "files", (await market.getTime()).date);
    const candidates = [
      ...new Set([...preferredTickers.filter((ticker) => importedTickers.includes(ticker)), ...importedTickers]),
    ]
      .filter((ticker) => !isIndicator(ticker) && !/=X$|-USD$/.test(ticker))
      .slice(0, MAX_CANDIDATE_TICKERS);
    const quotes = await market.getQuotes(candidates);
    const tickers = candidates.filter((ticker) => validateQuote(ticker, quotes(ticker)) === undefined);
    return tickers.length > 1 ? tickers.filter((ticker) => ticker !== benchmark) : tickers;
  }

  const getSettings = (): SettingsView => settingsEditor.describeSettings();

  return {
    getSettings,
    saveKey: (request: KeyRequest): SettingsView => (settingsEditor.saveKey(request), getSettings()),
    removeKey: (provider: KeyProvider): SettingsView => (settingsEditor.removeKey(provider), getSettings()),
    saveSecUserAgent: (userAgent: string | null): SettingsView => (
      settingsEditor.saveSecUserAgent(userAgent),
      getSettings()
    ),

    /** Stores `source` and starts a restart, which completes after this returns. */
    async setPriceSource(source: PriceSource): Promise<{ isRestarting: boolean }> {
      if (source === market.source) return { isRestarting: false };
      if (!restart)
        throw new DomainError(
          "conflict",
          "The demo, and a server whose workers run in another process, cannot switch the price source while running.",
        );
      const [runningWork] = (await Promise.all([listRunningRuns(db), listRunningJobs(db)])).flat();
      if (runningWork)
        throw new DomainError(
          "conflict",
          `The price source cannot change while ${runningWork.id} is running. Wait for it to end, or cancel it.`,
        );
      settingsEditor.savePriceSource(source);
      restart(source);
      return { isRestarting: true };
    },

    /** Returns each example persona with `model` in every role, and with a watchlist that has prices. */
    async listExamples(model: string): Promise<Examples> {
      const files = readExamplePersonas().map((file) => ({ ...file, ...parsePersona(file.id, file.yaml) }));
      const exampleTickers = [...new Set(files.flatMap(({ persona }) => persona.watchlist))];
      const [tradableTickers, namesById] = await Promise.all([
        market.source === "files" ? listTradableTickers(exampleTickers) : undefined,
        listPortfolioNames(db),
      ]);
      // The mock chooses only from the watchlist, and a model finds no other ticker without live prices.
      const pricedTickers = tradableTickers ?? (model === MOCK ? exampleTickers : undefined);
      const examples = files.map(({ id, yaml, persona }) => {
        const watchlist = pricedTickers ? selectPricedWatchlist(persona.watchlist, pricedTickers) : persona.watchlist;
        let portfolioId = id;
        for (let suffix = 2; namesById.has(portfolioId); suffix++) portfolioId = `${id}-${suffix}`;
        return {
          id,
          portfolioId,
          name: persona.name,
          summary: persona.strategy.split("\n")[0] ?? "",
          mode: persona.mode,
          initialAmount: persona.initialAmount,
          watchlist,
          isWatchlistChanged: watchlist.join() !== persona.watchlist.join(),
          yaml: adaptExample(yaml, model, watchlist),
        };
      });
      return { needsPrices: tradableTickers?.length === 0, examples };
    },
  };
}
