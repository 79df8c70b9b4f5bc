// A preload (`--import`) that makes `new Date()` in `dist/` return the time in SIMULATED_CLOCK_FILE.
// `Date.now()` and `node_modules` keep the real time, because timeouts and gRPC deadlines are computed from them.
import { readFileSync } from "node:fs";
import { getCallSites } from "node:util";

const BUILD_URL = new URL("../../dist/", import.meta.url).href;

function readSimulatedMs() {
  const { frozenMs, offsetMs } = JSON.parse(readFileSync(process.env.SIMULATED_CLOCK_FILE, "utf8"));
  return frozenMs ?? Date.now() + offsetMs;
}

globalThis.Date = new Proxy(Date, {
  construct(target, args, newTarget) {
    const isSimulated = args.length === 0 && getCallSites(2, { sourceMap: false })[1]?.scriptName.startsWith(BUILD_URL);
    return Reflect.construct(target, isSimulated ? [readSimulatedMs()] : args, newTarget);
  },
});
Date.prototype.constructor = Date;
