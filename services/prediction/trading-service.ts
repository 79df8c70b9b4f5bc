// Reads Kalshi proposals, positions and the scorecard, and proposes an unwind. Nothing here can send an order.
import {
  loadKalshiProposal,
  listKalshiProposals,
  loadKalshiProposalViews,
  listActiveProposals,
  type KalshiProposalRow,
} from "../../db/prediction/proposals.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { KalshiAccount } from "../../domain/prediction/account.ts";
import type { KalshiProposal } from "../../domain/prediction/proposal.ts";
import type { Scorecard } from "../../domain/prediction/scorecard.ts";
import type { Dependencies } from "../dependencies.ts";
import { readScorecard, readAccount, readWithOutageFallback } from "./account.ts";
import { replaceUnwindProposal } from "./unwind.ts";

export function createKalshiTradingService(dependencies: Dependencies) {
  const { db, changes, now } = dependencies;
  const loadView = async (row: KalshiProposalRow): Promise<KalshiProposal> =>
    (await loadKalshiProposalViews(db, [row], now()))[0] as KalshiProposal;
  return {
    listProposals: async ({ only, ...request }: { only?: "active" } & ListRequest): Promise<KalshiProposal[]> =>
      loadKalshiProposalViews(
        db,
        await (only ? listActiveProposals(db, now()) : listKalshiProposals(db, request)),
        now(),
      ),

    /** Waits up to `waitMs` while the proposal is executing. */
    async getProposal(id: string, waitMs: number): Promise<KalshiProposal> {
      const isSettled = ({ status }: KalshiProposalRow): boolean => status !== "executing";
      return loadView(await changes.watch({ id }, waitMs, () => loadKalshiProposal(db, id), isSettled));
    },

    proposeUnwind: async (id: string): Promise<KalshiProposal> =>
      loadView(await replaceUnwindProposal(dependencies, id)),
    getAccount: (): Promise<KalshiAccount> => readWithOutageFallback(dependencies, readAccount),
    getScorecard: (): Promise<Scorecard> => readWithOutageFallback(dependencies, readScorecard),
  };
}
