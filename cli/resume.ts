// The `cancel` and `resume` commands for any run or job. They dispatch on the id's prefix.
import { findJobKind } from "../domain/core/job.ts";
import { formatUsd } from "../domain/core/money.ts";
import { toIdParameter, connectClient, readJson } from "./client.ts";
import { requestJobCancellation as cancelJob, followJob, resumeJob, formatJobStatus } from "./jobs.ts";
import { joinParagraphs, wrapText, type Output } from "./output.ts";

interface ResumeFlags {
  maxCost?: string;
  detach?: boolean;
}

export async function cancelWork(id: string): Promise<Output> {
  const kind = findJobKind(id);
  if (kind === "backtest") return (await import("./backtest/backtest.ts")).cancelBacktest(id);
  return kind ? cancelJob(id) : (await import("./portfolio/runs.ts")).cancelRun(id);
}

export async function resumeWork(id: string, flags: ResumeFlags): Promise<Output> {
  const { maxCost, detach } = flags;
  const kind = findJobKind(id);
  if (kind === undefined) return (await import("./portfolio/runs.ts")).resumeRun(id, flags);
  if (kind === "backtest") return (await import("./backtest/backtest.ts")).resumeBacktest(id, flags);
  if (kind === "optimization")
    return (await import("./optimizer/optimizer.ts")).resumeOptimization(id, { budget: maxCost, detach });
  if ((kind === "analysis" || kind === "evaluation") && !detach)
    return (await import("./filings/filings.ts")).resumeFilingJob(id, flags);
  if ((kind === "tickerAnalysis" || kind === "question") && !detach)
    return (await import("./research/analysis.ts")).resumeDeliberationJob(id, maxCost);
  const client = await connectClient();
  const resumedJob = await resumeJob(client, id, maxCost);
  const data = detach
    ? resumedJob
    : await followJob((waitMs) => readJson(client.jobs[":id"].$get({ ...toIdParameter(id), query: { waitMs } })));
  return {
    data,
    text: () =>
      joinParagraphs(
        `${formatJobStatus(id, data.status)}, and has cost ${formatUsd(data.costUsd)}.`,
        data.reason && wrapText(data.reason),
      ),
    failed: data.status !== "running" && data.status !== "done",
  };
}
