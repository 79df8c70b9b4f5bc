// Generates the seeded sequence of kills.
import { createUniformSampler } from "../../domain/core/random.ts";
import { VICTIMS, type Victim } from "./cluster.ts";

export interface PlannedKill {
  victim: Victim;
  delayMs: number;
}

/** Each group of five kills includes every victim once. `seed` fixes the order and the delays, not the interrupted work. */
export function createKillPlan(seed: number, killCount: number): PlannedKill[] {
  const sampleUniform = createUniformSampler(seed);
  let remaining: Victim[] = [];
  return Array.from({ length: killCount }, () => {
    if (remaining.length === 0) remaining = [...VICTIMS];
    const victim = remaining.splice(sampleUniform() * remaining.length, 1)[0] as Victim;
    return { victim, delayMs: 200 + Math.floor(sampleUniform() * 2_800) };
  });
}
