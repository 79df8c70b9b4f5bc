// Benchmarks of the research tools and their loop.
import { setTimeout as sleep } from "node:timers/promises";
import { generateCompanyFacts } from "../domain/research/synthetic.ts";
import { buildDecision, startFakeModels, type Script } from "../tests/support/fake-models.ts";
import {
  generatePriceFiles,
  measureCommand,
  measureDuration,
  reportMeasurement,
  runWithServer,
  sampleDurations,
} from "./harness.ts";

const CALL_MS = 200;
const TICKER = { ticker: "ACME" };
const FOUR_CALLS = ["get_quote", "get_price_history", "get_fundamentals", "get_portfolio_record"].map((name) => ({
  name,
  input: TICKER,
}));
const DECISION = buildDecision({ ...TICKER, quantity: 1, reasoning: "Revenue of $1.2B grew 12%, at a P/E of 20." });
const SEQUENTIAL_CALL_COUNT = 40;

/** Each debater makes four calls in the first response of the first round. */
const debateScript: Script = async ({ prompt, toolResults, wantsJson }) => {
  await sleep(CALL_MS);
  if (prompt.includes("opening statement") && toolResults.length === 0) return { calls: FOUR_CALLS };
  return wantsJson ? DECISION : "Prose. ".repeat(285);
};

export async function benchmarkResearch(): Promise<void> {
  const models = await startFakeModels();
  await runWithServer(models.env, async (rest, user) => {
    await rest.importPrices(generatePriceFiles(["ACME"], "2015-01-01"));
    const facts = generateCompanyFacts({
      company: "Acme",
      seed: 1,
      from: "2015-01-01",
      to: "2025-03-14",
      firstPrice: 50,
    });
    await user.json("fundamentals", "import", user.write("ACME.json", JSON.stringify(facts)));
    const id = await rest.add({
      agent_mode: "debate",
      watchlist: ["ACME"],
      initial_amount: 1e6,
      max_tool_calls: 100,
      max_cost_per_run: 1_000,
    });

    models.script = debateScript;
    const debate = await sampleDurations(20, () => measureDuration(() => rest.run(id)));
    const { toolCalls } = await rest.run(id);
    if (toolCalls.filter(({ failed }: { failed: boolean }) => !failed).length !== 12)
      throw new Error("The debate did not make 12 successful tool calls");
    reportMeasurement(
      `Two-round debate with 12 tool calls at ${CALL_MS} ms a model call, REST, median`,
      debate.median,
      "ms",
      { atMost: 1_300 },
    );
    reportMeasurement("  p95", debate.p95, "ms");
    reportMeasurement(
      "  through the CLI, median",
      (await sampleDurations(5, () => measureCommand(user, "run", id), 1)).median,
      "ms",
    );

    for (const call of [
      ...FOUR_CALLS,
      { name: "screen_stocks", input: { where: ["pe > 0"] } },
      { name: "size_position", input: TICKER },
    ]) {
      models.script = ({ toolResults }) => (toolResults.length < SEQUENTIAL_CALL_COUNT ? { calls: [call] } : DECISION);
      const { calls } = await rest.run(id, { mode: "simple" });
      // From the end of one model call to the start of the next: the tool, the storage of its result, and the cap check.
      const gaps = (calls as { startedAt: string; latencyMs: number }[])
        .slice(1)
        .map(
          ({ startedAt }, index) => Date.parse(startedAt) - Date.parse(calls[index].startedAt) - calls[index].latencyMs,
        );
      reportMeasurement(
        `A cached ${call.name} call, between two model calls, median`,
        gaps.toSorted((a, b) => a - b)[gaps.length >> 1] as number,
        "ms",
        { atMost: 15 },
      );
    }

    models.script = ({ prompt }) =>
      prompt.includes("`bullCase`")
        ? JSON.stringify({ bullCase: "Up.", bearCase: "Down.", rating: "HOLD", confidence: 0.5 })
        : prompt.includes("`answer` (text")
          ? JSON.stringify({ answer: "Yes." })
          : prompt.includes("`trades`")
            ? DECISION
            : "Prose.";
    const createProposal = async (): Promise<string> => (await rest.run(id, { mode: "simple" })).proposal.id;
    const commands: Record<string, () => Promise<number>> = {
      analyze: () => measureCommand(user, "analyze", "ACME", "--model", "openai:gpt-6.2-sol"),
      ask: async () => measureCommand(user, "ask", await createProposal(), "Why?"),
      revise: async () => measureCommand(user, "revise", await createProposal(), "Less"),
    };
    for (const [name, measure] of Object.entries(commands))
      reportMeasurement(
        `council ${name} with an instant model, median`,
        (await sampleDurations(5, measure, 1)).median,
        "ms",
      );
  }).finally(() => models.close());
}
