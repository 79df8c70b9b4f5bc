// Runs the embedded servers until its parent goes, however that happens.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadSettings } from "../../config/settings.ts";
import { startStack } from "../../stack/stack.ts";

const parentGone = new Promise((resolve) => process.on("disconnect", resolve).on("SIGINT", resolve));
const home = mkdtempSync(join(tmpdir(), "council-tests-"));
// This Temporal holds a namespace for each test service, which together exceed the default memory limit.
process.env["GOMEMLIMIT"] = "3GiB";
await import("../../bin/build.js");
const { databaseUrl, temporal, stop } = await startStack(loadSettings({ COUNCIL_HOME: home }, home), console.error);
process.send?.({ databaseUrl, temporalAddress: temporal?.address, temporalProgram: temporal?.program });
await parentGone;
await stop();
rmSync(home, { recursive: true });
