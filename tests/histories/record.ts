// `npm run histories`: records one history of each workflow type, in the directory of its current revision. It never
// overwrites one, because released servers hold workflows like it.
import { existsSync, writeFileSync, mkdirSync } from "node:fs";
import { join, dirname } from "node:path";
import { Client, Connection } from "@temporalio/client";
import proto from "@temporalio/common/lib/proto-utils";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import { WORKFLOW_REVISIONS, COLLECTION_SCHEDULE } from "../../workflows/contracts.ts";
import { createCliFixture } from "../support/cli.ts";
import { startFakeModels } from "../support/fake-models.ts";
import { respondAsAnalyst, runEveryJob } from "../support/jobs.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { waitUntil } from "../support/rest.ts";

const hook = await serveOnLoopback(() => ({ body: "" }));
const models = await startFakeModels();
models.script = respondAsAnalyst;
const user = createCliFixture({ COUNCIL_WEBHOOK_URL: hook.url, KALSHI_TRADING: "invented", ...models.env });
try {
  await user.json("portfolio", "list");
  const rest = user.rest();
  const connection = await Connection.connect({ address: (await user.json("status")).temporal.address });
  const temporal = new Client({ connection });
  const prices = {
    company: "",
    seed: 1,
    from: "2024-01-01",
    to: "2025-03-14",
    firstPrice: 50,
    drift: 0.1,
    volatility: 0.2,
  };
  await rest.importPrices(
    Object.fromEntries(["ACME", "SPY"].map((ticker) => [`${ticker}.csv`, generatePriceFile({ ...prices, ticker })])),
  );
  const persona = { llm_provider: "mock", watchlist: ["ACME"], debate_config: { rounds: 1 } };
  const id = await rest.add(persona);
  const simple = await rest.run(id);
  const debate = await rest.run(id, { mode: "debate" });
  const research = await rest.run(id, { mode: "research" });
  await rest.post(`/proposals/${research.proposal.id}/approve`);
  const parked = await rest.run(await rest.add(persona));
  const backtest = await rest.backtest({
    tickers: ["ACME"],
    start: "2024-08-01",
    end: "2024-09-01",
    driver: "per-call",
    mode: "simple",
  });
  const scheduled = await rest.add({ ...persona, schedule: { cron: "* * * * * *" }, asset_class: "crypto" });
  await waitUntil(async () => (await rest.get(`/portfolios/${scheduled}/slots`)).length > 1);
  await rest.post(`/portfolios/${scheduled}/schedule/pause`);
  await temporal.schedule.getHandle("upkeep").trigger();
  await runEveryJob(user, 1);
  await rest.post("/kalshi/collection/schedule", { everyMinutes: 60 });
  await temporal.schedule.getHandle(COLLECTION_SCHEDULE).trigger();
  const waitForCompletion = (type: string): Promise<string> =>
    waitUntil(
      async () =>
        (
          await Array.fromAsync(
            temporal.workflow.list({ query: `WorkflowType = "${type}" and ExecutionStatus = "Completed"` }),
          )
        )[0]?.workflowId,
    );

  await rest.post("/ticker-analyses", { ticker: "ACME" });

  const workflowIds = {
    "ticker-analysis": await waitForCompletion("deliberationJob"),
    run: `run/${simple.id}`,
    simple: `run/${simple.id}/simple`,
    debate: `run/${debate.id}/debate`,
    research: `run/${research.id}/research`,
    "review-filled": `review/${research.proposal.id}`,
    "review-parked": `review/${parked.proposal.id}`,
    backtest: `backtest/${backtest.id}`,
    slot: await waitForCompletion("scheduledRun"),
    upkeep: await waitForCompletion("dailyUpkeep"),
    alert: await waitForCompletion("sendAlert"),
    analysis: await waitForCompletion("filingAnalysis"),
    evaluation: await waitForCompletion("filingEvaluation"),
    optimization: await waitForCompletion("optimization"),
    collection: await waitForCompletion("kalshiCollection"),
    "scheduled-collection": await waitForCompletion("scheduledCollection"),
    turn: await waitForCompletion("analystTurn"),
    summary: await waitForCompletion("conversationSummary"),
  };
  for (const [name, workflowId] of Object.entries(workflowIds)) {
    const history = JSON.parse(proto.historyToJSON(await temporal.workflow.getHandle(workflowId).fetchHistory()));
    // Identities and sticky queues name the machine.
    const text = JSON.stringify({ workflowId, history }).replace(/\d+@[\w.-]+/g, "worker");
    const type = history.events[0].workflowExecutionStartedEventAttributes.workflowType.name;
    const path = join(import.meta.dirname, `revision-${WORKFLOW_REVISIONS[type] ?? 1}`, `${name}.json`);
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) writeFileSync(path, `${text}\n`);
  }
  await connection.close();
} finally {
  await Promise.all([user.leave(), hook.close(), models.close()]);
}
