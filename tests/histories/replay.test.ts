import { globSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { getBuildPath } from "../../config/built.ts";
import { WORKFLOW_REVISIONS } from "../../workflows/contracts.ts";

Runtime.install({ logger: new DefaultLogger("ERROR", () => undefined) });

async function replayHistory(text) {
  const { workflowId, history } = JSON.parse(text);
  await Worker.runReplayHistory({ workflowBundle: { codePath: getBuildPath("workflows.js") } }, history, workflowId);
}

const getWorkflowType = (text) =>
  JSON.parse(text).history.events[0].workflowExecutionStartedEventAttributes.workflowType.name;
const listHistories = (pattern) =>
  globSync(`tests/histories/${pattern}`).map((path) => [path, readFileSync(path, "utf8")]);

// A history of an earlier revision is never replayed: the upgrade terminates its workflow, which tests/upgrade covers.
const current = listHistories("revision-*/*.json").filter(([path, text]) =>
  path.includes(`/revision-${WORKFLOW_REVISIONS[getWorkflowType(text)] ?? 1}/`),
);

test.each(current)("the current code replays %s", async (_path, text) => {
  await expect(replayHistory(text)).resolves.toBeUndefined();
});

test("every workflow type has a history of its current revision", () => {
  const types = readFileSync("workflows/index.ts", "utf8").matchAll(/(?<=[{,] )\w+(?=,| \})/g);
  const recorded = new Set(current.map(([, text]) => getWorkflowType(text)));
  expect([...recorded].sort()).toEqual([...types].map(([type]) => type).sort());
});

test("a history that took other steps does not replay", async () => {
  const released = readFileSync("tests/histories/revision-1/simple.json", "utf8");
  await expect(replayHistory(released)).rejects.toThrow(/determinism/i);
});
