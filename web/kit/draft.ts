// Keeps unsaved input in the tab's session storage.
import { useState } from "react";

function loadDraft<Value>(key: string): Value | undefined {
  return (JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined) as Value | undefined;
}

/** State that survives navigation and a reload in this tab. Setting `undefined` discards it. */
export function useDraft<Value>(key: string): [Value | undefined, (value: Value | undefined) => void] {
  const [stored, setStored] = useState(() => ({ key, value: loadDraft<Value>(key) }));
  function storeDraft(value: Value | undefined): void {
    setStored({ key, value });
    if (value === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  }
  return [stored.key === key ? stored.value : loadDraft(key), storeDraft];
}
