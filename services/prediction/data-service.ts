// Starts and schedules the collection of Kalshi's market data, and queries and scans that data.
import { toJobView, deriveJobId } from "../../db/jobs.ts";
import {
  openCollection,
  setCollectionSchedule,
  findLastCollection,
  findCollectionSchedule,
  getDefaultSinceDate,
} from "../../db/prediction/collections.ts";
import { listCurrentFiles } from "../../db/prediction/files.ts";
import { countDaysBetween, type IsoDate } from "../../domain/core/dates.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import { hashValue } from "../../domain/core/hash.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import { TERMS_NOTICE, type Rows, type Collection, type FileKind } from "../../domain/prediction/data.ts";
import type { Scan } from "../../domain/prediction/scanner.ts";
import type { Dependencies } from "../dependencies.ts";
import { waitForJob, launchJob } from "../jobs.ts";
import { syncCollectionSchedule } from "../temporal-schedules.ts";
import { scanMarkets } from "./scan.ts";
import { runSql } from "./store.ts";

/** Any ticker tests the connection, because Kalshi omits an unknown one from its response. */
const CONNECTION_TEST_TICKER = "CONNECTION-TEST";

export function createKalshiDataService(dependencies: Dependencies) {
  const { db, kalshi } = dependencies;

  async function resolveSinceDate(since: IsoDate | undefined): Promise<IsoDate> {
    if (since === undefined) return getDefaultSinceDate(db);
    const today = toNewYorkDate(dependencies.now());
    if (since > today)
      throw new DomainError("invalid", `${since} is in the future. In New York it is ${today}.`, {
        code: "set-option",
        id: "since",
      });
    return since;
  }

  async function loadCollectionView(waitMs = 0): Promise<Collection> {
    const lastCollection = await findLastCollection(db);
    const job = lastCollection && (await waitForJob(dependencies, lastCollection.id, waitMs));
    const [files, schedule] = await Promise.all([listCurrentFiles(db, kalshi.data.name), findCollectionSchedule(db)]);
    const countRows = (...kinds: FileKind[]): number =>
      files.filter(({ kind }) => kinds.includes(kind)).reduce((total, file) => total + file.rows, 0);
    const days = files.flatMap((file) => file.days).sort();
    const [firstDay = null, lastDay = null] = [days[0], days.at(-1)];
    return {
      lastJob: job ? toJobView(job) : null,
      everyMinutes: schedule?.everyMinutes ?? null,
      since: await getDefaultSinceDate(db),
      snapshotAt: files.find(({ kind }) => kind === "latest")?.createdAt.toISOString() ?? null,
      openMarkets: countRows("latest"),
      knownMarkets: countRows("settled", "unsettled"),
      days: days.length,
      dailyRows: countRows("daily"),
      firstDay,
      lastDay,
      missingDays: firstDay && lastDay ? countDaysBetween(firstDay, lastDay) + 1 - days.length : 0,
      notice: TERMS_NOTICE,
    };
  }

  return {
    getCollection: loadCollectionView,

    /** Sends Kalshi one market look-up. `outage` is its error message, or null if it succeeded. */
    async checkConnection(): Promise<{ outage: string | null }> {
      const result = await catchDomainError(kalshi.source.fetchMarkets([CONNECTION_TEST_TICKER]));
      return { outage: result instanceof DomainError ? result.message : null };
    },

    /** Starts a collection, or returns the running one. */
    async startCollection(request: { since?: IsoDate }, key: string): Promise<Collection> {
      const since = await resolveSinceDate(request.since);
      const job = await openCollection(db, deriveJobId("collection", key), hashValue(request), since);
      await launchJob(dependencies, job);
      if (request.since !== undefined && request.since < job.input.since)
        throw new DomainError(
          "conflict",
          `A collection since ${job.input.since} is running. Wait for it, or cancel it.`,
        );
      return loadCollectionView();
    },

    /** An `everyMinutes` of null deletes the schedule. */
    async scheduleCollection({
      everyMinutes,
      since,
    }: {
      everyMinutes: number | null;
      since?: IsoDate;
    }): Promise<Collection> {
      const schedule = everyMinutes === null ? undefined : { everyMinutes, since: await resolveSinceDate(since) };
      await setCollectionSchedule(db, schedule);
      // If Temporal is unavailable, the reconciler updates the Schedule later.
      await syncCollectionSchedule(dependencies).catch(dependencies.reportError);
      return loadCollectionView();
    },

    runSql: ({ query, maxRows }: { query: string; maxRows: number }): Promise<Rows> =>
      runSql(dependencies, query, maxRows),

    scanMarkets: ({ series, event }: { series?: string; event?: string }): Promise<Scan> =>
      scanMarkets(kalshi, { series, tickers: event === undefined ? undefined : [event] }),
  };
}
