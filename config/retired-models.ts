// The retirement dates of vendors' models.
import type { IsoDate } from "../domain/core/dates.ts";

/** Retirement dates announced by the vendors. A model id's dated snapshots have the same retirement date. */
const RETIREMENT_DATES: [idPattern: RegExp, date: IsoDate][] = [
  [/^openai:(gpt-4o(-mini)?-search-preview|gpt-5(\.1)?-chat-latest|gpt-5\.1-codex)$/, "2026-07-23"],
  [/^openai:gpt-5\.[23]-chat-latest$/, "2026-08-10"],
  [/^openai:(gpt-4\.1-nano|o4-mini|o3-mini|o1|gpt-4-turbo|gpt-4|gpt-3\.5-turbo)$/, "2026-10-23"],
  [/^openai:(gpt-5(-mini|-nano)?|o3)$/, "2026-12-11"],
  [/^openai:(gpt-4\.1|gpt-4o)(-mini)?$/, "2027-01-14"],
  [/^openai:(gpt-5\.1|gpt-5\.4-nano)$/, "2027-04-01"],
  [/^anthropic:claude-3-5-sonnet(-latest)?$/, "2025-10-28"],
  [/^anthropic:claude-3-opus(-latest)?$/, "2026-01-05"],
  [/^anthropic:claude-3-(7-sonnet|5-haiku)(-latest)?$/, "2026-02-19"],
  [/^anthropic:claude-3-haiku$/, "2026-04-19"],
  [/^anthropic:claude-(sonnet|opus)-4(-0)?$/, "2026-06-15"],
  [/^anthropic:claude-opus-4-1$/, "2026-08-07"],
  [/^anthropic:claude-sonnet-4-5$/, "2026-11-30"],
  [/^anthropic:claude-opus-4-5$/, "2027-01-22"],
];

const SUCCESSORS: Record<string, string> = { openai: "gpt-6.2-sol", anthropic: "claude-sonnet-5-6" };

export function findRetirement(model: string, today: IsoDate): { retired: boolean; message: string } | undefined {
  const undatedId = model.replace(/-\d{4}-?\d\d-?\d\d$/, "");
  const date = RETIREMENT_DATES.find(([idPattern]) => idPattern.test(undatedId))?.[1];
  if (date === undefined) return undefined;
  const retired = date <= today;
  const advice = `Choose a current model, such as ${SUCCESSORS[model.split(":")[0] ?? ""]}.`;
  return { retired, message: `${model} ${retired ? "was retired" : "will be retired"} on ${date}. ${advice}` };
}
