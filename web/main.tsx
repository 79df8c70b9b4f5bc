// The dashboard's entry point.
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { queries } from "./client.ts";
import { redeemLink } from "./sign-in.tsx";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/components.css";
import "./styles/charts.css";
import "./styles/filings.css";
import "./styles/evidence.css";

const linkError = await redeemLink();
// Pasting a sign-in link into an open tab changes only the URL fragment, so reload to redeem it.
addEventListener("hashchange", () => location.hash.startsWith("#code=") && location.reload());

createRoot(document.getElementById("app") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App linkError={linkError} />
  </QueryClientProvider>,
);
