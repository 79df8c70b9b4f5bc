/** @type {import("jest").Config} */
export default {
  roots: ["tests"],
  // `npm run test:slow` runs these, so that `.ci/run` stays within its time limit.
  testPathIgnorePatterns: ["<rootDir>/tests/slow/"],
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { parser: { syntax: "typescript" }, target: "esnext" } }] },
  testEnvironment: "./tests/support/environment.js",
  globalSetup: "./tests/support/global-setup.js",
  globalTeardown: "./tests/support/global-teardown.js",
  setupFiles: ["./tests/support/realm.js"],
  reporters: ["default", "./tests/support/skip-reporter.js"],
  // Many tests wait on timers, so three keep two cores busy.
  maxWorkers: 3,
  // Each file's Temporal workers leave native memory behind.
  workerIdleMemoryLimit: "1GB",
  testTimeout: 90_000,
};
