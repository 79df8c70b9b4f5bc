// The agent loop. Its two steps are injected, so it runs both in a workflow, where each step is an activity, and in
// process. For an agent without tools, the first response has no tool calls.

export interface AgentSteps<Response extends { toolCalls: readonly unknown[] }> {
  /** Sends the conversation so far, with the results of the earlier rounds' tools. It throws to enforce a limit. */
  callModel: (round: number) => Promise<Response>;
  /** Runs the calls of one response, and records their results for the next `callModel`. */
  runTools: (calls: Response["toolCalls"], round: number) => Promise<void>;
}

/** Returns the first response that requests no tool. */
export async function runAgentLoop<Response extends { toolCalls: readonly unknown[] }>({
  callModel,
  runTools,
}: AgentSteps<Response>): Promise<Response> {
  for (let round = 1; ; round++) {
    const response = await callModel(round);
    if (response.toolCalls.length === 0) return response;
    await runTools(response.toolCalls, round);
  }
}
