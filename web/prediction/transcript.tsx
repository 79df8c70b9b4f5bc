// Renders a conversation's messages, tool calls and questions.
import { memo, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { formatCost } from "../format.ts";
import { Badge } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import type { EventOfType, Transcript, TranscriptEntry } from "./events.ts";

/** New entries scroll into view only if the log is within this distance of its end. */
const AUTOSCROLL_THRESHOLD_PX = 80;

/** Returns `text` unchanged if it is not JSON, as for an error message or a truncated output. */
function indentJson(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

function ToolCall({
  call: { name, input, result },
  isRunning,
}: {
  call: EventOfType<"call"> & Pick<TranscriptEntry, "result">;
  isRunning: boolean;
}): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const status = result ? (result.failed ? "failed" : undefined) : isRunning ? "running" : "interrupted";
  const proposalId = name === "recommend_trade" && /"filed":"(k-\w+)"/.exec(result?.output ?? "")?.[1];
  return (
    <div className="kalshi-tool">
      <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
        <summary>
          Tool: {name.replaceAll("_", " ")} {status && <Badge word={status} />}
        </summary>
        {isOpen && input !== "{}" && <pre tabIndex={0}>{indentJson(input)}</pre>}
        {isOpen && result && <pre tabIndex={0}>{indentJson(result.output)}</pre>}
      </details>
      {proposalId && (
        <Link className="button" href={`/review/${proposalId}`}>
          Open the proposal
        </Link>
      )}
    </div>
  );
}

function UserMessage({ text }: { text: string }): ReactNode {
  return (
    <p className="kalshi-user prose">
      <span className="visually-hidden">You: </span>
      {text}
    </p>
  );
}

/** Memoized, so that a streamed delta does not parse the Markdown of earlier entries again. */
const EntryView = memo(function EntryView({
  entry,
  isRunning,
}: {
  entry: TranscriptEntry;
  isRunning: boolean;
}): ReactNode {
  switch (entry.type) {
    case "user":
      return <UserMessage text={entry.text} />;
    case "delta":
    case "said":
      return entry.text !== "" && <Markdown text={entry.text} />;
    case "call":
      return <ToolCall call={entry} isRunning={isRunning} />;
    case "question":
      return (
        <>
          <div className="kalshi-question">
            <small>The analyst asks</small>
            <Markdown text={entry.text} />
          </div>
          {entry.result &&
            (entry.result.failed ? <small>It got no answer.</small> : <UserMessage text={entry.result.output} />)}
        </>
      );
    case "end":
      return (
        !isRunning && (
          <small>
            {entry.status !== "done" && <Badge word={entry.status} />} {entry.reason} This turn cost{" "}
            {formatCost(entry.turnCostUsd)}.
          </small>
        )
      );
  }
});

/** With `followsEnd`, the log has a maximum height and scrolls to each new entry. */
export function TranscriptView({
  transcript: { entries, conversation },
  followsEnd,
}: {
  transcript: Transcript;
  followsEnd?: boolean;
}): ReactNode {
  const logRef = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    const log = logRef.current;
    if (!log || !followsEnd) return;
    const observer = new ResizeObserver(() => isAtEnd.current && log.scrollTo({ top: log.scrollHeight }));
    observer.observe(log.firstElementChild as Element);
    return () => observer.disconnect();
  }, [followsEnd]);
  useLayoutEffect(() => {
    if (conversation.runningTurnId !== null) isAtEnd.current = true;
  }, [conversation.runningTurnId]);
  return (
    <div
      ref={logRef}
      className={followsEnd ? "kalshi-log scrolling" : "kalshi-log"}
      role="log"
      aria-label="Messages"
      tabIndex={followsEnd ? 0 : undefined}
      onClick={({ target }) => {
        // Opening a tool call resizes the log, which must not scroll that call out of view.
        if ((target as Element).closest("summary")) isAtEnd.current = false;
      }}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < AUTOSCROLL_THRESHOLD_PX;
      }}
    >
      <div>
        {entries.map((entry, index) => (
          <EntryView key={index} entry={entry} isRunning={entry.turnId === conversation.runningTurnId} />
        ))}
      </div>
    </div>
  );
}
