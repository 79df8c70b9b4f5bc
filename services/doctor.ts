// The server-side checks of health: services, models and data sources.
import { listRecentOutcomes, type RecentOutcomes } from "../db/activity.ts";
import { getServerVersion } from "../db/database.ts";
import { loadBudgetUsage } from "../db/llm/budget.ts";
import { listSeries } from "../db/market/series.ts";
import { listPortfolios, type Portfolio } from "../db/portfolio/portfolios.ts";
import { runCheck, type Check } from "../domain/core/health.ts";
import { formatUsd } from "../domain/core/money.ts";
import { formatCount } from "../domain/core/text.ts";
import { MOCK, MOCK_LABEL } from "../domain/llm/label.ts";
import { JOB_MODEL_OPTIONS, splitModelName, type ModelOptions } from "../domain/llm/model.ts";
import { getBudgetMonth } from "../domain/llm/spend.ts";
import { TWO_YEAR_YIELD, type LookupResult } from "../domain/market/market.ts";
import { validateQuote } from "../domain/portfolio/checks.ts";
import { listModelsByRole } from "../domain/portfolio/persona.ts";
import { listTickers } from "../domain/portfolio/valuation.ts";
import { QUEUES } from "../workflows/contracts.ts";
import type { Dependencies } from "./dependencies.ts";

const PROBE_TIMEOUT_MS = 15_000;
const PROBE_TICKER = "AAPL";
const ACTIVITY_TASK_QUEUE_TYPE = 2;

type DoctorDependencies = Dependencies;

function startServiceChecks({ db, temporal, now, monthlyBudgetUsd }: DoctorDependencies): Promise<Check>[] {
  const { namespace } = temporal.options;
  return [
    runCheck("Postgres", async () => `version ${await getServerVersion(db)}`),
    runCheck("Temporal and workers", async () => {
      for (const name of Object.values(QUEUES)) {
        const request = { namespace, taskQueue: { name }, taskQueueType: ACTIVITY_TASK_QUEUE_TYPE };
        const { pollers } = await temporal.withDeadline(Date.now() + PROBE_TIMEOUT_MS, () =>
          temporal.workflowService.describeTaskQueue(request),
        );
        if (pollers.length === 0)
          return {
            status: "failed",
            detail: `No worker serves the ${name} queue, so its work waits until one starts.`,
            advice: { code: "start-worker" },
          };
      }
      return "every queue has a worker";
    }),
    runCheck("Budget", async () => {
      const { spent } = (await loadBudgetUsage(db, getBudgetMonth(now()), "")).month;
      const detail = `${formatUsd(spent)} of ${formatUsd(monthlyBudgetUsd)} spent this month`;
      if (Number(spent) < Number(monthlyBudgetUsd) * 0.9) return detail;
      return { status: "warning", detail: `${detail}. Raise COUNCIL_MONTHLY_BUDGET_USD, or runs will be capped.` };
    }),
  ];
}

type CheckResult = Omit<Check, "name">;

/** Checks the settings, price and key of the model `name`, with a request that is not billed. */
export async function probeModel(
  { catalog, providers }: Pick<Dependencies, "catalog" | "providers">,
  name: string,
  options: ModelOptions,
): Promise<CheckResult> {
  if (name === MOCK) return { status: "ok", detail: MOCK_LABEL };
  const problems = catalog.validateModel(name, options);
  if (problems.length > 0) return { status: "failed", detail: problems.join(" "), advice: { code: "set-up-model" } };
  const partialResult = await providers[splitModelName(name).provider].probe(
    catalog.resolve(name, options),
    AbortSignal.timeout(PROBE_TIMEOUT_MS),
  );
  if (partialResult) return partialResult;
  const notice = catalog.findRetirementNotice(name);
  return notice === undefined
    ? { status: "ok", detail: "It answers, and its price is known." }
    : { status: "warning", detail: notice };
}

/** Returns a result if the model's latest call failed, or at least half of its recent calls. */
function assessRecentCalls(outcomes: RecentOutcomes | undefined): CheckResult | undefined {
  if (!outcomes) return undefined;
  const { callCount, failedCount, hasLatestFailed, latestError } = outcomes;
  if (!hasLatestFailed && failedCount * 2 < callCount) return undefined;
  const summary = callCount === 1 ? "Its last call failed." : `${failedCount} of its last ${callCount} calls failed.`;
  return { status: failedCount === callCount ? "failed" : "warning", detail: `${summary} ${latestError}` };
}

/** Checks each model that `portfolios` or `modelsBySetting` uses, and reports any other whose recent calls failed. */
function startModelChecks(
  dependencies: DoctorDependencies,
  portfolios: Portfolio[],
  modelsBySetting: Record<string, string>,
  recentOutcomes: RecentOutcomes[],
): Promise<Check>[] {
  const modelUsages: { user: string; persona: ModelOptions; name: string }[] = [
    ...portfolios.flatMap(({ persona }) =>
      listModelsByRole(persona, persona.mode).map(([, name]) => ({ user: persona.name, persona, name })),
    ),
    ...Object.entries(modelsBySetting).flatMap(([user, name]) =>
      name === MOCK ? [] : [{ user, persona: JOB_MODEL_OPTIONS, name }],
    ),
  ];
  const groups = Map.groupBy(
    modelUsages,
    ({ name, persona }) => `${name} ${name.startsWith("ollama:") ? persona.ollamaBaseUrl : ""}`,
  );
  const usedModelChecks = [...groups.values()].map(async (usages): Promise<Check> => {
    const { name, persona } = usages[0] as (typeof usages)[number];
    const probe = await runCheck(`Model ${name}`, () => probeModel(dependencies, name, persona));
    if (name === MOCK) return probe;
    const users = [...new Set(usages.map(({ user }) => user))];
    const usedBy = `Used by ${users.slice(0, 5).join(", ")}${users.length > 5 ? " and others" : ""}.`;
    const failure =
      probe.status === "failed" ? undefined : assessRecentCalls(recentOutcomes.find(({ model }) => model === name));
    const details = [failure?.detail, (!failure || probe.status !== "ok") && probe.detail, usedBy];
    return { ...probe, ...failure, detail: details.filter(Boolean).join(" ") };
  });
  const otherModelChecks = recentOutcomes.flatMap((outcomes) => {
    const failure = !modelUsages.some(({ name }) => name === outcomes.model) && assessRecentCalls(outcomes);
    // No persona depends on it, so it is only a warning.
    return failure ? [Promise.resolve<Check>({ name: `Model ${outcomes.model}`, ...failure, status: "warning" })] : [];
  });
  return [...usedModelChecks, ...otherModelChecks];
}

function startSourceChecks(
  { db, market }: DoctorDependencies,
  portfolios: Portfolio[],
  hasEdgar: boolean,
): Promise<Check>[] {
  const describeLookup = (lookup: LookupResult<unknown>, consequence: string): string | Omit<Check, "name"> =>
    lookup.missing === undefined
      ? "answers"
      : { status: "warning", detail: `${lookup.missing}. Until it is back, ${consequence}.` };
  const tickers = [...new Set(portfolios.flatMap(({ lots, persona }) => [...listTickers(lots), ...persona.watchlist]))];
  const coverageCheck = runCheck("Holdings and watchlists", async () => {
    const quotes = await market.getQuotes(tickers);
    const problems = tickers.flatMap((ticker) => validateQuote(ticker, quotes(ticker)) ?? []);
    if (problems.length === 0) return `${formatCount(tickers.length, "ticker")} with a price`;
    return {
      status: "warning",
      detail: `${problems.slice(0, 5).join(" ")} Correct the persona, or fix the price source.`,
    };
  });
  if (market.source === "files") {
    const importCheck = runCheck("Imported prices", async () => {
      const [series, { date }] = await Promise.all([listSeries(db, "files"), market.getTime()]);
      if (series.length === 0)
        return { status: "failed", detail: "No prices are imported.", advice: { code: "import-prices" } };
      return `${formatCount(series.length, "ticker")}, and the market's date is ${date}`;
    });
    return [importCheck, coverageCheck];
  }
  return [
    runCheck("Yahoo", async () => {
      const { missing } = (await market.getQuotes([PROBE_TICKER], { fresh: true }))(PROBE_TICKER);
      if (missing !== undefined)
        throw new Error(`${missing}. Check the network, or import prices and set COUNCIL_MARKET=files.`);
      return "answers";
    }),
    runCheck("FRED", async () =>
      describeLookup((await market.getMacroReadings())(TWO_YEAR_YIELD), "briefs lack the 2-year yield"),
    ),
    runCheck("EDGAR", async () => {
      if (hasEdgar)
        return describeLookup((await market.getFilings([PROBE_TICKER]))(PROBE_TICKER), "briefs lack filings");
      return {
        status: "warning",
        detail:
          "Filings come from Yahoo. EDGAR needs your name and email address, as SEC_USER_AGENT or on the dashboard's System page.",
      };
    }),
    coverageCheck,
  ];
}

/** Runs all checks. They make no billed model request. */
export async function runDiagnostics(
  dependencies: DoctorDependencies,
  hasEdgar: boolean,
  models: Record<string, string>,
): Promise<Check[]> {
  const [portfolios, recentOutcomes] = await Promise.all([
    listPortfolios(dependencies.db),
    listRecentOutcomes(dependencies.db),
  ]);
  return Promise.all([
    ...startServiceChecks(dependencies),
    ...startModelChecks(dependencies, portfolios, models, recentOutcomes),
    ...startSourceChecks(dependencies, portfolios, hasEdgar),
  ]);
}
