import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { createCliFixture } from "../support/cli.ts";
import { serveOnLoopback } from "../support/loopback.ts";

let cliFixture;
afterEach(() => cliFixture.leave());

test("the demo runs every mode and approves a proposal in a separate home directory, and leaves no process running", async () => {
  const portProbe = await serveOnLoopback(() => undefined);
  await portProbe.close();
  cliFixture = createCliFixture({
    DATABASE_URL: "postgres://127.0.0.1:1/not-to-be-used",
    COUNCIL_PORT: new URL(portProbe.url).port,
  });
  const { code, stdout, stderr } = await cliFixture.council(["demo"]);
  expect(code).toBe(0);
  expect(stderr).toEqual(expect.stringMatching(/demo-simple[^]*demo-debate[^]*demo-research/));
  expect(stdout).toContain(`${portProbe.url}/docs`);
  expect(stdout).toMatch(/DUNE.DEMO.*held/);
  expect(stdout).toMatch(
    /not an LLM[^]*\(invented\)[^]*filled[^]*Value \$\d[^]*Verdict: [^]*http:\/\/127.0.0.1:\d+\/docs\nTemporal UI +http/,
  );
  expect(
    ["postgres", "demo/postgres", "demo/postgres/postmaster.pid"].map((path) =>
      existsSync(join(cliFixture.home, path)),
    ),
  ).toEqual([false, true, false]);
});
