import * as childProcess from "node:child_process";
import { join } from "node:path";
import { expect, jest, test } from "@jest/globals";

jest.unstable_mockModule("node:child_process", () => ({
  ...childProcess,
  fork: (path, args, options) =>
    childProcess.fork(path, args, { ...options, execPath: join(import.meta.dirname, "no-node") }),
}));
const { createDataProcessPool } = await import("../../workers/data-processes.ts");

test("a process that fails to spawn rejects its task and releases its pool slot", async () => {
  const runTask = createDataProcessPool({ processes: 1, seconds: 30, memoryMb: 256 }, new AbortController().signal);
  for (const scratchDirectory of ["first", "second"])
    await expect(runTask("departed", [scratchDirectory, [], 1])).rejects.toThrow(/could not run.*ENOENT/);
}, 20_000);
