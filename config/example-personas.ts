// Reads the example personas that the package contains.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { ExampleFile } from "../domain/setup/example.ts";

const EXAMPLES_DIRECTORY = join(import.meta.dirname, "personas");

export function readExamplePersonas(): ExampleFile[] {
  const fileNames = globSync("*.yaml", { cwd: EXAMPLES_DIRECTORY }).toSorted();
  if (fileNames.length === 0) throw new Error(`${EXAMPLES_DIRECTORY} contains no example persona.`);
  return fileNames.map((fileName) => ({
    id: basename(fileName, ".yaml"),
    yaml: readFileSync(join(EXAMPLES_DIRECTORY, fileName), "utf8"),
  }));
}
