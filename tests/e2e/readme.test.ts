// Runs the README's example commands against fake vendors.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { readPriceFile } from "../../providers/files/price-file.ts";
import { createCliFixture } from "../support/cli.ts";
import { readDataText } from "../support/data.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { describeWithData } from "../support/fixtures.ts";

/** Returns a fake company with real bars. The last close repeats through today, so that `ticker` can be traded. */
function loadCompany(ticker) {
  const [{ series }] = readPriceFile(`${ticker}.csv`, readDataText(`prices/${ticker}.csv`), {});
  const barsByDate = new Map(series.bars.map((bar) => [bar.date, bar]));
  const { date: lastDate, close } = series.bars.at(-1);
  return { name: ticker, price: close, bar: (date) => (date > lastDate ? { close } : barsByDate.get(date)) };
}

describeWithData("on real prices, with a Yahoo that fails one request in five", () => {
  test("the README's example runs from the first command to the last", async () => {
    const [models, market] = await Promise.all([startFakeModels(), startFakeMarket(() => new Date())]);
    for (const ticker of ["MSFT", "NVDA", "META", "COST", "JPM", "AMD", "SPY"])
      market.companies[ticker] = loadCompany(ticker);
    market.override = () =>
      market.requests.length % 5 === 0 ? { status: market.requests.length % 2 ? 429 : 502, body: "" } : undefined;
    const propose = createProposalScript({ ticker: "MSFT", quantity: 2 }, { ticker: "NVDA", quantity: 2 });
    models.script = (request) => (request.prompt.includes("Why now?") ? '{"answer": "It beat."}' : propose(request));
    const cli = createCliFixture({ ...models.env, ...market.env });
    const [, example] = /```sh\necho 'OPENAI_API_KEY.*\n([^`]*)```/.exec(readFileSync("README.md", "utf8"));
    const outputs = [];
    try {
      for (const line of example.trim().split("\n")) {
        const proposalId = /p-[0-9a-f]{12}/.exec(outputs.join())?.[0];
        const command = line.replace(/^npx council | *#.*/g, "").replace(/p-[0-9a-f]{12}/, proposalId);
        const { code, stdout, stderr } = await cli.council(
          command
            .match(/(?<=")[^" ][^"]*(?=")|[^\s"]+/g)
            .map((word) => (word.startsWith("config/") ? resolve(word) : word)),
        );
        expect({ command, code, stderr: code === 0 ? "" : stderr }).toEqual({ command, code: 0, stderr: "" });
        outputs.push(stdout);
      }
      const [proposal] = await cli.rest().get("/proposals?status=approved");
      expect(proposal.orders.map(({ ticker }) => ticker)).toEqual(["MSFT"]);
      expect(proposal.missing.filter((line) => /Yahoo failed/.test(line))).toEqual([]);
      expect(outputs.at(-2)).toContain("Verdict: ");
      expect(await cli.rest().get("/price-issues")).toEqual([]);
      expect(readFileSync(join(cli.directory, "trades.csv"), "utf8")).toContain("DEPOSIT");
    } finally {
      await cli.leave();
      await Promise.all([models.close(), market.close()]);
    }
  }, 150_000);
});
