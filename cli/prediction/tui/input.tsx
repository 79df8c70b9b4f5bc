// The terminal UI's text input.
import { Box, Text, useInput, usePaste } from "ink";
import { useRef, useState, type ReactNode } from "react";
import { EMPTY_DRAFT, getFirstGrapheme, insertText, applyKeystrokes, parseKeystrokes, type Draft } from "./editing.ts";

export interface DraftStore {
  /** Returns the current draft even before a re-render, because several keys can arrive between renders. */
  get: () => Draft;
  set: (draft: Draft) => void;
}

export function useDraft(): DraftStore {
  const draftRef = useRef(EMPTY_DRAFT);
  const [, setRenderedDraft] = useState(EMPTY_DRAFT);
  return { get: () => draftRef.current, set: (draft) => setRenderedDraft((draftRef.current = draft)) };
}

const toDisplayText = (text: string): string => text.replaceAll("\n", "↵").replaceAll("\t", " ");

interface InputProps {
  label: string;
  rows: number;
  draftStore: DraftStore;
  onSend: (text: string) => void;
}

export function Input({ label, rows, draftStore, onSend }: InputProps): ReactNode {
  usePaste((text) => draftStore.set(insertText(draftStore.get(), text)));
  useInput((input, key) => {
    const { draft, submittedMessages } = applyKeystrokes(draftStore.get(), parseKeystrokes(input, key));
    draftStore.set(draft);
    for (const text of submittedMessages) onSend(text);
  });
  const { before, after } = draftStore.get();
  const cursorGrapheme = getFirstGrapheme(after);
  return (
    <Box height={rows} overflow="hidden" flexDirection="column" justifyContent="flex-end" flexShrink={0}>
      <Box flexShrink={0}>
        <Text>
          <Text color="green">{label}</Text>
          {toDisplayText(before)}
          <Text inverse>{toDisplayText(cursorGrapheme) || " "}</Text>
          {toDisplayText(after.slice(cursorGrapheme.length))}
        </Text>
      </Box>
    </Box>
  );
}
