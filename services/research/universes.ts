// Imports, lists and removes universes.
import { acquireAdvisoryLock } from "../../db/database.ts";
import { listPortfolios } from "../../db/portfolio/portfolios.ts";
import {
  deleteUniverse,
  listUniverseNames,
  listUniverses,
  loadIntervals,
  loadUniverse,
  loadUniverseMembers,
  saveUniverse,
} from "../../db/research/universes.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { assertWithinSize } from "../../domain/core/size.ts";
import { formatCount } from "../../domain/core/text.ts";
import { applyChanges, type MemberInterval } from "../../domain/research/membership.ts";
import {
  MAX_UNIVERSE_BYTES,
  MAX_UNIVERSE_INTERVALS,
  MAX_UNIVERSE_TICKERS,
  MAX_UNIVERSES,
  SURVIVORSHIP_NOTE,
  type UniverseImport,
  type UniverseImported,
  type UniverseMembers,
  type UniverseSummary,
} from "../../domain/research/universe.ts";
import { readUniverseFile, type UniverseFile } from "../../providers/files/universe-file.ts";
import type { Dependencies } from "../dependencies.ts";

/** Serializes all writes, because changes are applied to the stored intervals, and `MAX_UNIVERSES` spans universes. */
const LOCK_NAME = "universes";

function parseFile({ fileName = "The file", content, dates }: UniverseImport): UniverseFile {
  assertWithinSize(fileName, [content], MAX_UNIVERSE_BYTES);
  try {
    return readUniverseFile(content, dates);
  } catch (error) {
    throw error instanceof DomainError
      ? new DomainError(error.kind, `${fileName}: ${error.message}`, error.advice)
      : error;
  }
}

function assertWithinLimits(intervals: readonly MemberInterval[]): void {
  const limits: [actual: number, limit: number, noun: string][] = [
    [new Set(intervals.map(({ ticker }) => ticker)).size, MAX_UNIVERSE_TICKERS, "ticker"],
    [intervals.length, MAX_UNIVERSE_INTERVALS, "membership interval"],
  ];
  for (const [actual, limit, noun] of limits) {
    if (actual > limit)
      throw new DomainError(
        "too-large",
        `A universe is limited to ${formatCount(limit, noun)}, and this one would have ${formatCount(actual, noun)}.`,
      );
  }
}

export function createUniverseService({ db, market }: Pick<Dependencies, "db" | "market">) {
  return {
    /** A file of changes updates the universe. Any other file creates or replaces it. */
    async importUniverse(request: UniverseImport): Promise<UniverseImported> {
      const { name } = request;
      const file = parseFile(request);
      return db.transaction(async (tx) => {
        await acquireAdvisoryLock(tx, LOCK_NAME);
        const [previous] = await listUniverses(tx, name);
        if (!previous && file.format === "changes")
          throw new DomainError(
            "invalid",
            `The file has changes, but there is no universe ${name} to apply them to. Import its members first.`,
          );
        if (!previous && (await listUniverseNames(tx)).length >= MAX_UNIVERSES)
          throw new DomainError("too-large", `The limit is ${MAX_UNIVERSES} universes. Remove one first.`);
        const isUpdate = file.format === "changes";
        const intervals = isUpdate ? applyChanges(await loadIntervals(tx, name), file.changes) : file.intervals;
        if (intervals.length === 0)
          throw new DomainError("invalid", `These changes would leave ${name} with no member on any date.`);
        assertWithinLimits(intervals);
        const isDated = isUpdate ? previous?.isDated === true : file.format !== "list";
        await saveUniverse(tx, name, isDated, intervals);
        const notes = [
          ...(previous && !isUpdate
            ? [`Replaced the earlier ${name}, which had ${formatCount(previous.memberCount, "member")}.`]
            : []),
          ...file.notes,
          ...(isDated ? [] : [SURVIVORSHIP_NOTE]),
        ];
        return { ...(await loadUniverse(tx, name)), format: file.format, notes };
      });
    },

    listUniverses: (): Promise<UniverseSummary[]> => listUniverses(db),

    /** `requestedDate` defaults to the market's date. */
    async getUniverseMembers(name: string, requestedDate?: IsoDate): Promise<UniverseMembers> {
      const { isDated, lastDate } = await loadUniverse(db, name);
      const date = requestedDate ?? (await market.getTime()).date;
      const notes = [
        ...(isDated ? [] : [SURVIVORSHIP_NOTE]),
        ...(lastDate !== null && date > lastDate ? [`Its last imported change is on ${lastDate}.`] : []),
      ];
      return { name, date, members: await loadUniverseMembers(db, name, date), notes };
    },

    /** Returns the active portfolios whose persona names the universe. */
    async listUniversePortfolios(name: string): Promise<{ id: string; name: string }[]> {
      await loadUniverse(db, name);
      return (await listPortfolios(db))
        .filter(({ persona }) => persona.universe === name)
        .map(({ id, persona }) => ({ id, name: persona.name }));
    },

    removeUniverse(name: string): Promise<{ name: string }> {
      return db.transaction(async (tx) => {
        await acquireAdvisoryLock(tx, LOCK_NAME);
        await deleteUniverse(tx, name);
        return { name };
      });
    },
  };
}
