// Creates, signals and waits for Kalshi proposals.
import { randomUUID } from "node:crypto";
import { createKalshiProposal } from "../../services/prediction/recommend.ts";
import { recommendationSchema } from "../../domain/prediction/proposal.ts";
import type { Json } from "./rest.ts";
import type { TestService } from "./service.ts";

/** What `recommend_trade` does, without a model. */
export async function createRecommendation(service: TestService, legs: object[], probability = 0.8): Promise<string> {
  const recommendation = recommendationSchema.parse({ thesis: "Too dear.", probability, legs });
  return (
    await createKalshiProposal(service.dependencies, randomUUID(), { ...recommendation, model: "mock", unwinds: null })
  ).id;
}

export async function waitForExecution(service: TestService, id: string): Promise<Json> {
  const proposal = await service.get(`/kalshi/proposals/${id}?waitMs=25000`);
  return proposal.status === "executing" ? waitForExecution(service, id) : proposal;
}

export async function signalReview(service: TestService, id: string, action: "approve" | "reject"): Promise<void> {
  const { code } = await service.get(`/kalshi/proposals/${id}`);
  await service.temporalCli(
    "workflow",
    "signal",
    "--workflow-id",
    `review/${id}`,
    "--name",
    action,
    "--input",
    JSON.stringify({ code }),
  );
}
