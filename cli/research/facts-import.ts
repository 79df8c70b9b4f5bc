// The `fundamentals import` command.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount } from "../../domain/core/text.ts";
import {
  MAX_FACTS_FILE_BYTES,
  MAX_FACTS_UPLOAD_FILES,
  TICKER_LIST_FILE,
  type FactsImport,
  type FactsImportResult,
} from "../../domain/research/facts-import.ts";
import { connectClient, readJson, type Client } from "../client.ts";
import { joinParagraphs, renderTable, type Output } from "../output.ts";

const MAX_LISTED_FILES = 200;

function listFactsFiles(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new DomainError("not-found", `${path}: no such file`);
  if (stats.isFile()) return [path];
  if (!stats.isDirectory()) throw new DomainError("invalid", `${path} is neither a file nor a directory.`);
  const files = readdirSync(path)
    .filter((name) => /^[^.~].*\.(json|gz)$/i.test(name) && name !== TICKER_LIST_FILE)
    .sort()
    .map((name) => join(path, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  if (files.length === 0)
    throw new DomainError("not-found", `${path} has no .json or .json.gz file. Its subdirectories are not searched.`);
  return files;
}

function findTickerList(file: string): string | undefined {
  return [".", ".."].map((level) => join(dirname(file), level, TICKER_LIST_FILE)).find(existsSync);
}

/** Splits `files` into requests that are within the upload limits, with room for a ticker list. */
function splitIntoBatches(files: readonly string[]): string[][] {
  const batches: string[][] = [];
  let batchBytes = Infinity;
  for (const file of files) {
    const { size } = statSync(file);
    if (batchBytes + size > MAX_FACTS_FILE_BYTES || batches.at(-1)?.length === MAX_FACTS_UPLOAD_FILES - 1) {
      batches.push([]);
      batchBytes = 0;
    }
    batches.at(-1)?.push(file);
    batchBytes += size;
  }
  return batches;
}

export function uploadFundamentals(client: Client, request: FactsImport): Promise<FactsImportResult> {
  return readJson(client.fundamentals.$post({}, { init: { body: JSON.stringify(request) } }));
}

function readUploadFile(name: string): FactsImport["files"][number] {
  return { name, content: readFileSync(name, "base64"), encoding: "base64" };
}

export async function importFundamentals(paths: string[], { ticker }: { ticker?: string }): Promise<Output> {
  const files = [...new Set(paths.flatMap(listFactsFiles))].filter((file) => basename(file) !== TICKER_LIST_FILE);
  if (files.length === 0)
    throw new DomainError("invalid", `${TICKER_LIST_FILE} only lists tickers. Import a companyfacts file beside it.`);
  if (ticker !== undefined && files.length > 1)
    throw new DomainError("invalid", `--ticker applies to one file, and the import has ${files.length}.`);
  const oversizedFile = files.find((file) => statSync(file).size > MAX_FACTS_FILE_BYTES);
  if (oversizedFile !== undefined)
    throw new DomainError(
      "too-large",
      `${oversizedFile} is larger than the limit of ${MAX_FACTS_FILE_BYTES / 1e6} MB.`,
    );

  const client = await connectClient();
  const data: FactsImportResult = { imported: [], failed: [] };
  const filesByTickerList = Map.groupBy(files, (file) => (ticker === undefined ? findTickerList(file) : undefined));
  for (const [tickerList, groupFiles] of filesByTickerList) {
    for (const batch of splitIntoBatches(groupFiles)) {
      const names = tickerList === undefined ? batch : [...batch, tickerList];
      const { imported, failed } = await uploadFundamentals(client, { files: names.map(readUploadFile), ticker });
      data.imported.push(...imported);
      data.failed.push(...failed);
    }
  }

  const failures = data.failed.slice(0, MAX_LISTED_FILES).map(({ file, reason }) => `${file}: ${reason}`);
  if (data.imported.length === 0) throw new DomainError("invalid", [...failures, "Nothing was imported."]);
  const rows = data.imported
    .slice(0, MAX_LISTED_FILES)
    .map((item) => [item.ticker, item.name, item.filingCount, item.firstFiledOn, item.lastFiledOn]);
  const renderText = (): string =>
    joinParagraphs(
      renderTable(["Ticker", "Company", ">Filings", "First filed", "Last filed"], rows),
      `Imported the fundamentals of ${formatCount(data.imported.length, "ticker")}.`,
      failures.length > 0 &&
        [`${formatCount(data.failed.length, "file")} could not be imported:`, ...failures].join("\n"),
    );
  return { data, text: renderText, failed: failures.length > 0 };
}
