// The chaos run with the smallest plan that kills every process.
import { expect, test } from "@jest/globals";
import { runChaos } from "../chaos/chaos.ts";
import { VICTIMS } from "../chaos/cluster.ts";
import { createKillPlan } from "../chaos/kill-plan.ts";

test("with each process killed once, every kind of event occurs, and none is lost or duplicated", async () => {
  const { violations, killCount } = await runChaos(createKillPlan(1, VICTIMS.length));
  expect(violations).toEqual([]);
  expect(killCount).toBe(VICTIMS.length);
}, 900_000);
