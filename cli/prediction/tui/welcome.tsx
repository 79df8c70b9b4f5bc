// The terminal UI's welcome text.
import type { ReactNode } from "react";
import { MOCK } from "../../../domain/llm/label.ts";
import { TERMS_NOTICE } from "../../../domain/prediction/data.ts";
import { readJson, type Client } from "../../client.ts";
import { Pane, usePolling } from "./kit.tsx";

/** Lists only the setup steps that are incomplete. */
export function Welcome({
  client,
  model,
  reservedRows,
}: {
  client: Client;
  model: string | undefined;
  reservedRows: number;
}): ReactNode {
  const { data } = usePolling(() => readJson(client.kalshi.collection.$get({ query: {} })));
  const notes = [
    ...(data?.snapshotAt === null ? ["Its SQL needs data: run `council kalshi collect`."] : []),
    ...(model === MOCK ? ["It works by rule until KALSHI_MODEL names an LLM."] : []),
    TERMS_NOTICE,
  ];
  const lines = [
    { text: "\nAsk about Kalshi's markets, as in: Is anything mispriced?" },
    { text: "The analyst can only propose a trade. You decide, on the Review screen.\n" },
    ...notes.map((text) => ({ text, dim: true })),
  ];
  return <Pane lines={lines} reservedRows={reservedRows} followsEnd scrollsWithArrows />;
}
