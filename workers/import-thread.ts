// Parses and stores one upload. It runs on its own thread, so that a large file does not block the API.
import { once } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { importNews } from "../services/market/news.ts";
import { importPriceFiles } from "../services/market/price-import.ts";
import { openDatabase, type Db } from "../db/database.ts";
import { DomainError } from "../domain/core/errors.ts";
import { newsImportSchema } from "../domain/market/news.ts";
import { priceImportSchema } from "../domain/market/price-import.ts";
import { parseBody } from "../providers/files/request-body.ts";
import type { TaskReply } from "./compute-thread.ts";

const IMPORTERS = {
  prices: (db: Db, body: ArrayBuffer) =>
    importPriceFiles(db, parseBody(body, priceImportSchema, '{"files": [{"name": "MSFT.csv", "content": "…"}]}')),
  news: (db: Db, body: ArrayBuffer) =>
    importNews(db, parseBody(body, newsImportSchema, '{"name": "news.csv", "content": "…"}')),
};

export type Importers = typeof IMPORTERS;

const { kind, databaseUrl } = workerData as { kind: keyof Importers; databaseUrl: string };
const port = parentPort as MessagePort;
const { db, close } = openDatabase(databaseUrl, () => undefined);
let reply: TaskReply;
try {
  reply = { value: await IMPORTERS[kind](db, ((await once(port, "message")) as [ArrayBuffer])[0]) };
} catch (error) {
  if (!(error instanceof DomainError)) throw error;
  reply = { domainError: { kind: error.kind, reasons: error.reasons, advice: error.advice } };
} finally {
  await close();
}
port.postMessage(reply);
