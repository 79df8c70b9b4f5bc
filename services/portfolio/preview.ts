// Renders a run's prompts and estimates its cost without calling a model.
import Big from "big.js";
import { dryRunDeliberation } from "../../agents/deliberation/dry-run.ts";
import { loadBudgetUsage } from "../../db/llm/budget.ts";
import type { Portfolio } from "../../db/portfolio/portfolios.ts";
import { minDecimal, sumDecimals, formatUsd } from "../../domain/core/money.ts";
import type { Mode } from "../../domain/deliberation/deliberation.ts";
import { getBudgetMonth } from "../../domain/llm/spend.ts";
import { validateModels } from "../../domain/portfolio/persona.ts";
import type { Preview } from "../../domain/portfolio/run.ts";
import { countMonthlyRuns } from "../../domain/portfolio/schedule.ts";
import type { Dependencies } from "../dependencies.ts";
import { canSearchWithJson } from "../llm.ts";
import { setUpRun } from "./brief.ts";

/** Returns the prompts and the estimated cost of a run in `mode`. */
export async function previewRun(
  dependencies: Dependencies,
  portfolio: Portfolio,
  { mode, guidance }: { mode: Mode; guidance: string | null },
): Promise<Preview> {
  const { db, prompts, catalog, now, monthlyBudgetUsd: budgetUsd } = dependencies;
  const { persona } = portfolio;
  const { deliberation, missing } = await setUpRun(dependencies, portfolio, { id: "preview", mode, guidance });
  const steps = await dryRunDeliberation(deliberation, prompts, (model) => canSearchWithJson(dependencies, model));
  const spentUsd = (await loadBudgetUsage(db, getBudgetMonth(now()), deliberation.id)).month.spent;
  const capUsd = persona.maxCostPerRunUsd;
  const typicalUsd = sumDecimals(steps.map((step) => step.typicalUsd));
  const firstRequestsUsd = sumDecimals(steps.map((step) => step.atMostUsd));
  const withToolRoundsUsd = firstRequestsUsd.plus(sumDecimals(steps.map((step) => step.toolRoundsAtMostUsd)));
  // Research stops before the cap does.
  const maxRunUsd = firstRequestsUsd.gt(capUsd) ? firstRequestsUsd : minDecimal(withToolRoundsUsd, capUsd);
  const monthlyRunCount = countMonthlyRuns(persona.timetable, now());
  const remainingUsd = minDecimal(capUsd, Big(budgetUsd).minus(spentUsd));
  const overBudgetStep = steps.find(({ atMostUsd }) => Big(atMostUsd).gt(0) && remainingUsd.lt(atMostUsd));
  const problems = validateModels(persona, mode, catalog);
  if (overBudgetStep) {
    problems.push(
      `${overBudgetStep.step} would reserve ${formatUsd(overBudgetStep.atMostUsd)}, and the caps leave ${formatUsd(remainingUsd)}. Raise max_cost_per_run ` +
        "or COUNCIL_MONTHLY_BUDGET_USD, or lower max_searches or max_output_tokens.",
    );
  }
  return {
    portfolioId: portfolio.id,
    mode,
    steps,
    tools: deliberation.briefing.research?.tools ?? [],
    missing,
    run: { typicalUsd: typicalUsd.toFixed(), atMostUsd: maxRunUsd.toFixed(), capUsd },
    month: {
      runs: monthlyRunCount,
      typicalUsd: typicalUsd.times(monthlyRunCount).toFixed(),
      atMostUsd: maxRunUsd.times(monthlyRunCount).toFixed(),
      budgetUsd,
      spentUsd,
    },
    problems,
  };
}
