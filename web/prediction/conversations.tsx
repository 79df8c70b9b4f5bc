// The list of conversations with the analyst, and the page of one.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatCost, formatDateTime, formatModelLabel } from "../format.ts";
import { api } from "../http.ts";
import { Card, QueryBoundary } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { useTranscript } from "./events.ts";
import { TranscriptView } from "./transcript.tsx";

export function ConversationsTab(): ReactNode {
  const { query, server } = useServerList(
    ["kalshi conversations"],
    (page) => api.kalshi.conversations.$get({ query: page }),
    { watch: ["conversations"] },
  );
  return (
    <Card title="Conversations">
      <QueryBoundary query={query}>
        {(conversations) => (
          <Table
            label="Conversations"
            rows={conversations}
            server={server}
            emptyMessage={
              <>
                No conversations yet. <Link href="/kalshi/analyst">Start one</Link>.
              </>
            }
            columns={[
              [
                "First message",
                ({ id, topic, clearedAt }) => (
                  <div className="kalshi-wrap">
                    <Link href={`/kalshi/${clearedAt === null ? "analyst" : id}`}>{topic}</Link>
                    {clearedAt === null && <small>Still open</small>}
                  </div>
                ),
              ],
              ["Started~", ({ startedAt }) => formatDateTime(startedAt)],
              ["Model~", ({ model }) => formatModelLabel(model)],
              [">Cost", ({ costUsd }) => formatCost(costUsd)],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function ConversationPage({ id }: { id: string }): ReactNode {
  return (
    <QueryBoundary query={useTranscript(id)}>
      {(transcript) => {
        const { startedAt, clearedAt, model, costUsd, summary } = transcript.conversation;
        return (
          <div className="columns">
            <Card title={`Conversation of ${formatDateTime(startedAt)}`}>
              <small>
                {formatModelLabel(model)} · {formatCost(costUsd)}
              </small>
              <TranscriptView transcript={transcript} />
            </Card>
            <Card title="Summary">
              {summary === null ? (
                <p className="muted">
                  {clearedAt === null ? "It is written when the conversation is cleared." : "It is not written yet."}
                </p>
              ) : (
                <Markdown text={summary} />
              )}
            </Card>
          </div>
        );
      }}
    </QueryBoundary>
  );
}
