// Jest's Node environment, with faster access to the built-in globals.
import { runInContext } from "node:vm";
import { TestEnvironment } from "jest-environment-node";

const GLOBAL_NAMES =
  "Array Boolean Buffer Error Float64Array JSON Map Math Number Object Promise Reflect RegExp Set String Symbol Uint8Array WeakMap";

export default class FastGlobalsEnvironment extends TestEnvironment {
  async setup() {
    await super.setup();
    // In a `vm` context, each read of a global property calls an interceptor, which makes numeric code several times
    // slower. A lexical binding of the same name is read directly.
    runInContext(`const { ${GLOBAL_NAMES.replaceAll(" ", ", ")} } = globalThis;`, this.context);
  }
}
