// Reads and edits a `.env` file.
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "dotenv";
import { DomainError, getErrorMessage } from "../domain/core/errors.ts";
import { readText } from "./read-text.ts";

const MAX_ENV_BYTES = 256_000;

/** Returns an empty string if `path` is not a file. Python users often have a virtual environment named `.env`. */
export function readEnvText(path: string): string {
  return !existsSync(path) || statSync(path).isDirectory() ? "" : readText(path, MAX_ENV_BYTES);
}

/** Returns the variables of `text`, with names in upper case. */
export function parseEnvText(text: string): Record<string, string> {
  return Object.fromEntries(Object.entries(parse(text)).map(([name, value]) => [name.toUpperCase(), value]));
}

function serializeVariables(variables: Record<string, string | null>): string {
  const entries = Object.entries(variables).filter(([, value]) => value !== null);
  return JSON.stringify(entries.toSorted(([first], [second]) => first.localeCompare(second)));
}

/**
 * Returns `text` with `name` set to `value`, or removed if `value` is null. It throws unless parsing the result gives
 * exactly that change, so `value` cannot add or alter another variable.
 */
export function setEnvVariable(text: string, name: string, value: string | null): string {
  const lineEnding = text.includes("\r\n") ? "\r\n" : "\n";
  const otherText = text
    .split(/(?<=\n|\r(?!\n))/)
    .filter((line) => !(name in parseEnvText(line)))
    .join("");
  const prefix = /[^\r\n]$/.test(otherText) ? otherText + lineEnding : otherText;
  const quotes = /^[\w.:/@+=-]+$/.test(value ?? "") ? [""] : ["'", '"', "`"];
  const candidates =
    value === null ? [otherText] : quotes.map((quote) => `${prefix}${name}=${quote}${value}${quote}${lineEnding}`);
  const expected = serializeVariables({ ...parseEnvText(text), [name]: value });
  const editedText = candidates.find((candidate) => serializeVariables(parseEnvText(candidate)) === expected);
  // A backslash can escape the closing quote, and the value would then include lines that are appended later.
  if (editedText === undefined || /[\r\n\\]/.test(value ?? ""))
    throw new DomainError(
      "invalid",
      `${name} cannot be stored: its value has a backslash or every kind of quote, or its entry in .env spans lines.`,
    );
  return editedText;
}

/** Atomically replaces the file at `path`, or the target of that symbolic link, with a file of mode 0600. */
export function writeEnvText(path: string, text: string): void {
  const targetPath = existsSync(path) ? realpathSync(path) : path;
  const temporaryPath = `${targetPath}.${process.pid}.new`;
  try {
    mkdirSync(dirname(targetPath), { recursive: true, mode: 0o700 });
    rmSync(temporaryPath, { force: true });
    writeFileSync(temporaryPath, text, { mode: 0o600, flag: "wx", flush: true });
    renameSync(temporaryPath, targetPath);
  } catch (error) {
    rmSync(temporaryPath, { force: true });
    throw new DomainError("conflict", `${path} could not be written: ${getErrorMessage(error)}`);
  }
}
