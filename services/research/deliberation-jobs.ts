// The workflow steps of a job that is one deliberation, and the log of such a job.
import { findDeliberation, loadTurns, saveDeliberation, updateBudget } from "../../db/deliberation.ts";
import { getJobBudget, loadJob } from "../../db/jobs.ts";
import { listCallLogs } from "../../db/llm/calls.ts";
import { saveJobResult } from "../../db/research/jobs.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { Deliberation, Plan, Turn } from "../../domain/deliberation/deliberation.ts";
import type { CallLog } from "../../domain/llm/spend.ts";
import type { QuestionInput } from "../../domain/research/question.ts";
import type { TickerAnalysisInput } from "../../domain/research/ticker-analysis.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import type { Dependencies } from "../dependencies.ts";
import { listCitableToolCalls } from "./evidence.ts";
import { buildReplyDeliberation, buildReplyResult } from "./questions.ts";
import { buildRatingDeliberation, buildRatingResult } from "./ticker-analysis.ts";

/** `kind` says which of the two inputs the job has. */
type JobInput = QuestionInput & TickerAnalysisInput;

export function createDeliberationJobSteps(dependencies: Dependencies) {
  const { db } = dependencies;
  return {
    /** Stores the brief once. A resumed job keeps its brief, and gets its new cap. */
    async prepareJobDeliberation(id: string): Promise<Plan> {
      const [job, stored] = await Promise.all([loadJob<JobInput>(db, id), findDeliberation(db, id)]);
      if (stored) await updateBudget(db, getJobBudget(job));
      else
        await saveDeliberation(
          db,
          await (job.kind === "question" ? buildReplyDeliberation : buildRatingDeliberation)(dependencies, job),
        );
      return (stored ?? ((await findDeliberation(db, id)) as Deliberation)).plan;
    },

    /** Checks the figures in the answer of `step`, and stores the job's result. */
    async concludeJobDeliberation(id: string, step: string): Promise<void> {
      const [job, deliberation, turns] = await Promise.all([
        loadJob<JobInput>(db, id),
        findDeliberation(db, id) as Promise<Deliberation>,
        loadTurns(db, id),
      ]);
      const decision = turns.get(step) as Turn;
      const result = await (job.kind === "question"
        ? buildReplyResult(dependencies, job, deliberation, turns, decision)
        : buildRatingResult(dependencies, deliberation, turns, decision));
      await saveJobResult(db, id, result);
    },

    async loadJobLog(id: string): Promise<{ calls: CallLog[]; toolCalls: ToolCallLog[] }> {
      const { kind } = await loadJob(db, id);
      if (kind !== "question" && kind !== "tickerAnalysis")
        throw new DomainError(
          "invalid",
          `${id} has no log. Only a run, an analysis of a ticker and a question have one.`,
        );
      const [calls, deliberation] = await Promise.all([listCallLogs(db, id), findDeliberation(db, id)]);
      return { calls, toolCalls: deliberation ? await listCitableToolCalls(db, deliberation) : [] };
    },
  };
}
