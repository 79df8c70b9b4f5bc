// The terminal UI's report, knowledge base and history screens.
import { diffLines } from "diff";
import { useInput } from "ink";
import { useState, type ReactNode } from "react";
import { formatUsd } from "../../../domain/core/money.ts";
import { formatModelLabel } from "../../../domain/llm/label.ts";
import { readJson, type Client } from "../../client.ts";
import { formatLocalTime } from "../../output.ts";
import { useTranscript } from "./chat.tsx";
import { Browser, Pane, Screen, useAction, usePolling, useSelection, type Line } from "./kit.tsx";

/** Longer than the default interval, because reports request prices from Kalshi. */
const REPORT_POLL_INTERVAL_MS = 5_000;

export function Report({ fetchData: readText }: { fetchData: () => Promise<string> }): ReactNode {
  const { data, error } = usePolling(readText, REPORT_POLL_INTERVAL_MS);
  return (
    <Screen keys="↑↓ scroll" error={error}>
      <Pane lines={[{ text: data ?? error ?? "Loading…" }]} scrollsWithArrows />
    </Screen>
  );
}

function buildDiffLines(before: string, after: string): Line[] {
  return diffLines(`${before}\n`, `${after}\n`).flatMap(({ value, added, removed }) =>
    value
      .trimEnd()
      .split("\n")
      .map((text) => ({
        text: `${added ? "+" : removed ? "-" : " "} ${text}`,
        color: added ? "green" : removed ? "red" : undefined,
      })),
  );
}

export function KnowledgeBase({ client }: { client: Client }): ReactNode {
  const {
    data: versions,
    error,
    reload,
  } = usePolling(() => readJson(client.kalshi.knowledge.$get({ query: {} })), REPORT_POLL_INTERVAL_MS);
  const selected = useSelection(versions ?? [], ({ version }) => String(version));
  const [showsChanges, setShowsChanges] = useState(false);
  const [message, runAction] = useAction();
  useInput((input) => {
    if (input === "d") setShowsChanges(!showsChanges);
    if (input !== "r" || !selected || selected === versions?.[0]) return;
    const json = { text: selected.text, note: `Restored version ${selected.version}` };
    runAction(
      readJson(client.kalshi.knowledge.$post({ json, header: {} }))
        .then(({ version }) => `It is now version ${version}.`)
        .finally(reload),
    );
  });
  const previousText = versions?.find(({ version }) => version === (selected?.version ?? 0) - 1)?.text ?? "";
  return (
    <Screen
      keys={selected ? `↑↓ choose · d ${showsChanges ? "text" : "changes"} · r restore` : ""}
      message={message}
      error={error}
    >
      <Browser
        items={versions}
        selected={selected}
        formatLabel={({ version, createdAt, author, note }) => ({
          text: `v${version}  ${formatLocalTime(createdAt)}  ${formatModelLabel(author)}: ${note}`,
        })}
        formatDetail={({ text }) => (showsChanges ? buildDiffLines(previousText, text) : [{ text }])}
        emptyMessage="The knowledge base is empty. The analyst writes what it learns here."
      />
    </Screen>
  );
}

export function History({ client }: { client: Client }): ReactNode {
  const { data: conversations, error } = usePolling(
    () => readJson(client.kalshi.conversations.$get({ query: {} })),
    REPORT_POLL_INTERVAL_MS,
  );
  const selected = useSelection(conversations ?? [], ({ id }) => id);
  const { lines } = useTranscript(client, selected?.id);
  const summary =
    selected?.summary ?? (selected?.clearedAt ? "Its summary is not written yet." : "This is the open conversation.");
  return (
    <Screen keys={selected ? "↑↓ choose" : ""} error={error}>
      <Browser
        items={conversations}
        selected={selected}
        formatLabel={({ startedAt, costUsd, topic }) => ({
          text: `${formatLocalTime(startedAt)}  ${formatUsd(costUsd).padStart(8)}  ${topic}`,
        })}
        formatDetail={({ model }) => [
          { text: `With ${formatModelLabel(model)}. ${summary}`, color: "yellow" },
          ...lines,
        ]}
        emptyMessage="No conversations yet."
      />
    </Screen>
  );
}
