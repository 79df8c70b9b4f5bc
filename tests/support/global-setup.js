// Starts the servers that all tests share.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** One real Postgres and one real Temporal for the whole suite. Each test file gets a database and a namespace. */
export default async function setUp() {
  const servers = fork(join(import.meta.dirname, "servers.ts"), { execArgv: [] });
  const ended = once(servers, "exit");
  const [addresses] = await Promise.race([once(servers, "message"), ended]);
  if (typeof addresses !== "object") throw new Error("The test servers did not start");
  process.env.TEST_SERVERS = JSON.stringify(addresses);
  globalThis.stopTestServers = () => (servers.disconnect(), ended);
}
