// Advances and projects the shadow account, which executes every valid proposed line. End-of-day processing stores its
// days. A read computes the unprocessed days and proposals in memory.
import { loadCloses, loadShadowUpdate, enqueueShadowOrders } from "../../db/portfolio/end-of-day.ts";
import { loadPostings } from "../../db/portfolio/ledger.ts";
import type { Portfolio } from "../../db/portfolio/portfolios.ts";
import type { MarketTime } from "../../domain/market/market.ts";
import { compareDates } from "../../domain/market/series.ts";
import type { Posting } from "../../domain/portfolio/ledger.ts";
import type { Point } from "../../domain/portfolio/performance.ts";
import {
  projectAccount,
  advanceAccount,
  getLastProcessableDay,
  type AccountUpdate,
  type MarketDependencies,
} from "./end-of-day.ts";

export async function advanceShadowAccount(
  dependencies: MarketDependencies,
  { id, persona }: Portfolio,
  time: MarketTime,
): Promise<AccountUpdate> {
  const account = await enqueueShadowOrders(dependencies.db, id, dependencies.market.source, time.fillPolicy);
  return advanceAccount(dependencies, { ...account, persona }, time, getLastProcessableDay(time, persona));
}

/** Returns the shadow account as of now, with all its closing values and postings. It writes nothing. */
export async function projectShadowAccount(
  dependencies: MarketDependencies,
  { id, persona }: Portfolio,
  time: MarketTime,
): Promise<AccountUpdate & { closes: Point[]; ledger: Posting[] }> {
  const { account, ledger, closes } = await dependencies.db.transaction(
    async (tx) => {
      const update = await loadShadowUpdate(tx, id, dependencies.market.source, time.fillPolicy);
      const stored = await loadPostings(tx, update.account.id);
      return { ...update, ledger: [...stored, ...update.postings], closes: await loadCloses(tx, update.account.id) };
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
  const projected = await projectAccount(dependencies, { ...account, persona }, ledger, time);
  const closeByDate = new Map([...closes, ...projected.closes].map((close) => [close.date, close]));
  return {
    ...projected,
    ledger: [...ledger, ...projected.postings],
    closes: [...closeByDate.values()].sort(compareDates),
  };
}
