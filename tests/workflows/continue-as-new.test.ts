import { afterAll, beforeAll, expect, jest, test } from "@jest/globals";
import { generatePriceFiles } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

let service;

beforeAll(async () => {
  service = await startTestService();
  await service.importPrices(generatePriceFiles(["ACME", "SPY"], "2024-01-02"));
});
afterAll(() => service.stop());

async function getFirstEvent(workflowId) {
  const { events } = await service.dependencies.temporal.workflow.getHandle(workflowId).fetchHistory();
  return events[0].workflowExecutionStartedEventAttributes;
}

test("a backtest that continues as new after each page has the same results as one that does not", async () => {
  const request = { tickers: ["ACME"], start: "2024-08-01", end: "2024-12-01", step: 28, mode: "simple" };
  const { workflow } = service.dependencies.temporal;
  const startWorkflow = workflow.start.bind(workflow);
  const startSpy = jest
    .spyOn(workflow, "start")
    .mockImplementation((type, options) =>
      startWorkflow(type, type === "backtest" ? { ...options, args: [options.args[0], 2] } : options),
    );
  const pagedReport = await service.backtest({ ...request, driver: "per-call" }).finally(() => startSpy.mockRestore());
  expect(pagedReport).toMatchObject({ status: "done", progress: { done: 5, total: 5 } });
  expect((await getFirstEvent(`backtest/${pagedReport.id}`)).continuedExecutionRunId).not.toBe("");
  expect(pagedReport.calls).toEqual((await service.backtest(request)).calls);
});

test("a review that has continued as new can still be approved", async () => {
  const { proposal } = await service.run(await service.add({ llm_provider: "mock", watchlist: ["ACME", "SPY"] }));
  const workflowId = `review/${proposal.id}`;
  // Temporal suggests continue-as-new when a history exceeds 4 MiB.
  for (let signalIndex = 0; signalIndex < 12; signalIndex++)
    await service.dependencies.temporal.workflow.getHandle(workflowId).signal("recheck", "x".repeat(400_000));
  // Signals that are buffered during a workflow task count toward the size only in a later task.
  await waitUntil(async () => {
    await service.dependencies.temporal.workflow.getHandle(workflowId).signal("recheck");
    return (await getFirstEvent(workflowId)).continuedExecutionRunId;
  });
  const { orders } = await service.post(`/proposals/${proposal.id}/approve`);
  expect(new Set(orders.map(({ status }) => status))).toEqual(new Set(["filled"]));
});
