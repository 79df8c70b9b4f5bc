// Applies keystrokes to the text of the chat input.
import type { Key } from "ink";
import { stripControlCharacters } from "../../../domain/core/text.ts";

/** The text on either side of the cursor. */
export interface Draft {
  before: string;
  after: string;
}

export const EMPTY_DRAFT: Draft = { before: "", after: "" };

const toControlCharacter = (letter: string): string => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
export const getFirstGrapheme = (text: string): string =>
  new Intl.Segmenter().segment(text).containing(0)?.segment ?? "";
const getLastGrapheme = (text: string): string =>
  new Intl.Segmenter().segment(text).containing(text.length - 1)?.segment ?? "";
const dropLastGrapheme = (text: string): string => text.slice(0, text.length - getLastGrapheme(text).length);
const dropFirstGrapheme = (text: string): string => text.slice(getFirstGrapheme(text).length);

const KEY_BINDINGS: Record<string, (draft: Draft) => Draft> = {
  [toControlCharacter("a")]: ({ before, after }) => ({ before: "", after: before + after }),
  [toControlCharacter("e")]: ({ before, after }) => ({ before: before + after, after: "" }),
  [toControlCharacter("b")]: ({ before, after }) => ({
    before: dropLastGrapheme(before),
    after: getLastGrapheme(before) + after,
  }),
  [toControlCharacter("f")]: ({ before, after }) => ({
    before: before + getFirstGrapheme(after),
    after: dropFirstGrapheme(after),
  }),
  [toControlCharacter("h")]: ({ before, after }) => ({ before: dropLastGrapheme(before), after }),
  [toControlCharacter("d")]: ({ before, after }) => ({ before, after: dropFirstGrapheme(after) }),
  [toControlCharacter("u")]: ({ after }) => ({ before: "", after }),
  [toControlCharacter("k")]: ({ before }) => ({ before, after: "" }),
  [toControlCharacter("w")]: ({ before, after }) => ({ before: before.trimEnd().replace(/(?<!\S)\S+$/, ""), after }),
  // Tab switches screens, so it does not edit the draft.
  "\t": (draft) => draft,
};

const NAMED_KEYS = { home: "a", end: "e", leftArrow: "b", rightArrow: "f", backspace: "h", delete: "d", return: "m" };

/**
 * Normalizes Ink's input to a string with control characters. Ink reports a single key in `key`, but passes batched
 * keys unparsed in `input`.
 */
export function parseKeystrokes(input: string, key: Key): string {
  const [, letter] = Object.entries(NAMED_KEYS).find(([name]) => key[name as keyof Key]) ?? [];
  if (letter !== undefined) return toControlCharacter(letter);
  if (key.ctrl) return /^[a-z]$/.test(input) ? toControlCharacter(input) : "";
  return key.meta ? "" : input;
}

/** Inserts `text` at the cursor. Line breaks are preserved, because they terminate SQL comments. */
export function insertText({ before, after }: Draft, text: string): Draft {
  return { before: before + stripControlCharacters(text.replace(/\r\n?/g, "\n")), after };
}

/** Applies `keystrokes` to `initialDraft`. `submittedMessages` has one entry for each Enter on a non-empty draft. */
export function applyKeystrokes(
  initialDraft: Draft,
  keystrokes: string,
): { draft: Draft; submittedMessages: string[] } {
  const submittedMessages: string[] = [];
  let draft = initialDraft;
  for (const keystroke of keystrokes) {
    if (keystroke === "\r") submittedMessages.push((draft.before + draft.after).trim());
    draft = keystroke === "\r" ? EMPTY_DRAFT : (KEY_BINDINGS[keystroke]?.(draft) ?? insertText(draft, keystroke));
  }
  return { draft, submittedMessages: submittedMessages.filter(Boolean) };
}
