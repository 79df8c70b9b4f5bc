// Stores portfolios and the versions of their personas.
import { and, asc, desc, eq, gt, isNull, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { createKeyReuseError, DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { toCash, minDecimal, type Cash } from "../../domain/core/money.ts";
import { formatSuggestion, toSingleLine } from "../../domain/core/text.ts";
import type { AccountState } from "../../domain/portfolio/account-state.ts";
import { EMPTY_BALANCE } from "../../domain/portfolio/ledger.ts";
import type { Persona } from "../../domain/portfolio/persona.ts";
import { buildImportPostings, type State } from "../../domain/portfolio/state-file.ts";
import type { Db } from "../database.ts";
import { personaVersions, portfolios } from "../schema/portfolio.ts";
import { buildWordFilter } from "../search.ts";
import { buildDateText } from "./date-text.ts";
import { ACCOUNT_COLUMNS, appendEntries, lockAccount } from "./ledger.ts";
import { saveSchedule } from "./schedules.ts";

export interface Portfolio extends AccountState {
  id: string;
  personaVersion: number;
  startingAmount: Cash;
  priceSource: string | null;
  archivedAt: Date | null;
  persona: Persona;
  /** Whether a late price record or a correction is still to be processed. */
  hasRechecks: boolean;
  processingProblem: string | null;
}

function selectPortfolios(db: Db, version?: number) {
  const { id, startingAmount, priceSource, archivedAt, processingProblem } = portfolios;
  const versionFilter = eq(personaVersions.version, version ?? portfolios.personaVersion);
  const persona = { personaVersion: personaVersions.version, persona: personaVersions.persona };
  const hasRechecks = sql<boolean>`exists (select from account_rechecks where account_rechecks.portfolio_id = ${id})`;
  return db
    .select({
      id,
      startingAmount,
      priceSource,
      archivedAt,
      hasRechecks,
      processingProblem,
      ...ACCOUNT_COLUMNS,
      ...persona,
    })
    .from(portfolios)
    .innerJoin(personaVersions, and(eq(personaVersions.portfolioId, id), versionFilter));
}

export function listPortfolios(db: Db, { archived = false } = {}): Promise<Portfolio[]> {
  return selectPortfolios(db)
    .where(archived ? undefined : isNull(portfolios.archivedAt))
    .orderBy(asc(portfolios.id));
}

/** Returns the portfolio with the persona of `personaVersion`, which defaults to the current version. */
export async function findPortfolio(db: Db, id: string, personaVersion?: number): Promise<Portfolio | undefined> {
  return (await selectPortfolios(db, personaVersion).where(eq(portfolios.id, id)))[0];
}

export async function loadPortfolio(db: Db, id: string, personaVersion?: number): Promise<Portfolio> {
  const portfolio = await findPortfolio(db, id, personaVersion);
  if (portfolio) return portfolio;
  const portfolioRows = await db.select({ id: portfolios.id }).from(portfolios).where(gt(portfolios.personaVersion, 0));
  const suggestion = formatSuggestion(
    id,
    portfolioRows.map((row) => row.id),
  );
  const message = `There is no portfolio "${toSingleLine(id, 80)}".${suggestion}`;
  throw new DomainError("not-found", message, suggestion ? undefined : { code: "add-portfolio" });
}

export function assertActive({ id, archivedAt }: Pick<Portfolio, "id" | "archivedAt">): void {
  if (archivedAt) throw new DomainError("conflict", `${id} is archived.`, { code: "restore-portfolio", id });
}

export async function loadPersonaSource(db: Db, { id, personaVersion }: Portfolio): Promise<string> {
  const { source, portfolioId, version } = personaVersions;
  const [row] = await db
    .select({ source })
    .from(personaVersions)
    .where(and(eq(portfolioId, id), eq(version, personaVersion)));
  return row?.source ?? "";
}

/** Returns the persona's versions, newest first. */
export async function listPersonaVersions(
  db: Db,
  id: string,
  { limit, offset = 0, search }: ListRequest,
): Promise<{ version: number; yaml: string; createdAt: string }[]> {
  const { version, source, createdAt, portfolioId } = personaVersions;
  const rows = await db
    .select({ version, yaml: source, createdAt })
    .from(personaVersions)
    .where(
      and(eq(portfolioId, id), buildWordFilter(search, [sql`'version'`, version, source, buildDateText(createdAt)])),
    )
    .orderBy(desc(version))
    .limit(limit)
    .offset(offset);
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

export interface PersonaUpload {
  id: string;
  source: string;
  persona: Persona;
  requestKey: string;
  time: { date: IsoDate; now: Date };
  /** Imported cash and lots. Valid only for a new portfolio. */
  state?: State & { priceSource: string };
  onlyNew?: boolean;
  /** The persona version on which the edit is based. The save fails if it is not the current version. */
  baseVersion?: number | undefined;
  /** A string pauses the schedule, null enables it, and undefined leaves it unchanged. */
  pausedBecause: string | null | undefined;
}

async function openPortfolio(
  tx: Db,
  { id, persona, state, time }: PersonaUpload,
  account: AccountState,
): Promise<void> {
  const amount = state?.startingAmount ?? persona.initialAmount;
  const deposit = { cause: "opening", entry: { kind: "DEPOSIT", date: time.date, amount } } as const;
  if (state) {
    const importedColumns = {
      startingAmount: amount,
      cashFloor: toCash(minDecimal(0, state.cash)),
      priceSource: state.priceSource,
    };
    await tx.update(portfolios).set(importedColumns).where(eq(portfolios.id, id));
  }
  await appendEntries(tx, id, account, [deposit, ...(state ? buildImportPostings(state, amount, time.date) : [])]);
}

function assertUpdateAllowed(existing: Portfolio, { id, persona, state, onlyNew, baseVersion }: PersonaUpload): void {
  if (baseVersion !== undefined && baseVersion !== existing.personaVersion) {
    const versions = `You edited version ${baseVersion}, and version ${existing.personaVersion} has been saved since`;
    throw new DomainError("conflict", `${versions}. Nothing was saved. Compare your text with that version first.`);
  }
  if (onlyNew) throw new DomainError("conflict", `${id} exists. Choose another id.`);
  assertActive(existing);
  const advice = "Use another id or file name to open a new portfolio.";
  if (state) throw new DomainError("conflict", `${id} exists, and a state file can only start a portfolio. ${advice}`);
  if (existing.persona.currency !== persona.currency || existing.persona.crypto !== persona.crypto) {
    throw new DomainError("conflict", `The display_currency and asset_class of ${id} cannot change. ${advice}`);
  }
}

/** Creates a portfolio, or adds a persona version to an existing one without changing its ledger. */
export function savePersona(db: Db, upload: PersonaUpload): Promise<Portfolio> {
  const { id, source, persona, requestKey, pausedBecause, time } = upload;
  return db.transaction(async (tx) => {
    const initialRow = { id, personaVersion: 0, startingAmount: persona.initialAmount, ...EMPTY_BALANCE };
    await tx.insert(portfolios).values(initialRow).onConflictDoNothing();
    const account = await lockAccount(tx, id);
    const [existingVersion] = await tx
      .select()
      .from(personaVersions)
      .where(and(eq(personaVersions.portfolioId, id), eq(personaVersions.requestKey, requestKey)));
    if (existingVersion && existingVersion.source !== source) throw createKeyReuseError();
    if (existingVersion) return loadPortfolio(tx, id, existingVersion.version);

    const existing = await findPortfolio(tx, id);
    if (existing) assertUpdateAllowed(existing, upload);
    const version = (existing?.personaVersion ?? 0) + 1;
    await tx.insert(personaVersions).values({ portfolioId: id, version, source, persona, requestKey });
    await tx.update(portfolios).set({ personaVersion: version }).where(eq(portfolios.id, id));
    if (!existing) await openPortfolio(tx, upload, account);
    await saveSchedule(tx, id, persona.timetable, { pausedBecause, now: time.now });
    return loadPortfolio(tx, id);
  });
}

export async function setArchived(tx: Db, id: string, archived: boolean): Promise<void> {
  await tx
    .update(portfolios)
    .set({ archivedAt: archived ? sql`coalesce(archived_at, now())` : null })
    .where(eq(portfolios.id, id));
}
