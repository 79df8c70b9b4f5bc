// Tests that a server with a small heap rejects inputs that exceed its limits.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createCliFixture } from "../support/cli.ts";
import { PAST_LIMITS, SMALL_HEAP } from "../support/past-limits.ts";
import { createIsolatedServers } from "../support/service.ts";

let cli;
beforeAll(async () => {
  cli = createCliFixture({ ...(await createIsolatedServers()), ...SMALL_HEAP, COUNCIL_PORT: "0" });
  await cli.json("portfolio", "list");
});
afterAll(() => cli.leave());

test.each(PAST_LIMITS)(
  "with a small heap, %s is rejected with an error that names the limit, and the server keeps running",
  async (_, sendInput, expectedError) => {
    expect(await sendInput(cli)).toMatch(expectedError);
    expect(await cli.rest().get("/portfolios")).toEqual([]);
  },
);
