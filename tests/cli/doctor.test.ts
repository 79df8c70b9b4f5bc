import { expect, test } from "@jest/globals";
import { appendCommand } from "../../cli/system.ts";

test.each([
  [{ code: "start-worker" }, "Run `council worker`."],
  [{ code: "import-prices" }, "Run `council prices import PATH`."],
  [{ code: "pull-model", id: "qwen3" }, "With Ollama: ollama pull qwen3"],
  [{ code: "list-models" }, "`council models list` lists them."],
])("the doctor prints the advice %j as a command", (advice, expectedCommand) => {
  const check = { name: "A check", status: "failed", detail: "It failed.", advice };
  expect(appendCommand(check).detail).toBe(`It failed. ${expectedCommand}`);
});
