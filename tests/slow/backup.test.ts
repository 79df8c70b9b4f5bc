import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { Client, Connection } from "@temporalio/client";
import { findPostgres } from "../../stack/programs.ts";
import { createCliFixture } from "../support/cli.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { createIsolatedServers, startTestService } from "../support/service.ts";

const cleanups = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

async function createOpenWork(client) {
  await client.importPrices({
    "ACME.csv": buildPriceFile({ "2025-03-14": 100 }),
    "BOLT.csv": buildPriceFile({ "2025-03-14": 10 }),
  });
  const id = await client.add({ llm_provider: "mock", watchlist: ["ACME"], run_frequency: "monthly" });
  const { proposal } = await client.run(id);
  await client.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "BOLT", quantity: 3 });
  return { id, proposal, ledger: await client.get(`/portfolios/${id}/ledger`) };
}

async function expectRestored(client, temporal, { id, proposal, ledger }) {
  expect(await client.get(`/portfolios/${id}/ledger`)).toEqual(ledger);
  const schedule = await waitUntil(() =>
    temporal.schedule
      .getHandle(`portfolio/${id}`)
      .describe()
      .catch(() => undefined),
  );
  expect(schedule.state.paused).toBe(false);
  await temporal.workflow.getHandle(`review/${proposal.id}`).signal("approve", { code: proposal.code });
  await waitUntil(async () => (await client.get(`/proposals/${proposal.id}`)).orders[0]?.status === "filled");
}

test("an archive of the home directory, without Temporal's database, restores ledgers, schedules and reviews", async () => {
  const source = createCliFixture();
  const target = createCliFixture();
  cleanups.push(
    () => source.leave(),
    () => target.leave(),
  );
  await source.json("portfolio", "list");
  const openWork = await createOpenWork(source.rest());
  await source.json("stop");
  const archivePath = join(source.directory, "council.tgz");
  execFileSync("tar", ["-czf", archivePath, "-C", source.directory, "home"]);
  execFileSync("tar", ["-xpzf", archivePath, "-C", target.directory]);
  rmSync(join(target.home, "temporal"), { recursive: true });

  await target.json("portfolio", "list");
  const connection = await Connection.connect({ address: (await target.json("status")).temporal.address });
  cleanups.push(() => connection.close());
  expect.hasAssertions();
  await expectRestored(target.rest(), new Client({ connection }), openWork);
});

test("a pg_dump of a running service restores onto new servers", async () => {
  const source = await startTestService();
  cleanups.push(() => source.stop());
  const openWork = await createOpenWork(source);
  const postgresBinDirectory = await findPostgres(undefined);
  const servers = await createIsolatedServers();
  const dump = execFileSync(join(postgresBinDirectory, "pg_dump"), ["--format=custom", source.env.DATABASE_URL]);
  execFileSync(join(postgresBinDirectory, "pg_restore"), ["--no-owner", "--dbname", servers.DATABASE_URL], {
    input: dump,
  });
  const target = await startTestService(servers);
  cleanups.push(() => target.stop());
  expect.hasAssertions();
  await expectRestored(target, target.dependencies.temporal, openWork);
});
