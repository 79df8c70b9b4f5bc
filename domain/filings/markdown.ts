// Handles the Markdown syntax that PDF converters add to a filing.
const DELIMITER_ROW = /^\s*\|(?:\s*:?-{2,}:?\s*\|)+\s*$/;

/** Whether `lines[index]` is a table header, which is between a blank line and a delimiter row. */
export function isTableStart(lines: readonly string[], index: number): boolean {
  return lines[index - 1]?.trim() === "" && DELIMITER_ROW.test(lines[index + 1] ?? "");
}

export function stripMarkdown(line: string): string {
  return line
    .replace(/<br\s?\/?>/gi, " ")
    .replace(/\\(?=[$%&*_#])|^#{1,6} /g, "")
    .replace(/\*\*([^*|]+)\*\*/g, "$1");
}
