// `npm run package:check`: installs the tarball in an empty folder, and runs the demo from there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..", "..");
const directory = mkdtempSync(join(tmpdir(), "council-package-"));
const env = { ...process.env, COUNCIL_HOME: join(directory, "home"), COUNCIL_PORT: "0" };
const runProgram = (cwd: string, program: string, ...args: string[]): string =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

try {
  runProgram(ROOT, "npm", "run", "build");
  runProgram(ROOT, "npm", "pack", "--ignore-scripts", "--loglevel=warn", "--pack-destination", directory);
  const [tarball = ""] = readdirSync(directory);
  writeFileSync(join(directory, "package.json"), "{}");
  runProgram(directory, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);

  const demo = JSON.parse(runProgram(directory, "npx", "--no", "council", "demo", "--json"));
  assert.ok(demo.portfolio.holdings.length > 0 && demo.backtest.verdict, "The demo traded, and ran a backtest");

  // The demo's own home, which has its data, and its own settings, which call no host.
  const demoEnded = new Date().toISOString();
  Object.assign(env, {
    COUNCIL_HOME: join(env.COUNCIL_HOME, "demo"),
    COUNCIL_MARKET: "files",
    KALSHI_TRADING: "invented",
  });
  const council = join(directory, "node_modules", ".bin", "council");
  const server = spawn(council, ["serve"], { cwd: directory, env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  try {
    await Promise.race([once(server.stdout, "data"), ended]);
    const { url } = JSON.parse(readFileSync(join(env.COUNCIL_HOME, "server.json"), "utf8"));
    const [script = "no script"] = /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text()) ?? [];
    for (const path of [script, "/docs/swagger-ui-bundle.js", "/docs/start.js"])
      assert.equal((await fetch(url + path)).status, 200, path);
    const { lastJob } = JSON.parse(runProgram(directory, council, "kalshi", "collect", "--status", "--json"));
    assert.ok(lastJob.status === "done" && lastJob.endedAt < demoEnded, "The demo left no collection to resume");
  } finally {
    server.kill();
    await ended;
  }
  console.log(`${tarball} installs, and its demo and dashboard run.`);
} finally {
  rmSync(directory, { recursive: true, force: true });
}
