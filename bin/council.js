#!/usr/bin/env node
// The launcher. It is JavaScript, so that an unsupported Node.js version can still print the version error.
import module from "node:module";

if (parseInt(process.versions.node) < 26) {
  console.error(`Trade Council requires Node.js 26 or later, and this is ${process.version}. See https://nodejs.org`);
  process.exit(1);
}

module.enableCompileCache();
const { ROOT, listStaleParts } = await import("./sources.js");
if (listStaleParts().length > 0) {
  process.stderr.write("The source has changed, so it is being built.\n");
  const { spawnSync } = await import("node:child_process");
  const { status } = spawnSync(process.execPath, [`${ROOT}/bin/build.js`], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
}
const { main } = await import(new URL("../dist/main.js", import.meta.url).href);
await main(process.argv);
