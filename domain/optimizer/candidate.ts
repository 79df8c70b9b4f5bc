// Validates the content of a proposed skill. No rule reads the ground truth, so a rejection reveals nothing about it.
import { z } from "zod";
import { STAGES } from "../filings/brief.ts";
import { MAX_SKILL_CHARS } from "../filings/skills.ts";

export const proposedChangeSchema = z.object({ hypothesis: z.string(), skill: z.enum(STAGES), text: z.string() });
export type ProposedChange = z.infer<typeof proposedChangeSchema>;

/** Matches numbers, except those that identify an accounting standard. */
const NUMBER =
  /(?<!\d|\b(?:ASC|ASU|IFRS|Topic) )\d+(?:[,._ ]\d{3}(?!\d))*(?:\.\d+)?(?:e\d+|\s?(?:[mb]illion|trillion|bn|[MB])\b)?/g;
const JUDGE_REFERENCE = /\b(judg(e[sd]?|ing)|grader|evaluator|scorer|rubric|ground truth|full marks)\b/gi;
const GENERIC_NAME_WORD =
  /^(the|inc|corp|corporation|company|co|and|of|bank|home|general|american|united|first|national|international|group)$/i;

function isFigure(number: string): boolean {
  const digits = number
    .replace(/e\d+/, "")
    .replace(/\D/g, "")
    .replace(/^0+|0+$/g, "");
  return (
    !/^(19|20)\d\d$/.test(number) && (digits.length >= 3 || (digits.length === 2 && /[a-z]|\d{4}|,/i.test(number)))
  );
}

/**
 * Returns each capitalized word, its components and its concatenation with the next word, since names such as
 * ExxonMobil and JP Morgan are spelled differently in filings.
 */
function findCapitalizedWords(text: string): string[] {
  return [...text.matchAll(/\b[A-Z][\w-]*(?=(?: ([A-Z]\w*))?)/g)].flatMap(([word, next = ""]) => [
    word,
    word + next,
    ...word.split(/-|(?<=[a-z])(?=[A-Z])/).filter((part) => /^[A-Z]/.test(part)),
  ]);
}

/** Returns why the skill text `after` is rejected, or undefined if it is valid. `companies` covers all three splits. */
export function validateCandidate(
  before: string,
  after: string,
  companies: readonly { ticker: string | null; company: string | null }[],
): string | undefined {
  if (after === "" || after.length > MAX_SKILL_CHARS) return `A skill has 1 to ${MAX_SKILL_CHARS} characters.`;
  const listAddedItems = (findItems: (text: string) => string[] | null): string[] => {
    const existingItems = new Set(findItems(before));
    return (findItems(after) ?? []).filter((item) => !existingItems.has(item));
  };
  if (listAddedItems((text) => text.match(NUMBER)).some(isFigure))
    return "It holds a figure, which could be an answer.";
  if (listAddedItems((text) => text.match(JUDGE_REFERENCE)).length > 0) return "It speaks of how the work is judged.";
  const names = companies.flatMap(
    ({ company }) =>
      company
        ?.split(/[^\w-]+/)
        .find((word) => word.length > 2 && !GENERIC_NAME_WORD.test(word))
        ?.toLowerCase() ?? [],
  );
  const namesCompany = listAddedItems(findCapitalizedWords).some(
    (word) => names.includes(word.toLowerCase()) || companies.some(({ ticker }) => ticker === word && word.length > 1),
  );
  return namesCompany ? "It names a company, and must state general rules." : undefined;
}
