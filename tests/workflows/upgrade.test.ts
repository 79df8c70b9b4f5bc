import { expect, test } from "@jest/globals";
import { saveHomeState } from "../../db/home-state.ts";
import { REVIEW_WORKFLOW, RUN_WORKFLOW } from "../../workflows/contracts.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

test("open workflows of an old revision restart from Postgres, and repeat no request with a stored response", async () => {
  const models = await startFakeModels();
  const oldService = await startTestService(models.env);
  await oldService.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
  models.script = createProposalScript({ ticker: "ACME" });
  const { proposal } = await oldService.run(await oldService.add());
  models.script = ({ wantsJson }) => (wantsJson ? new Promise(() => undefined) : "Prose.");
  const run = await oldService.post(`/portfolios/${await oldService.add({ agent_mode: "debate" })}/runs`);
  await waitUntil(() => models.requests.length === 8);
  const getReviewRunId = async ({ dependencies }) =>
    (await dependencies.temporal.workflow.getHandle(`review/${proposal.id}`).describe()).runId;
  const oldReviewRunId = await getReviewRunId(oldService);
  await saveHomeState(oldService.dependencies.db, "workflowRevisions", { [RUN_WORKFLOW]: 0, [REVIEW_WORKFLOW]: 0 });
  await oldService.stop();

  models.script = createProposalScript({ ticker: "ACME" });
  const upgradedService = await startTestService(oldService.env);
  try {
    expect((await upgradedService.finish(run.id)).status).toBe("proposed");
    expect(models.requests).toHaveLength(9);
    expect(await getReviewRunId(upgradedService)).not.toBe(oldReviewRunId);
    expect((await upgradedService.post(`/proposals/${proposal.id}/approve`)).orders).toMatchObject([
      { status: "filled" },
    ]);
  } finally {
    await Promise.all([upgradedService.stop(), models.close()]);
  }
});

test("the service stops although a cancelled run's request never gets an answer", async () => {
  const models = await startFakeModels();
  const service = await startTestService(models.env);
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
  models.script = () => new Promise(() => undefined);
  const run = await service.post(`/portfolios/${await service.add()}/runs`);
  await waitUntil(() => models.requests.length === 1);
  expect((await service.post(`/runs/${run.id}/cancel`)).status).toBe("cancelled");
  await service.stop();
  await models.close();
});
