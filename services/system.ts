// Reports system-wide diagnostics, model spending, activity and metrics.
import {
  ACTIVITY_DAYS,
  listActivityDates,
  listBilledJobs,
  listCallsByDay,
  listPortfolioNames,
  listRecentFailures,
  listSpendingMonths,
} from "../db/activity.ts";
import { loadBudgetUsage } from "../db/llm/budget.ts";
import { loadMonthlySpending } from "../db/llm/calls.ts";
import { countRowsByState } from "../db/metrics.ts";
import { listAcceptanceRates } from "../db/portfolio/record.ts";
import type { Check } from "../domain/core/health.ts";
import { JOB_TRAITS } from "../domain/core/job.ts";
import { getBudgetMonth } from "../domain/llm/spend.ts";
import type { Dependencies } from "./dependencies.ts";
import { runDiagnostics } from "./doctor.ts";

export function createSystemService(dependencies: Dependencies) {
  const { db, market, now, monthlyBudgetUsd, externalSources, defaultModels } = dependencies;
  return {
    runDiagnostics: (): Promise<Check[]> =>
      runDiagnostics(dependencies, externalSources?.edgar !== undefined, defaultModels),

    async getSpending(month = getBudgetMonth(now())) {
      const [spending, months, namesById, jobs] = await Promise.all([
        loadMonthlySpending(db, month, monthlyBudgetUsd),
        listSpendingMonths(db),
        listPortfolioNames(db),
        listBilledJobs(db, month),
      ]);
      for (const { id, kind, date } of jobs) namesById.set(id, `The ${JOB_TRAITS[kind].noun} of ${date}`);
      return {
        ...spending,
        byPortfolio: spending.byPortfolio.map((row) => ({ ...row, name: namesById.get(row.key) ?? row.key })),
        months: [...new Set([getBudgetMonth(now()), month, ...months])].toSorted().toReversed(),
      };
    },

    async getActivity() {
      const [dates, calls, failures, acceptance, namesById] = await Promise.all([
        listActivityDates(db),
        listCallsByDay(db),
        listRecentFailures(db),
        listAcceptanceRates(db, market.source),
        listPortfolioNames(db),
      ]);
      const addName = <Row extends { portfolioId: string }>(row: Row): Row & { name: string } => ({
        ...row,
        name: namesById.get(row.portfolioId) ?? row.portfolioId,
      });
      return {
        days: ACTIVITY_DAYS,
        dates,
        calls,
        failures: failures.map(addName),
        acceptance: acceptance.map(addName),
      };
    },

    async getMetrics() {
      const month = getBudgetMonth(now());
      const [counts, usage] = await Promise.all([countRowsByState(db), loadBudgetUsage(db, month, month)]);
      return { counts, spentUsd: usage.month.spent, budgetUsd: monthlyBudgetUsd };
    },
  };
}
