// Stops the servers that all tests share.
export default function tearDown() {
  return globalThis.stopTestServers?.();
}
