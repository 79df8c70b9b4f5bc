// The tasks that the data process can run.
import { MAX_ROWS, type Script } from "../../domain/prediction/data.ts";
import { runQuery, type QueryContext } from "./query.ts";
import { WRITE_TASKS } from "./write.ts";

async function runScriptTask(context: QueryContext, { code, queries }: Script, args: object): Promise<string> {
  const results: [string, unknown][] = [];
  for (const [name, sql] of Object.entries(queries)) {
    const { rows, truncated } = await runQuery(context, sql, MAX_ROWS);
    if (truncated) throw new Error(`The query ${name} gives over ${MAX_ROWS} rows. Aggregate it in SQL.`);
    results.push([name, rows]);
  }
  return (await import("../quickjs.ts")).runScript(code, Object.fromEntries(results), args, context.memoryMb);
}

export const DATA_TASKS = { query: runQuery, script: runScriptTask, ...WRITE_TASKS };
export type DataTasks = typeof DATA_TASKS;

export type RunDataTask<Names extends keyof DataTasks> = <Name extends Names>(
  name: Name,
  args: Parameters<DataTasks[Name]>,
  signal?: AbortSignal,
) => Promise<Awaited<ReturnType<DataTasks[Name]>>>;
