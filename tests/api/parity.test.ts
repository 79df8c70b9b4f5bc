// Lists the operations of the REST API that the dashboard does not call, each with its reason.
import { globSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { createApp } from "../../api/app.ts";

const REASON_BY_OPERATION = {
  "GET /events": "web/live.ts reads it as a stream, without the typed client.",
  "GET /prices/{ticker}": "It returns raw bars for scripts. The ticker page charts GET /tickers/{ticker}/closes.",
  "GET /proposals/{id}/receipts/{receiptId}": "It waits for a decision's result, which a page gets from the stream.",
  "GET /questions/{id}": "It waits for one answer. A page lists the proposal's questions again when one changes.",
  "POST /backtests/{id}/cancel": "A page uses POST /jobs/{id}/cancel, which serves every kind of job.",
  "POST /backtests/{id}/resume": "A page uses POST /jobs/{id}/resume, which serves every kind of job.",
};

const MEMBERS = String.raw`(?:\s*\.\s*[a-zA-Z]+|\["[^"]+"\])*`;

/** Returns the operations that `source` calls through `api`, or through a constant that is part of it. */
function listCalledOperations(source) {
  const prefixByName = new Map([["api", ""]]);
  for (const [, name, members] of source.matchAll(new RegExp(String.raw`const (\w+) = api(${MEMBERS});`, "g")))
    prefixByName.set(name, members);
  const callPattern = new RegExp(
    String.raw`\b(${[...prefixByName.keys()].join("|")})(${MEMBERS})\s*\.\$(get|post|put|delete)\b`,
    "g",
  );
  return [...source.matchAll(callPattern)].map(([, name, members, method]) => {
    const segments = [...(prefixByName.get(name) + members).matchAll(/"([^"]+)"|(\w+)/g)].map(
      ([, quoted, word]) => quoted ?? word,
    );
    return `${method.toUpperCase()} /${segments.join("/").replace(/:(\w+)/g, "{$1}")}`;
  });
}

/** Building the routes calls no operation, so the services are placeholders. */
function listOperations() {
  const placeholder = new Proxy(() => undefined, { get: () => placeholder });
  const { routes } = createApp({
    services: placeholder,
    token: "token",
    now: () => new Date(),
    dashboardDirectory: ".",
  });
  const apiRoutes = routes.filter(
    ({ method, path }) => method !== "ALL" && path.startsWith("/api/") && path !== "/api/openapi.json",
  );
  return new Set(
    apiRoutes.map(({ method, path }) => `${method} ${path.slice("/api".length).replace(/:(\w+)/g, "{$1}")}`),
  );
}

test("every operation has a control in the dashboard, or a reason why it has none", () => {
  const calledOperations = new Set(
    globSync("web/**/*.{ts,tsx}").flatMap((path) => listCalledOperations(readFileSync(path, "utf8"))),
  );
  expect([...listOperations().difference(calledOperations)].sort()).toEqual(Object.keys(REASON_BY_OPERATION).sort());
});
