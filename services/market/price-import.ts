// Imports price files in one transaction.
import type { Db } from "../../db/database.ts";
import { runSeriesImport } from "../../db/market/series.ts";
import { assertWithinSize } from "../../domain/core/size.ts";
import { MAX_IMPORT_BYTES, type Imported, type PriceImport } from "../../domain/market/price-import.ts";
import { readPriceFile } from "../../providers/files/price-file.ts";
import { toImportError } from "./import-error.ts";

/** Stores all `files` atomically. */
export function importPriceFiles(db: Db, { files, replace = false, ...options }: PriceImport): Promise<Imported[]> {
  assertWithinSize(
    "The import",
    files.map(({ content }) => content),
    MAX_IMPORT_BYTES,
  );
  return runSeriesImport(db, replace, async (storeSeries) => {
    const imported: Imported[] = [];
    for (const { name: file, content } of files) {
      try {
        for (const { series, notes } of readPriceFile(file, content, options)) {
          const { ticker, bars } = series;
          const barRange = { rows: bars.length, from: bars[0]?.date ?? "", to: bars.at(-1)?.date ?? "" };
          imported.push({ file, ticker, ...barRange, notes: [...notes, ...(await storeSeries(series))] });
        }
      } catch (error) {
        throw toImportError(file, error);
      }
    }
    return imported;
  });
}
