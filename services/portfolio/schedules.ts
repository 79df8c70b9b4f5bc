// Lists and pauses schedules, and does the work that Temporal Schedules trigger: starting a due run, and end-of-day
// processing.
import pLimit from "p-limit";
import { listUnprocessedPortfolios } from "../../db/portfolio/end-of-day.ts";
import { findPortfolio, assertActive, loadPortfolio } from "../../db/portfolio/portfolios.ts";
import {
  findSchedule,
  listScheduleOccurrences,
  listSchedules,
  toScheduleView,
  claimDueOccurrences,
  setPaused,
  type ScheduleRow,
} from "../../db/portfolio/schedules.ts";
import { getErrorMessage } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { validatePriceSource } from "../../domain/portfolio/checks.ts";
import { validateModels } from "../../domain/portfolio/persona.ts";
import type { ScheduleView, OccurrenceView } from "../../domain/portfolio/schedule.ts";
import { RUN_WORKFLOW, buildRunOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { trySyncSchedule } from "../temporal-schedules.ts";
import { ACCOUNT_CONCURRENCY, processPendingAccountEvents, recordProcessingError } from "./account-events.ts";
import { advanceShadowAccount } from "./shadow.ts";

const MAX_LISTED_PROBLEMS = 20;

export function createScheduleService(dependencies: Dependencies) {
  const { db, market, catalog, temporal, now } = dependencies;

  /** Returns why the portfolio's days could not be processed, or null. */
  async function processPortfolio(id: string): Promise<string | null> {
    const [portfolio, time] = await Promise.all([loadPortfolio(db, id), market.getTime()]);
    if (validatePriceSource(portfolio, market.source) !== undefined) return null;
    const ownerUpdate = await processPendingAccountEvents(dependencies, portfolio, time);
    // The shadow is stored too, because a source drops a ticker's history once it is delisted.
    const shadowProblem = await advanceShadowAccount(dependencies, portfolio, time).then(
      ({ problem }) => problem,
      getErrorMessage,
    );
    return ownerUpdate.problem ?? shadowProblem;
  }

  return {
    async listSchedules(): Promise<ScheduleView[]> {
      // Group by timetable, so that the next run times are computed once per distinct timetable.
      const groups = Map.groupBy(await listSchedules(db), (row) => JSON.stringify([row.timetable, row.pausedBecause]));
      const views = [...groups.values()].flatMap((rows) => {
        const shared = toScheduleView(rows[0] as ScheduleRow, now());
        return rows.map(({ portfolioId }) => ({ ...shared, portfolioId }));
      });
      return views.sort((first, second) => first.portfolioId.localeCompare(second.portfolioId));
    },

    listOccurrences: async (portfolioId: string, request: ListRequest): Promise<OccurrenceView[]> =>
      listScheduleOccurrences(db, (await loadPortfolio(db, portfolioId)).id, request),

    /** A `pausedBecause` of null resumes the schedule. */
    async setPauseReason(portfolioId: string, pausedBecause: string | null): Promise<ScheduleView> {
      assertActive(await loadPortfolio(db, portfolioId));
      await setPaused(db, portfolioId, pausedBecause, now());
      await trySyncSchedule(dependencies, portfolioId);
      return toScheduleView((await findSchedule(db, portfolioId)) as ScheduleRow, now());
    },

    /** Records every due occurrence, and returns the id of the run that it started, if any. */
    async startDueRun(portfolioId: string): Promise<string | null> {
      const portfolio = await findPortfolio(db, portfolioId);
      if (!portfolio) return null;
      const { persona, personaVersion } = portfolio;
      const run = { portfolioId, personaVersion, mode: persona.mode, guidance: null };
      const runId = await claimDueOccurrences(db, run, validateModels(persona, persona.mode, catalog), now());
      // After a crash between the claim and the start, the reconciler starts the run.
      if (runId !== undefined) await temporal.workflow.start(RUN_WORKFLOW, buildRunOptions(runId, portfolioId));
      return runId ?? null;
    },

    async processPortfoliosEndOfDay(signal: AbortSignal): Promise<{ portfolioCount: number; problems: string[] }> {
      const ids = await listUnprocessedPortfolios(db, (await market.getTime()).date, market.source);
      const results = await pLimit(ACCOUNT_CONCURRENCY).map(ids, (id) => {
        signal.throwIfAborted();
        return processPortfolio(id).catch(async (error: unknown) => {
          await recordProcessingError(dependencies, id, error);
          return getErrorMessage(error);
        });
      });
      const problems = results.flatMap((problem, index) => (problem ? [`${ids[index]}: ${problem}`] : []));
      return { portfolioCount: ids.length, problems: problems.slice(0, MAX_LISTED_PROBLEMS) };
    },
  };
}
