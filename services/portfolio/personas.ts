// Adds, validates, clones and archives personas. Adding a persona creates its portfolio or a new persona version.
import type { Db } from "../../db/database.ts";
import { findLastStoredDay } from "../../db/market/series.ts";
import { archivePortfolio, restorePortfolio } from "../../db/portfolio/archive.ts";
import {
  listPersonaVersions,
  loadPersonaSource,
  savePersona,
  findPortfolio,
  loadPortfolio,
  type PersonaUpload,
  type Portfolio,
} from "../../db/portfolio/portfolios.ts";
import { findSchedule, toScheduleView } from "../../db/portfolio/schedules.ts";
import { listUniverses } from "../../db/research/universes.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { formatMoney } from "../../domain/core/money.ts";
import { createEmptyAccount } from "../../domain/portfolio/account-state.ts";
import {
  validateModels,
  parsePersona,
  listModelsByRole,
  derivePortfolioId,
  isPaid,
  type Persona,
} from "../../domain/portfolio/persona.ts";
import type { Preview } from "../../domain/portfolio/run.ts";
import type { ScheduleView } from "../../domain/portfolio/schedule.ts";
import type { State } from "../../domain/portfolio/state-file.ts";
import type { PortfolioView } from "../../domain/portfolio/view.ts";
import type { Dependencies } from "../dependencies.ts";
import { trySyncSchedule } from "../temporal-schedules.ts";
import { loadProcessedPortfolio } from "./account-events.ts";
import { buildCloneState, addExchangeRates, assertNoFutureSplit } from "./imported-state.ts";
import { previewRun } from "./preview.ts";
import { advanceShadowAccount } from "./shadow.ts";
import { loadPortfolioView } from "./valuation.ts";

export interface PersonaRequest {
  yaml: string;
  id?: string;
  fileName?: string;
  /** The content of a state file. */
  state?: string;
  onlyNew?: boolean;
  baseVersion?: number;
  schedule?: boolean;
}

async function listUniverseNotes(db: Db, { universe }: Persona): Promise<string[]> {
  if (universe === undefined || (await listUniverses(db, universe)).length > 0) return [];
  return [`The universe ${universe} is not imported, so the persona's screens fail until it is.`];
}

const DISABLED_BY_FILE_REASON = "Its file has scheduler_enabled: false.";

function listAmountNotes(portfolio: Portfolio | undefined, { initialAmount }: Persona): string[] {
  if (!portfolio || portfolio.startingAmount === initialAmount) return [];
  const amount = formatMoney(portfolio.startingAmount, portfolio.persona.currency);
  return [`initial_amount applies only to a new portfolio: this one started with ${amount}.`];
}

export type AddedPortfolio = PortfolioView & { schedule: ScheduleView | null; paid: boolean; notes: string[] };

function buildDraftPortfolio(persona: Persona): Portfolio {
  const account = createEmptyAccount({ cash: persona.initialAmount, lots: [] });
  return {
    hasRechecks: false,
    processingProblem: null,
    id: "",
    personaVersion: 0,
    startingAmount: persona.initialAmount,
    priceSource: null,
    archivedAt: null,
    persona,
    ...account,
  };
}

export function createPersonaService(dependencies: Dependencies) {
  const { db, market, catalog, now } = dependencies;

  /**
   * Returns the schedule's `pausedBecause`. A paid persona is paused when it is new or its cost-related settings have
   * changed, unless `requested` is true.
   */
  function findPauseReason(
    persona: Persona,
    previousPersona: Persona | undefined,
    currentReason: string | null | undefined,
    requested: boolean | undefined,
  ): string | null | undefined {
    if (requested !== undefined) return requested ? null : "You added it with its schedule off.";
    if (!persona.scheduleEnabled) return DISABLED_BY_FILE_REASON;
    const wasDisabledByFile = currentReason === DISABLED_BY_FILE_REASON;
    const serializeCostPlan = (version: Persona): string =>
      JSON.stringify([
        version.timetable,
        listModelsByRole(version, version.mode),
        version.debate,
        version.reasoning,
        version.maxSearches,
        version.maxOutputTokens,
        version.maxCostPerRunUsd,
      ]);
    const isCostPlanUnchanged =
      previousPersona !== undefined && serializeCostPlan(previousPersona) === serializeCostPlan(persona);
    if (isPaid(persona, catalog) && (wasDisabledByFile || !isCostPlanUnchanged))
      return "Its model is paid for, so it waits for you to turn it on.";
    return wasDisabledByFile ? null : undefined;
  }

  async function savePersonaUpload(
    upload: Omit<PersonaUpload, "time" | "state">,
    state: State | undefined,
    notes: string[],
  ): Promise<AddedPortfolio> {
    const { id, persona } = upload;
    const time = await market.getTime();
    if (state) await assertNoFutureSplit(dependencies, state, time.date);
    const imported = state && { ...(await addExchangeRates(dependencies, state, persona)), priceSource: market.source };
    const stored = await savePersona(db, { ...upload, state: imported, time });
    const saved = imported ? await loadProcessedPortfolio(dependencies, id) : stored;
    if (persona.timetable || saved.personaVersion > 1) await trySyncSchedule(dependencies, id);
    const deprecationNotices = new Set(
      listModelsByRole(persona, persona.mode).flatMap(([, model]) => catalog.findRetirementNotice(model) ?? []),
    );
    notes.push(
      ...validateModels(persona, persona.mode, catalog),
      ...deprecationNotices,
      ...(await listUniverseNotes(db, persona)),
    );
    if (!state) notes.push(...listAmountNotes(saved, persona));
    if (state && !state.startingAmount)
      notes.push(
        "The state file has no initial_investment, so its return is measured from the persona's initial_amount.",
      );
    if (state && time.fillPolicy.hasFixedPrices && (await findLastStoredDay(db, market.source)) === undefined)
      notes.push(
        `No prices are imported, so its ledger starts on ${time.date}. To trade earlier, import prices and add it under another id.`,
      );
    if (state?.cash.startsWith("-"))
      notes.push("Its cash is negative, so it cannot buy until sells have made that good.");
    const [view, row] = await Promise.all([loadPortfolioView(dependencies, saved), findSchedule(db, id)]);
    return { ...view, schedule: row ? toScheduleView(row, now()) : null, paid: isPaid(persona, catalog), notes };
  }

  async function syncAndLoadView(id: string): Promise<PortfolioView> {
    await trySyncSchedule(dependencies, id);
    return loadPortfolioView(dependencies, await loadPortfolio(db, id));
  }

  return {
    async addPersona(request: PersonaRequest, requestKey: string): Promise<AddedPortfolio> {
      const { yaml: source, fileName, state, schedule, onlyNew, baseVersion } = request;
      const requestedId = request.id ?? (fileName && derivePortfolioId(fileName));
      if (!requestedId) throw new DomainError("invalid", "Provide an id, or a fileName from which to derive the id.");
      // Version 0.2.0 stored ids with trailing spaces, and those portfolios stay editable.
      const id = (await findPortfolio(db, requestedId))?.id ?? requestedId.trim();
      const { persona, notes } = parsePersona(fileName ?? `${id}.yaml`, source);
      if (schedule && !persona.timetable)
        throw new DomainError("invalid", `${fileName ?? id} has no run_frequency or schedule to turn on.`);
      const existing = await findPortfolio(db, id);
      const pausedBecause = findPauseReason(
        persona,
        existing?.persona,
        (await findSchedule(db, id))?.pausedBecause,
        schedule,
      );
      const imported =
        state === undefined ? undefined : await dependencies.parseState(state, (await market.getTime()).date);
      // Process pending days before saving, so that they use the previous `feeRate`.
      if (existing && existing.persona.feeRate !== persona.feeRate) {
        await loadProcessedPortfolio(dependencies, id);
        await advanceShadowAccount(dependencies, existing, await market.getTime());
      }
      return savePersonaUpload(
        { id, source, persona, requestKey, pausedBecause, onlyNew, baseVersion },
        imported,
        notes,
      );
    },

    async clonePortfolio(
      originalId: string,
      { id, withHoldings }: { id: string; withHoldings?: boolean },
      requestKey: string,
    ): Promise<AddedPortfolio> {
      const original = await loadProcessedPortfolio(dependencies, originalId);
      const upload = {
        id: id.trim(),
        source: await loadPersonaSource(db, original),
        persona: original.persona,
        requestKey,
      };
      const state = withHoldings ? await buildCloneState(dependencies, original) : undefined;
      return savePersonaUpload({ ...upload, pausedBecause: "It is a new copy.", onlyNew: true }, state, []);
    },

    /** Returns the persona's errors instead of throwing them. It stores no persona. */
    async checkPersona(request: { yaml: string; portfolioId?: string; preview: boolean }): Promise<{
      errors: string[];
      notes: string[];
      unpricedTickers: { ticker: string; reason: string }[];
      preview: Preview | null;
    }> {
      try {
        const { persona, notes } = parsePersona("persona", request.yaml);
        const { mode } = persona;
        // Pending days are processed first, so that they use the stored persona and not the draft.
        const loadDraft = async (): Promise<Portfolio> =>
          request.portfolioId === undefined
            ? buildDraftPortfolio(persona)
            : { ...(await loadProcessedPortfolio(dependencies, request.portfolioId)), persona };
        const preview = request.preview
          ? await previewRun(dependencies, await loadDraft(), { mode, guidance: null })
          : null;
        const [existing, quotes] = await Promise.all([
          request.portfolioId === undefined ? undefined : findPortfolio(db, request.portfolioId),
          market.getQuotes(persona.watchlist),
        ]);
        return {
          errors: [],
          unpricedTickers: persona.watchlist.flatMap((ticker) => {
            const reason = quotes(ticker).missing;
            return reason === undefined ? [] : { ticker, reason };
          }),
          notes: [
            ...notes,
            ...listAmountNotes(existing, persona),
            ...validateModels(persona, mode, catalog),
            ...(await listUniverseNotes(db, persona)),
          ],
          preview,
        };
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
        return { errors: error.reasons, notes: [], unpricedTickers: [], preview: null };
      }
    },

    listPersonaVersions: async (id: string, request: ListRequest): ReturnType<typeof listPersonaVersions> =>
      listPersonaVersions(db, (await loadPortfolio(db, id)).id, request),

    async archivePortfolio(id: string): Promise<PortfolioView> {
      await archivePortfolio(db, (await loadPortfolio(db, id)).id, now());
      return syncAndLoadView(id);
    },

    async restorePortfolio(id: string): Promise<PortfolioView> {
      await restorePortfolio(db, await loadPortfolio(db, id), now());
      return syncAndLoadView(id);
    },
  };
}
