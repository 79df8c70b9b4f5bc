// Locates the files that the build writes.
import { join } from "node:path";

/**
 * Returns the path of the build output `name`. It is also correct when run from source, because `config/` and `dist/`
 * are both directly under the package root.
 */
export function getBuildPath(name: string): string {
  return join(import.meta.dirname, "..", "dist", name);
}
