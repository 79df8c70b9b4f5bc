// Reads the answers and tool calls of a run or an analysis, for a page that follows them.
import { loadJob } from "../../db/jobs.ts";
import { listCallAnswers } from "../../db/llm/calls.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { loadRun } from "../../db/portfolio/runs.ts";
import { listToolCalls } from "../../db/research/tool-calls.ts";
import type { CallAnswer } from "../../domain/llm/spend.ts";
import type { ToolCallSummary } from "../../domain/research/tool-call.ts";
import type { Dependencies } from "../dependencies.ts";

export interface Steps {
  calls: CallAnswer[];
  toolCalls: ToolCallSummary[];
}

export function createStepService({ db }: Dependencies) {
  async function loadSteps({ id }: { id: string }): Promise<Steps> {
    const [calls, toolCalls] = await Promise.all([listCallAnswers(db, id), listToolCalls(db, id)]);
    return { calls, toolCalls };
  }
  return {
    async getRunSteps(id: string): Promise<Steps & { portfolioName: string; maxCostUsd: string }> {
      const run = await loadRun(db, id);
      const [steps, { persona }] = await Promise.all([
        loadSteps(run),
        loadPortfolio(db, run.portfolioId, run.personaVersion),
      ]);
      return { ...steps, portfolioName: persona.name, maxCostUsd: run.maxCostUsd ?? persona.maxCostPerRunUsd };
    },

    getAnalysisSteps: async (id: string): Promise<Steps> => loadSteps(await loadJob(db, id, "tickerAnalysis")),
  };
}
