// Runs a screen over a list of tickers and the members of universes.
import { loadUniverseMembers, loadUniverse } from "../../db/research/universes.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount } from "../../domain/core/text.ts";
import { isIndicator } from "../../domain/market/validation/bars.ts";
import { MAX_SCREEN_TICKERS } from "../../domain/research/screen-request.ts";
import {
  isFundamentalMetric,
  screenCompanies,
  type ScreenOutcome,
  type ScreenQuery,
} from "../../domain/research/screen.ts";
import { SURVIVORSHIP_NOTE } from "../../domain/research/universe.ts";
import { DOWNLOAD_PENDING } from "./company-downloads.ts";
import type { ResearchContext } from "./context.ts";
import { loadCompanyFigures } from "./fundamentals.ts";

/** How long a screen waits for downloads before it reports the remaining members as pending. */
export const SCREEN_DOWNLOAD_TIMEOUT_MS = 20_000;

export interface ScreenScope {
  tickers: readonly string[];
  universes: readonly string[];
}

/** An empty `scope` selects every stored ticker that had a price by the date, except indices. */
async function listMembers(
  { db, date, view }: ResearchContext,
  { tickers, universes }: ScreenScope,
): Promise<string[]> {
  if (tickers.length === 0 && universes.length === 0)
    return (await view.listPricedTickers()).filter((ticker) => !isIndicator(ticker) && !ticker.endsWith("=X"));
  const memberLists = await Promise.all(universes.map((name) => loadUniverseMembers(db, name, date)));
  return [...new Set([...tickers, ...memberLists.flat()])];
}

/** Without `timeoutMs`, it waits for every download. */
export async function runScreen(
  context: ResearchContext,
  scope: ScreenScope,
  query: ScreenQuery,
  timeoutMs?: number,
): Promise<ScreenOutcome> {
  const members = await listMembers(context, scope);
  if (members.length > MAX_SCREEN_TICKERS) {
    const limit = formatCount(MAX_SCREEN_TICKERS, "ticker");
    throw new DomainError("too-large", `A screen is limited to ${limit}, and this one has ${members.length}.`);
  }
  if (members.length === 0) {
    const reason = scope.universes.length > 0 ? `${scope.universes.join(", ")} has no members` : "no prices are stored";
    throw new DomainError(
      "invalid",
      `There is nothing to screen: ${reason} on ${context.date}. Specify tickers or a universe.`,
    );
  }
  const needsStatements = query.fields.some(isFundamentalMetric);
  const [companies, universes] = await Promise.all([
    loadCompanyFigures(context, members, { needsStatements, timeoutMs }),
    Promise.all(context.isLive ? [] : scope.universes.map((name) => loadUniverse(context.db, name))),
  ]);
  return {
    ...screenCompanies(companies, query),
    date: context.date,
    query,
    notes: universes.some(({ isDated }) => !isDated) ? [SURVIVORSHIP_NOTE] : [],
    memberCount: members.length,
    pendingCount: companies.filter(({ prices }) => prices === DOWNLOAD_PENDING).length,
  };
}
