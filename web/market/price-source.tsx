// The button that switches between live and imported prices.
import type { ReactNode } from "react";
import { api } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";

export function PriceSourceButton({ isLive }: { isLive: boolean }): ReactNode {
  const label = `Switch to ${isLive ? "imported" : "live"} prices`;
  const effect = isLive
    ? "Nothing will be downloaded from Yahoo, the SEC or Kalshi."
    : "Prices will be downloaded from Yahoo.";
  return (
    <div className="row end">
      <ActionButton
        send={() => api.settings["price-source"].$post({ json: { source: isLive ? "files" : "yahoo" } })}
        confirm={{
          title: `${label}?`,
          message: `${effect} The server restarts, which takes a few seconds. A portfolio that has traded on the current source cannot run, trade or trigger a stop until you switch back.`,
          action: "Switch",
        }}
      >
        {label}
      </ActionButton>
    </div>
  );
}
