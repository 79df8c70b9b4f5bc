import SwaggerParser from "@apidevtools/swagger-parser";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { buildPriceFile } from "../support/fixtures.ts";
import { buildPersonaYaml } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

let service;
let operations;

beforeAll(async () => {
  service = await startTestService();
  const { paths } = await service.get("/openapi.json");
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path: path.replace("/api", ""),
      operation,
    })),
  );
});
afterAll(() => service.stop());
beforeEach(async () => {
  await service.dependencies.db.execute("truncate price_series, price_years");
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-13": 99, "2025-03-14": 100 }) });
});

test("the OpenAPI document is valid", async () => {
  await expect(
    SwaggerParser.validate(await service.get("/openapi.json"), { resolve: { external: false } }),
  ).resolves.toHaveProperty("paths");
  expect(operations.length).toBeGreaterThan(20);
});

test("every route requires the token, except /healthz and /docs", async () => {
  for (const { method, path } of [...operations, { method: "GET", path: "/openapi.json" }]) {
    for (const authorization of ["", "Bearer wrong"]) {
      const { status, headers } = await service.send(method, path.replace(/\{\w+\}/g, "x"), undefined, {
        authorization,
      });
      expect({ path, status, contentType: headers.get("content-type") }).toEqual({
        path,
        status: 401,
        contentType: "application/problem+json",
      });
    }
  }
  for (const path of ["/healthz", "/docs", "/docs/start.js", "/docs/swagger-ui-bundle.js"]) {
    expect({ path, status: (await fetch(service.url + path)).status }).toEqual({ path, status: 200 });
  }
});

test("with a short token, authentication is rate-limited after ten distinct wrong tokens in a minute", async () => {
  const clock = createSettableClock("2025-03-14T15:00:00Z");
  const shortTokenService = await startTestService({ COUNCIL_TOKEN: "short" }, { worker: false, now: clock.now });
  const getStatusForToken = async (token) =>
    (await shortTokenService.send("GET", "/portfolios", undefined, { authorization: `Bearer ${token}` })).status;
  try {
    for (let attemptIndex = 0; attemptIndex < 30; attemptIndex++)
      expect(await getStatusForToken(attemptIndex % 9)).toBe(401);
    expect(await getStatusForToken("short")).toBe(200);
    expect(await getStatusForToken("tenth")).toBe(401);
    expect(await getStatusForToken("short")).toBe(429);
    clock.advance(60_000);
    expect(await getStatusForToken("short")).toBe(200);
  } finally {
    await shortTokenService.stop();
  }
});

test("a request that is repeated with the same idempotency key takes effect once", async () => {
  const sendTwice = async (path, body) => {
    const responses = await Promise.all(
      [1, 2].map(() => service.send("POST", path, body, { "idempotency-key": "once" })),
    );
    return responses.map((response) => response.body);
  };
  const persona = { fileName: "dir/My Fund.yaml", yaml: buildPersonaYaml({ llm_provider: "mock" }) };
  expect(await sendTwice("/portfolios", persona)).toMatchObject(
    Array(2).fill({ id: "My Fund", personaVersion: 1, cash: "10000.00" }),
  );
  await sendTwice("/portfolios/My%20Fund/guidance", { text: "Once.", until: "2030-01-01" });
  await service.finish((await sendTwice("/portfolios/My%20Fund/runs", {}))[0].id);
  expect((await sendTwice("/portfolios/My%20Fund/runs", {}))[0].status).toBe("no-trades");
  expect((await sendTwice("/portfolios/My%20Fund/runs", { mode: "debate" }))[0].status).toBe(422);
  expect(await service.get("/runs")).toHaveLength(1);
  expect(await service.get("/portfolios/My%20Fund/guidance")).toHaveLength(1);
});

test("a failed import stores nothing, and conflicting bars require replace", async () => {
  const files = { "BOLT.csv": buildPriceFile({ "2025-03-14": 5 }), "ACME.csv": buildPriceFile({ "2025-03-14": 101 }) };
  await expect(service.importPrices(files)).rejects.toThrow(
    /409: Nothing was imported.\sACME.csv: 1 bar of ACME in conflict/,
  );
  expect(await service.get("/prices")).toMatchObject([{ ticker: "ACME", bars: 2 }]);
  await service.importPrices(files, { replace: true });
  expect((await service.get("/prices/acme")).bars).toMatchObject([
    { date: "2025-03-13", close: "99.00" },
    { close: "101.00", volume: 1_000 },
  ]);
});

test("with no worker an approval returns 202, and its status URL returns the receipt after a worker starts", async () => {
  const initialService = await startTestService();
  await initialService.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
  const { proposal } = await initialService.run(
    await initialService.add({ llm_provider: "mock", watchlist: ["ACME"] }),
  );
  await initialService.stop();
  const apiOnlyService = await startTestService(initialService.env, { worker: false });
  const approvalResponse = await apiOnlyService.send("POST", `/proposals/${proposal.id}/approve`);
  expect(approvalResponse.status).toBe(202);
  const worker = await startTestService(initialService.env, { api: false });
  try {
    expect(await apiOnlyService.get(approvalResponse.body.statusUrl.replace("/api", ""))).toMatchObject({
      outcome: "approved",
      orders: [{ status: "filled" }],
    });
  } finally {
    await Promise.all([apiOnlyService.stop(), worker.stop()]);
  }
});
