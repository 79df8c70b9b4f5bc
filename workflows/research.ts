// The workflow of a job that is one deliberation: the analysis of a ticker, or the reply to a question on a proposal.
import { FLOWS } from "../agents/deliberation/modes.flow.ts";
import { createTurnRunner } from "./deliberation.ts";
import { runJob, completeJob } from "./jobs.ts";
import { createLocalActivityProxy } from "./steps.ts";

export function deliberationJob(id: string): Promise<void> {
  return runJob(id, async () => {
    const plan = await createLocalActivityProxy("brief").prepareJobDeliberation(id);
    const { step } = await FLOWS[plan.mode](createTurnRunner(id), plan);
    await createLocalActivityProxy("check the figures").concludeJobDeliberation(id, step);
    await completeJob(id);
  });
}
