// Benchmarks of runs and approvals.
import { setTimeout as sleep } from "node:timers/promises";
import { createProposalScript, startFakeModels } from "../tests/support/fake-models.ts";
import {
  generatePriceFiles,
  reportMeasurement,
  sampleDurations,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

const CALL_MS = 200;

export async function benchmarkRuns(): Promise<void> {
  const models = await startFakeModels();
  const answer = createProposalScript({ ticker: "ACME", quantity: 1 });
  await runWithServer(models.env, async (rest, user) => {
    await rest.importPrices(generatePriceFiles(["ACME"], "2023-01-01"));
    const id = await rest.add({ agent_mode: "debate", watchlist: ["ACME"], initial_amount: 1e6 });
    const runProposal = async (mode: string): Promise<string> => (await rest.run(id, { mode })).proposal.id;

    models.script = async (seen) => (await sleep(CALL_MS), answer(seen));
    const debate = await sampleDurations(20, () => measureDuration(() => runProposal("debate")));
    reportMeasurement(
      `Two-round debate at ${CALL_MS} ms a call, request to proposal, REST, median`,
      debate.median,
      "ms",
      {
        atMost: 720,
      },
    );
    reportMeasurement("  p95", debate.p95, "ms");
    reportMeasurement(
      "  through the CLI, median",
      (await sampleDurations(5, () => measureCommand(user, "run", id), 1)).median,
      "ms",
    );
    for (const mode of ["simple", "research"]) {
      reportMeasurement(
        `  ${mode} mode, REST, median`,
        (await sampleDurations(5, () => measureDuration(() => runProposal(mode)), 1)).median,
        "ms",
      );
    }

    models.script = answer;
    const approval = await sampleDurations(100, async () => {
      const proposal = await runProposal("simple");
      return measureDuration(async () => {
        const { orders } = await rest.post(`/proposals/${proposal}/approve`);
        if (orders[0].status !== "filled") throw new Error("The order did not fill");
      });
    });
    reportMeasurement("Approval to fill, REST, p95 of 100", approval.p95, "ms", { atMost: 150 });
    reportMeasurement("  median", approval.median, "ms");
    const byCli = await sampleDurations(5, async () => measureCommand(user, "approve", await runProposal("simple")), 1);
    reportMeasurement("  through the CLI, median", byCli.median, "ms");
  }).finally(() => models.close());
}
