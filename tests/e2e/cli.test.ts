// End-to-end tests of the CLI against a background server.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Command } from "commander";
import { defineCommands } from "../../cli/commands.ts";
import { createCliFixture } from "../support/cli.ts";
import { buildDecision, KEYS, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { generatePriceFiles, buildPriceFile } from "../support/fixtures.ts";
import { buildPersonaYaml } from "../support/rest.ts";
import { createIsolatedServers } from "../support/service.ts";

let models;
let cli;

beforeAll(async () => {
  models = await startFakeModels();
  cli = createCliFixture({
    ...models.env,
    ...(await createIsolatedServers()),
    COUNCIL_AS_OF: "2025-03-14",
    COUNCIL_PORT: "0",
    TZ: "Asia/Singapore",
  });
});
afterAll(() => Promise.all([cli.leave(), models.close()]));

test("imports price files, runs a persona and fills the approved order", async () => {
  mkdirSync(join(cli.directory, "prices", "nested"), { recursive: true });
  cli.write("prices/acme.CSV", Buffer.from(`\ufeff${buildPriceFile({ "2025-03-14": 100 }, "Acme Inc.")}`, "utf16le"));
  cli.write("prices/BOLT.csv", buildPriceFile({ "2025-03-14": 50 }));
  cli.write("prices/nested/DEEP.csv", buildPriceFile({ "2025-03-14": 1 }));
  const imported = await cli.council(["prices", "import", "prices"]);
  expect(imported).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("starting in the background"),
    stdout: expect.stringContaining("used as given"),
  });
  expect((await cli.json("prices", "list")).map(({ ticker }) => ticker)).toEqual(["ACME", "BOLT"]);
  expect((await cli.json("prices", "show", "acme")).bars).toMatchObject([{ date: "2025-03-14", close: "100.00" }]);

  await cli.json("portfolio", "add", cli.write("my fund.yaml", buildPersonaYaml()));
  expect((await cli.council(["run", "my fund", "--dry-run"])).stdout).toMatch(
    /Buy good companies[^]*One run: about \$0[^]*Nothing was spent/,
  );
  models.script = () => `\`\`\`json\n${buildDecision({ ticker: "ACNE", name: "Acme" }, { ticker: "BOLT" })}\n\`\`\``;
  const run = await cli.json("run", "my fund", "--guidance", "Be bold");
  expect((await cli.council(["proposals"])).stdout).toMatch(/ACNE[^]*Problem: No price for ACNE[^]*--skip 1/);
  expect(await cli.council(["approve", run.proposal.id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Line 1 (ACNE)"),
  });

  const receipt = await cli.json("approve", run.proposal.id, "--ticker", "1=ACME", "--quantity", "1=5", "--skip", "2");
  expect(receipt.orders).toMatchObject([
    { ticker: "ACME", status: "filled", quantity: "5", price: "100.00", fee: "5.00" },
  ]);
  expect((await cli.council(["portfolio", "show", "my fund"])).stdout).toMatch(/cash \$9,495.00[^]*ACME +5/);
  expect((await cli.council(["logs", run.id])).stdout).toMatch(
    /## decide[^]*### Prompt[^]*Be bold[^]*### Answer\n\n````text[^]*ACNE[^]*## mend/,
  );
  expect((await cli.council(["spend"])).stdout).toMatch(/my fund +2 +\$0.0080/);
});

test("a backtest writes its report, replays from its manifest, and requires confirmation for a paid model", async () => {
  for (const [name, content] of Object.entries(generatePriceFiles(["AAA", "SPY"]))) cli.write(name, content);
  await cli.json("prices", "import", "AAA.csv", "SPY.csv");
  const backtestArguments = ["backtest", "--tickers", "aaa", "--start", "2024-01-01", "--end", "2024-03-01"];
  const { id, verdict } = await cli.json(...backtestArguments, "--out", "reports");
  const readOutputFile = (suffix) => readFileSync(join(cli.directory, "reports", id + suffix), "utf8");
  expect(verdict.code).toBe("too-few");
  expect(readOutputFile(".md")).toContain("not an LLM");
  expect(readOutputFile(".svg")).toContain("<polyline");
  expect((await cli.council(["backtest", "replay", `reports/${id}.manifest.json`])).stdout).toContain(
    "Reproduced exactly.",
  );

  models.requests.length = 0;
  models.script = ({ wantsJson }) =>
    wantsJson ? JSON.stringify({ action: "BUY", confidence: 1, reasoning: "![x](http://a.example/x) <b>|" }) : "Prose.";
  const paidArguments = [...backtestArguments, "--model", "openai:gpt-6.2-sol"];
  expect(await cli.council(paidArguments)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/3 cells take 12 calls[^]*No verdict is possible[^]*--yes/),
  });
  expect(models.requests).toEqual([]);
  const markdown = readFileSync(
    join(cli.directory, "backtests", `${(await cli.json(...paidArguments, "--yes")).id}.md`),
    "utf8",
  );
  expect(markdown).toContain(String.raw`\!\[x\](http\://a.example/x) \<b\>\|`);
  expect((await cli.council(["backtest", "--tickers", "AAA"])).code).toBe(2);
});

test("a failed run exits with 1, and a usage error exits with 2", async () => {
  models.script = () => buildVendorError(401);
  await cli.json("portfolio", "add", cli.write("failing.yaml", buildPersonaYaml()));
  const failed = await cli.council(["run", "failing", "--json"]);
  expect(failed.code).toBe(1);
  expect(JSON.parse(failed.stdout).status).toBe("failed");
  expect(await cli.council(["run", "falling"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Did you mean failing?"),
  });
  for (const args of [["run"], ["nonsense"], ["approve", "p-1", "--quantity", "ten"]])
    expect((await cli.council(args)).code).toBe(2);
});

test("a setting that differs from the running server's is reported by name, without its value", async () => {
  await cli.json("portfolio", "list");
  const { code, stderr } = await cli.council(["portfolio", "list"], {
    COUNCIL_AS_OF: "2025-03-21",
    OLLAMA_API_KEY: "a-new-secret",
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(/COUNCIL_AS_OF, OLLAMA_API_KEY.*restart/);
  expect(stderr + JSON.stringify(await cli.json("status"))).not.toMatch(new RegExp(`a-new-secret|${KEYS.openai}`));
  expect((await cli.council(["portfolio", "list"], { COUNCIL_AS_OF: "" })).code).toBe(0);
});

test("every command has --json, and an example in its help", () => {
  const program = new Command("council");
  defineCommands(program);
  const listLeafCommands = (command) => [
    ...(command.options.length > 0 ? [command] : []),
    ...command.commands.flatMap(listLeafCommands),
  ];
  const incompleteCommands = listLeafCommands(program).filter((command) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    return !/--json[^]*Example:\n {2}council /.test(help);
  });
  expect(listLeafCommands(program).length).toBeGreaterThan(20);
  expect(incompleteCommands.map((command) => command.name())).toEqual([]);
});
