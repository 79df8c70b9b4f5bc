// Adds flags and commands to a backtest's stored failure reason and warnings, which are plain text without advice.
const HINTS: [pattern: RegExp, hint: string][] = [
  [/this backtest is offline/, "The option is --offline."],
  [/which is the benchmark/, "The option is --benchmark."],
  [/^The fundamentals "edgar" need/, "The option is --fundamentals."],
  [/a price that is held for review/, "`council prices review` lists the held records."],
];

export function appendHint(text: string): string {
  const [, hint] = HINTS.find(([pattern]) => pattern.test(text)) ?? [];
  return hint === undefined ? text : `${text} ${hint}`;
}
