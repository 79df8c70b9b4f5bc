// Markdown helpers for command output.

/** Wraps `text` in a fence longer than any backtick run in it, so that its Markdown is not rendered. */
export function wrapInCodeFence(text: string): string {
  const longestRunLength = (text.match(/`+/g) ?? []).reduce((maxLength, run) => Math.max(maxLength, run.length), 2);
  const fence = "`".repeat(longestRunLength + 1);
  return `${fence}text\n${text}\n${fence}`;
}
