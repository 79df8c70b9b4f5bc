// The entry point of a compute thread. Each task kind is imported lazily, so a task loads only the code that it needs.
import { DomainError } from "../domain/core/errors.ts";

type Tasks = Record<string, (...args: never[]) => unknown>;

const LOADERS = {
  async backtest(): Promise<object> {
    const [{ createBacktestTasks }, { loadPrompt: prompts }] = await Promise.all([
      import("../agents/backtest/tasks.ts"),
      import("../config/prompts.ts"),
    ]);
    return createBacktestTasks(prompts);
  },
  state: (): Promise<object> => import("../domain/portfolio/state-file.ts"),
  filings: (): Promise<object> => import("../domain/filings/read-filing.ts"),
  sections: (): Promise<object> => import("../domain/research/split-filing.ts"),
  companyFacts: (): Promise<object> => import("../providers/files/company-facts-upload.ts"),
};
export type TaskKind = keyof typeof LOADERS;

export type TaskReply = { value: unknown } | { domainError: Pick<DomainError, "kind" | "reasons" | "advice"> };

const tasksByKind: Partial<Record<TaskKind, Promise<object>>> = {};

/** Runs the task `name` of `kind` with `args`. If `name` is undefined, it only preloads the module. */
export default async function runTask({
  kind,
  name,
  args,
}: {
  kind: TaskKind;
  name?: string;
  args: never[];
}): Promise<TaskReply> {
  const tasks = (await (tasksByKind[kind] ??= LOADERS[kind]())) as Tasks;
  try {
    return { value: name === undefined ? undefined : await tasks[name]?.(...args) };
  } catch (error) {
    // Structured cloning drops an error's class, so a `DomainError` is returned as data.
    if (error instanceof DomainError)
      return { domainError: { kind: error.kind, reasons: error.reasons, advice: error.advice } };
    throw error;
  }
}
