// Builds the stale parts of `dist/`. Node.js does not run TypeScript under node_modules, and loads a few bundles faster
// than 2,000 files.
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { lock } from "proper-lockfile";
import { DIST, ROOT, listStaleParts, computeBuildStamp } from "./sources.js";

const ENTRY_POINTS = [
  "cli/main.ts",
  "workers/compute-thread.ts",
  "workers/import-thread.ts",
  "workers/data-process.ts",
];
/** Loaded by paths relative to the modules that use them, both in the source tree and in `dist/`. */
const ASSETS = ["config/personas", "config/prompts", "config/skills", "config/models.yaml", "db/migrations"];
/** Runtime dependencies (native code and SDKs) load from node_modules. Small libraries are bundled. */
const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
/** zod is a dependency only for the model SDKs. It is bundled, because its unbundled files take 70 ms to load. */
const EXTERNAL_PACKAGES = Object.keys(dependencies).filter((name) => name !== "zod");

/** @param {import("vite").InlineConfig} config */
async function runVite(config) {
  process.env["NODE_ENV"] = "production";
  const { build } = await import("vite");
  // Keep the previous build's files: they have different names, and a running server may still load them.
  const output = { emptyOutDir: false, license: { fileName: "licences.md" }, ...config.build };
  await build({ configFile: false, envDir: false, publicDir: false, logLevel: "error", ...config, build: output });
}

const BUILDERS = {
  async server() {
    const output = { entryFileNames: "[name].js", chunkFileNames: "[name]-[hash].js" };
    await runVite({
      root: ROOT,
      oxc: { jsx: { runtime: "automatic" } },
      ssr: { noExternal: true, external: EXTERNAL_PACKAGES },
      build: {
        ssr: true,
        target: "node26",
        outDir: DIST,
        rolldownOptions: { input: ENTRY_POINTS.map((file) => join(ROOT, file)), output },
      },
    });
    for (const asset of ASSETS) {
      rmSync(join(DIST, basename(asset)), { recursive: true, force: true });
      cpSync(join(ROOT, asset), join(DIST, basename(asset)), { recursive: true });
    }
  },

  // Nothing is inlined, since the content security policy allows only files.
  dashboard: () =>
    runVite({ root: join(ROOT, "web"), build: { outDir: join(DIST, "dashboard"), assetsInlineLimit: 0 } }),

  async workflows() {
    const { bundleWorkflowCode, DefaultLogger } = await import("@temporalio/worker");
    const { code } = await bundleWorkflowCode({
      workflowsPath: join(ROOT, "workflows", "index.ts"),
      payloadConverterPath: join(ROOT, "workflows", "payload-converter.ts"),
      logger: new DefaultLogger("ERROR"),
    });
    // The worker needs the source map, which must not contain the build directory's path.
    const [script, sourceMap = ""] = code.split(/(?<=sourceMappingURL=data:application\/json;charset=utf-8;base64,)/);
    const portableMap = Buffer.from(sourceMap, "base64").toString().replaceAll(`${ROOT}/`, "");
    writeFileSync(join(DIST, "workflows.new"), script + Buffer.from(portableMap).toString("base64"));
    renameSync(join(DIST, "workflows.new"), join(DIST, "workflows.js"));
  },
};

process.noDeprecation = true;
if (process.argv.includes("--clean")) rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST, { recursive: true });
const releaseLock = await lock(DIST, {
  lockfilePath: join(DIST, "lock"),
  stale: 30_000,
  retries: { retries: 600, factor: 1, minTimeout: 200 },
});
try {
  for (const part of listStaleParts()) {
    const stamp = computeBuildStamp(part);
    await BUILDERS[part]();
    writeFileSync(join(DIST, `${part}.stamp`), stamp);
  }
} finally {
  await releaseLock();
}
