// A promise combinator for concurrent model calls. It has no imports, so workflows can use it.

/** Waits for all `promises` to settle, then throws the first rejection. An early exit would lose billed responses. */
export async function awaitAllSettledOrThrow<Value>(promises: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
