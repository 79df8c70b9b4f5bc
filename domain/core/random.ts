// Seeded random samplers.
import { uniformFloat32 } from "pure-rand/distribution/uniformFloat32";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** Returns a seeded sampler of the uniform distribution on [0, 1). */
export function createUniformSampler(seed: number): () => number {
  const generator = xoroshiro128plus(seed);
  // Without the jump, similar seeds produce similar first samples.
  generator.jump();
  return () => uniformFloat32(generator);
}

/** Returns a seeded sampler of the standard normal distribution (Box-Muller transform). */
export function createNormalSampler(seed: number): () => number {
  const sampleUniform = createUniformSampler(seed);
  return () => Math.sqrt(-2 * Math.log(1 - sampleUniform())) * Math.cos(2 * Math.PI * sampleUniform());
}
