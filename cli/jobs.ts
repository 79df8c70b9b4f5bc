// Follows and cancels jobs, and describes an unfinished one.
import type { Job } from "../domain/core/job.ts";
import { formatUsd } from "../domain/core/money.ts";
import { toIdParameter, connectClient, readJson, type Client } from "./client.ts";
import { wrapText, type Output } from "./output.ts";

/** Long-polls with `pollJob` until the job's status is not `running`. Calls `onPoll` with each result. */
export async function followJob<PolledJob extends Job>(
  pollJob: (waitMs: number) => Promise<PolledJob>,
  onPoll?: (job: PolledJob) => void,
): Promise<PolledJob> {
  for (;;) {
    const job = await pollJob(onPoll ? 1_000 : 20_000);
    onPoll?.(job);
    if (job.status !== "running") return job;
  }
}

export function formatJobStatus(id: string, status: string): string {
  return `${id} ${status === "failed" ? "has" : "is"} ${status}`;
}

/**
 * Builds the output for an unfinished `job`. `command` is its CLI command, and `capOption` is the option that raises
 * its cap.
 */
export function buildUnfinishedOutput(job: Job, command: string, capOption: string): Output {
  const { id, status, reason, costUsd } = job;
  const nextStep =
    status === "running"
      ? `\`council ${command} show ${id}\` has the result later.`
      : `To go on: council ${command} resume ${id}${status === "capped" ? ` ${capOption} USD` : ""}`;
  return {
    data: job,
    text: () =>
      [`${formatJobStatus(id, status)}, and has cost ${formatUsd(costUsd)}.`, reason && wrapText(reason), nextStep]
        .filter(Boolean)
        .join("\n"),
    failed: status !== "running",
  };
}

export async function requestJobCancellation(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).jobs[":id"].cancel.$post(toIdParameter(id)));
  return {
    data,
    text: () => `${id} is ${data.status}. Its answers are kept for a resume.`,
  };
}

export function resumeJob(client: Client, id: string, maxCostUsd: string | undefined): Promise<Job> {
  return readJson(client.jobs[":id"].resume.$post({ ...toIdParameter(id), json: { maxCostUsd } }));
}
