// Runs a model's JavaScript in a sandbox with no file system, network, environment or timers. It runs only in the data
// process.
import variant from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant } from "quickjs-emscripten-core";

const PAGE_BYTES = 65_536;
const INITIAL_PAGES = 256;
const MAX_HEAP_MB = 512;
const MAX_STACK_BYTES = 256 * 1_024;
const MAX_OUTPUT_CHARS = 100_000;

// TypeScript declares WebAssembly only for browsers.
const { Memory } = (
  globalThis as unknown as { WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never } }
).WebAssembly;

const RUNNER = `(code, data, args) => {
  const log = [];
  const console = { log: (...parts) => void log.push(parts.map((part) => typeof part === "string" ? part : JSON.stringify(part)).join(" ")) };
  const result = new Function("data", "args", "console", code)(JSON.parse(data), JSON.parse(args), console);
  if (result instanceof Promise) throw new Error("A script cannot wait for anything. Return its result directly.");
  return JSON.stringify({ result: result ?? null, log });
}`;

/** Returns `{result, log}` as JSON. Each script gets a new engine. */
export async function runScript(code: string, data: object, args: object, memoryMb: number): Promise<string> {
  // QuickJS's memory limit is not enforced reliably, but WebAssembly's maximum is.
  const wasmMemory = new Memory({
    initial: INITIAL_PAGES,
    maximum: Math.floor((Math.min(MAX_HEAP_MB, memoryMb / 2) * 2 ** 20) / PAGE_BYTES),
  });
  const context = (await newQuickJSWASMModuleFromVariant(newVariant(variant as never, { wasmMemory }))).newContext();
  context.runtime.setMaxStackSize(MAX_STACK_BYTES);
  const inputs = [code, JSON.stringify(data), JSON.stringify(args)].map((text) => context.newString(text));
  const outcome = context.callFunction(context.unwrapResult(context.evalCode(RUNNER)), context.undefined, inputs);
  if (outcome.error) {
    const thrown = context.dump(outcome.error) as { name?: string; message?: string } | null;
    throw new Error(
      `The script failed: ${thrown?.message === undefined ? JSON.stringify(thrown ?? "out of memory") : `${thrown.name}: ${thrown.message}`}`,
    );
  }
  const output = context.getString(outcome.value);
  if (output.length > MAX_OUTPUT_CHARS)
    throw new Error(`The script's output is over the limit of ${MAX_OUTPUT_CHARS} characters.`);
  return output;
}
