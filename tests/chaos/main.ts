// The entry point of `npm run chaos [-- --seed N --kills N]`.
import { parseArgs } from "node:util";
import { runChaos } from "./chaos.ts";
import { createKillPlan } from "./kill-plan.ts";

const options = { seed: { type: "string", default: "1" }, kills: { type: "string", default: "200" } } as const;
const { seed, kills } = parseArgs({ options }).values;
const result = await runChaos(createKillPlan(Number(seed), Number(kills)), console.error);
console.log(JSON.stringify({ seed: Number(seed), ...result }, null, 2));
process.exitCode = result.violations.length === 0 ? 0 : 1;
