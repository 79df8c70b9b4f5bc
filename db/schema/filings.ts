// The tables of filings, skills, briefs and scores.
import { index, integer, json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Findings } from "../../domain/filings/brief.ts";
import type { Evidence } from "../../domain/filings/evidence.ts";
import type { FilingMetadata } from "../../domain/filings/filing.ts";
import type { Audit, Score } from "../../domain/filings/score.ts";
import type { Skills } from "../../domain/filings/skills.ts";
import type { GroundTruth } from "../../domain/filings/ground-truth.ts";
import { bytes, defineDateColumn, defineInstantColumn } from "./columns.ts";
import { defineJobReference } from "./jobs.ts";

/** A cache of gzipped EDGAR documents. Filed documents are immutable, so entries do not expire. */
export const filingDocuments = pgTable("filing_documents", { url: text().primaryKey(), gzipped: bytes().notNull() });

/** A filing as parsed by one `READER_VERSION`. `evidence` is immutable, because briefs cite its line numbers. */
export const filings = pgTable("filings", {
  id: text().primaryKey(),
  about: json().$type<FilingMetadata>().notNull(),
  evidence: json().$type<Evidence>().notNull(),
  truth: json().$type<GroundTruth>(),
});

export const skillVersions = pgTable("skill_versions", {
  id: text().primaryKey(),
  parentId: text(),
  note: text().notNull(),
  skills: json().$type<Skills>().notNull(),
  createdAt: defineInstantColumn().notNull().defaultNow(),
});

const defineVersionReference = () =>
  text()
    .notNull()
    .references(() => skillVersions.id);
const defineFilingReference = () => text().references(() => filings.id);

/** The row with the highest id names the active version. A rollback deletes that row. */
export const skillPromotions = pgTable("skill_promotions", {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  versionId: defineVersionReference(),
});

export const filingBriefs = pgTable(
  "filing_briefs",
  {
    jobId: defineJobReference().primaryKey(),
    filingId: defineFilingReference().notNull(),
    versionId: defineVersionReference(),
    model: text().notNull(),
    ticker: text(),
    periodEnd: defineDateColumn(),
    /** The last date on which the filing cannot be assumed to have been public. */
    unknownThrough: defineDateColumn(),
    findings: json().$type<Findings>().notNull(),
    createdAt: defineInstantColumn().notNull().defaultNow(),
  },
  (table) => [index().on(table.ticker), index().on(table.filingId)],
);

/** The filings that a job scores. An unreadable filing has `problem` set and no `filingId`. */
export const filingCases = pgTable(
  "filing_cases",
  {
    jobId: defineJobReference(),
    key: text().notNull(),
    label: text().notNull(),
    filingId: defineFilingReference(),
    audit: json().$type<Audit>(),
    /** Why a ticker has no filing to score. Unlike `problem`, it does not count against the score. */
    skipReason: text(),
    problem: text(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.key] })],
);

export const filingScores = pgTable(
  "filing_scores",
  {
    jobId: defineJobReference(),
    versionId: defineVersionReference(),
    filingId: defineFilingReference().notNull(),
    score: json().$type<Score>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.versionId, table.filingId] })],
);
