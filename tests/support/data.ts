// Reads the public test data, which is not part of the project.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

const DIRECTORY = resolve(process.env["COUNCIL_TEST_DATA"] ?? "../shared/data");

/** Public prices and recordings, which are not part of the project. */
export const hasData = existsSync(DIRECTORY);

export function getDataPath(path: string): string {
  return resolve(DIRECTORY, path);
}

export function readDataText(path: string): string {
  return readFileSync(getDataPath(path), "utf8");
}

export function readDataJson(path: string): unknown {
  return JSON.parse(readDataText(path));
}
