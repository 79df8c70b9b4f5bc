// Reads and uploads 10-K files.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { readUnzipped } from "../../config/read-text.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import { MAX_FILING_BYTES, type Filing } from "../../domain/filings/filing.ts";
import type { CaseSetRequest } from "../../domain/filings/requests.ts";
import { readJson, type Client } from "../client.ts";
import { writeStatusMessage } from "../output.ts";

const UPLOAD_CONCURRENCY = 3;
export const FILING_FILE_PATTERN = /\.(html?|xhtml|txt)(\.gz)?$/i;

export interface CaseSetFlags {
  ticker?: string[];
  years?: number;
  files?: string;
  facts?: string;
  model?: string;
  judge?: string;
  skills?: string;
  detach?: boolean;
}

export function readFilingFile(path: string): { name: string; content: string } {
  return { name: basename(path), content: readUnzipped(path, MAX_FILING_BYTES) };
}

function assertDirectory(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new DomainError("not-found", `${path}: no such folder`);
}

async function uploadCompanyFacts(
  client: Client,
  { id, cik, accession, hasTruth }: Filing,
  directories: string[],
): Promise<void> {
  const name = `CIK${String(cik).padStart(10, "0")}.json`;
  const path = directories
    .flatMap((directory) => [join(directory, name), join(directory, `${name}.gz`)])
    .find(existsSync);
  if (hasTruth || accession === null || path === undefined) return;
  try {
    await client.filings.facts.$post({
      json: { filingId: id, companyFacts: JSON.parse(readUnzipped(path, MAX_FILING_BYTES)) },
    });
  } catch (error) {
    throw new DomainError("invalid", `${path}: ${getErrorMessage(error)}`);
  }
}

async function uploadDirectory(
  client: Client,
  directory: string,
  factsDirectory: string | undefined,
): Promise<CaseSetRequest["filings"]> {
  for (const path of factsDirectory === undefined ? [directory] : [directory, factsDirectory]) assertDirectory(path);
  const names = readdirSync(directory)
    .filter((name) => !name.startsWith(".") && FILING_FILE_PATTERN.test(name))
    .sort();
  if (names.length === 0)
    throw new DomainError(
      "not-found",
      `${directory} has no .htm or .txt file, gzipped or not. Folders inside it are not searched.`,
    );
  const factsDirectories =
    factsDirectory === undefined
      ? [directory, join(directory, "companyfacts"), join(directory, "..", "companyfacts")]
      : [factsDirectory];
  writeStatusMessage(`Reading ${formatCount(names.length, "filing")}…`);
  return pLimit(UPLOAD_CONCURRENCY).map(names, async (name) => {
    let filing;
    try {
      filing = await readJson(client.filings.$post({ json: readFilingFile(join(directory, name)) }));
    } catch (error) {
      if (!(error instanceof DomainError) || error.kind === "unavailable") throw error;
      return { name, problem: toSingleLine(error.message, 1_000) };
    }
    await uploadCompanyFacts(client, filing, factsDirectories);
    return { id: filing.id };
  });
}

export async function buildCaseSet(
  client: Client,
  { ticker, years, files, facts, model, judge, skills }: CaseSetFlags,
): Promise<Partial<CaseSetRequest>> {
  if (files !== undefined && (ticker ?? years))
    throw new DomainError(
      "invalid",
      "--files scores every filing in the folder, so it cannot be combined with --ticker or --years.",
    );
  if (files === undefined && facts !== undefined) throw new DomainError("invalid", "--facts requires --files.");
  return {
    tickers: ticker,
    years,
    filings: files === undefined ? undefined : await uploadDirectory(client, files, facts),
    model,
    judge,
    skillsVersion: skills,
  };
}
