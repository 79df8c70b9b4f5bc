// Tests of the exit codes and messages of the `kalshi` commands.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createCliFixture } from "../support/cli.ts";
import { startFakeKalshi } from "../support/fake-kalshi.ts";
import { startTestService } from "../support/service.ts";

let kalshi;
let service;
let cli;

beforeAll(async () => {
  kalshi = await startFakeKalshi();
  kalshi.intercept = () => ({ status: 500, body: { error: "boom" } });
  service = await startTestService(kalshi.env);
  cli = createCliFixture({ COUNCIL_URL: service.url, COUNCIL_TOKEN: service.token });
});
afterAll(() => Promise.all([service.stop(), kalshi.close(), cli.leave()]));

test.each([
  [["sql", "-- a comment\nselect interval 2 day as span"], 0, /\n2 days/],
  [["sql", "from v_markets"], 0, /Run `council kalshi collect`/],
  [["sql", "pivot v_markets on result using count(*)"], 1, /must list its values/],
  [["sql", "PIVOT v_markets ON result IN ('yes', 'no') USING count(*)"], 0, /0 rows/],
  [["collect", "--every", "1"], 1, /from 5 to 10,080/],
  [["scan"], 1, /500 \(boom\) for \/events\. Try again/],
  [["ask", "select nothing"], 1, /That did not work/],
  [["ask", ""], 1, /The message is empty/],
])("kalshi %j exits with %d and prints the expected message", async (args, expectedCode, expectedOutput) => {
  const { code, stdout, stderr } = await cli.council(["kalshi", ...args]);
  expect({ code, output: stdout + stderr }).toEqual({
    code: expectedCode,
    output: expect.stringMatching(expectedOutput),
  });
});
