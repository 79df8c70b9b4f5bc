// Prints a command's result as text or JSON, and formats tables and values.
import Table from "cli-table3";
import { getErrorMessage, DomainError } from "../domain/core/errors.ts";
import { stripControlCharacters } from "../domain/core/text.ts";

/** A command's result: `data` is printed with `--json`, and `text()` otherwise. */
export interface Output {
  data: unknown;
  text: () => string;
  failed?: boolean;
}

const MAX_WIDTH = 110;

export function printOutput({ data, text, failed }: Output, { json }: { json?: boolean }): void {
  process.stdout.write(
    `${json ? JSON.stringify(data, null, process.stdout.isTTY ? 2 : 0) : stripControlCharacters(text())}\n`,
  );
  if (failed) process.exitCode = 1;
}

/** Writes `message` to stderr, so that stdout can be piped. */
export function writeStatusMessage(message: string): void {
  process.stderr.write(`${stripControlCharacters(message)}\n`);
}

export function reportFailure(error: unknown, { json, printed }: { json: boolean; printed: boolean }): void {
  const reasons = error instanceof DomainError ? error.reasons : [getErrorMessage(error)];
  if (!printed) writeStatusMessage(reasons.join("\n"));
  if (json) process.stdout.write(`${JSON.stringify({ error: reasons.join("\n"), reasons }, null, 2)}\n`);
}

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const NO_BORDERS = { ...Object.fromEntries(BORDERS.split(" ").map((part) => [part, ""])), middle: "  " };

/** Renders a borderless table. A heading that starts with `>` marks a right-aligned numeric column. */
export function renderTable(headings: string[], rows: (string | number | null | undefined)[][]): string {
  const table = new Table({
    head: headings.map((heading) => heading.replace(/^>/, "")),
    colAligns: headings.map((heading) => (heading.startsWith(">") ? "right" : "left")),
    chars: NO_BORDERS,
    style: { head: [], border: [], "padding-left": 0, "padding-right": 0 },
  });
  for (const row of rows) table.push(row.map((cell) => stripControlCharacters(String(cell ?? "-"))));
  return table.toString().replace(/ +$/gm, "");
}

/** Wraps `text` to the terminal width, up to `maxWidth`, with a hanging indent after `label`. */
export function wrapText(text: string, label = "", maxWidth = MAX_WIDTH): string {
  const width = Math.max(30, Math.min(process.stdout.columns || MAX_WIDTH, maxWidth) - label.length);
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [""];
  return label + lines.join(`\n${" ".repeat(label.length)}`);
}

export function joinParagraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Inserts thousands separators into `amount`. */
export function formatGrouped(amount: string | number): string {
  return String(amount).replace(
    /^(-?)(\d+)/,
    (_, sign: string, integerPart: string) => sign + BigInt(integerPart).toLocaleString("en-US"),
  );
}

export function formatLocalTime(instant: string): string {
  return new Date(instant).toLocaleString("sv-SE", {
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
}

export function formatSeconds(milliseconds: number | null): string {
  return milliseconds === null ? "-" : `${(milliseconds / 1_000).toFixed(1)} s`;
}

/** Quotes `word` for a POSIX shell if it contains special characters. */
export function quoteShellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function formatAmount(amount: string, currency: string): string {
  return currency === "USD" ? formatGrouped(amount).replace(/^-?/, "$&$$") : `${formatGrouped(amount)} ${currency}`;
}
