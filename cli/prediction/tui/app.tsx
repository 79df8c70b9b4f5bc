// The root component of the terminal UI, which switches between its screens.
import { Box, Text, useInput, useWindowSize } from "ink";
import { useState, type ReactNode } from "react";
import { formatUsd } from "../../../domain/core/money.ts";
import { formatModelLabel } from "../../../domain/llm/label.ts";
import { VENUE_NAMES } from "../../../domain/prediction/labels.ts";
import { readJson, type Client } from "../../client.ts";
import { renderAccount, renderScorecard } from "../render.ts";
import { Chat } from "./chat.tsx";
import { useDraft } from "./input.tsx";
import { Row, usePolling } from "./kit.tsx";
import { History, KnowledgeBase, Report } from "./records.tsx";
import { Review } from "./review.tsx";

const SCREENS = ["Chat", "Knowledge", "Review", "Portfolio", "History", "Scorecard"] as const;

export function App({ client }: { client: Client }): ReactNode {
  const [screenIndex, setScreenIndex] = useState(0);
  const draftStore = useDraft();
  const analyst = usePolling(() => readJson(client.kalshi.analyst.$get()));
  const proposals = usePolling(() => readJson(client.kalshi.proposals.$get({ query: {} })), 1_000);
  const { columns } = useWindowSize();
  const screen = SCREENS[screenIndex];
  useInput((input, { tab, shift }) => {
    // Fast typing or a slow connection can deliver several keys in one `input`.
    const steps = tab ? (shift ? SCREENS.length - 1 : 1) : input.split("\t").length - 1;
    if (steps > 0) setScreenIndex((previous) => (previous + steps) % SCREENS.length);
    else if (screen !== "Chat" && /^[1-6]$/.test(input)) setScreenIndex(Number(input) - 1);
  });
  const pendingCount = proposals.data?.filter(({ status }) => status === "pending").length ?? 0;
  const { model, venue, conversation } = analyst.data ?? {};
  const status =
    model && venue
      ? `${VENUE_NAMES[venue]} · ${formatModelLabel(model)} · ${formatUsd(conversation?.costUsd ?? 0)} so far`
      : "Connecting…";
  return (
    <Box flexDirection="column" width={columns}>
      <Text wrap="truncate-end">
        {SCREENS.map((name, index) => (
          <Text
            key={name}
            inverse={index === screenIndex}
            color={name === "Review" && pendingCount > 0 ? "yellow" : undefined}
          >
            {` ${index + 1} ${name}${name === "Review" && pendingCount > 0 ? ` (${pendingCount})` : ""} `}
          </Text>
        ))}
      </Text>
      <Row
        line={{
          text: `── ${status} `.padEnd(columns, "─"),
          dim: venue !== "real",
          color: venue === "real" ? "red" : undefined,
        }}
      />
      {screen === "Chat" && (
        <Chat
          client={client}
          conversation={conversation}
          model={model}
          error={analyst.error}
          onChange={analyst.reload}
          draftStore={draftStore}
        />
      )}
      {screen === "Knowledge" && <KnowledgeBase client={client} />}
      {screen === "Review" && (
        <Review client={client} proposals={proposals.data} error={proposals.error} onChange={proposals.reload} />
      )}
      {screen === "Portfolio" && (
        <Report fetchData={async () => renderAccount(await readJson(client.kalshi.portfolio.$get()))} />
      )}
      {screen === "History" && <History client={client} />}
      {screen === "Scorecard" && (
        <Report fetchData={async () => renderScorecard(await readJson(client.kalshi.scorecard.$get()))} />
      )}
    </Box>
  );
}
