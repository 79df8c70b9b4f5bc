// Formats a macro reading for a prompt.
import type { IsoDate } from "../../domain/core/dates.ts";
import { formatSignedPercent } from "../../domain/core/text.ts";
import type { MacroReading } from "../../domain/market/market.ts";
import { formatLevel } from "../../domain/research/format.ts";

export function describeMacroReading(
  kind: string,
  { date, level: value, previousLevel }: MacroReading,
  today: IsoDate,
): string {
  const change =
    kind === "index" && previousLevel ? ` (${formatSignedPercent(value / previousLevel - 1)} on the day)` : "";
  return `${formatLevel(value)}${kind === "yield" ? "%" : change}${date === today ? "" : ` as of ${date}`}`;
}
