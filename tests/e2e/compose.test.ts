// Tests of the Docker Compose file.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import which from "which";
import { installFromCondaForge } from "../../bin/conda.js";

/** Returns the configuration that `docker-compose config` resolves with `env`. It needs no Docker engine. */
async function loadComposeConfig(env) {
  const program =
    (await which("docker-compose", { nothrow: true })) ??
    join((await installFromCondaForge("docker-compose")) ?? "", "docker-compose");
  const args = ["--env-file", "/dev/null", "config", "--no-env-resolution", "--format", "json"];
  return JSON.parse((await promisify(execFile)(program, args, { env })).stdout);
}

test("the compose file is valid, listens on loopback only, and has no default secret", async () => {
  const { services } = await loadComposeConfig({ POSTGRES_PASSWORD: "one", COUNCIL_TOKEN: "two" });
  expect(Object.keys(services).sort()).toEqual([
    "api",
    "postgres",
    "temporal",
    "temporal-namespace",
    "temporal-schema",
    "temporal-ui",
    "worker",
  ]);
  expect(new Set(Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip)))).toEqual(
    new Set(["127.0.0.1"]),
  );
  await expect(loadComposeConfig({ COUNCIL_TOKEN: "two" })).rejects.toThrow("POSTGRES_PASSWORD");
  await expect(loadComposeConfig({ POSTGRES_PASSWORD: "one" })).rejects.toThrow("COUNCIL_TOKEN");
});
