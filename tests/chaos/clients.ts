// Clients of the cluster's API, Postgres and Temporal that retry while the server is down.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection, WorkflowNotFoundError } from "@temporalio/client";
import pg from "pg";
import { getReviewWorkflowId, SIGNALS } from "../../workflows/contracts.ts";
import type { Json, Reply } from "../support/rest.ts";
import type { Cluster } from "./cluster.ts";

const POLL_INTERVAL_MS = 300;
const GRPC_TIMEOUT_MS = 10_000;
/** Only a defect should reach it: it is far longer than any recovery. */
const WAIT_TIMEOUT_MS = 300_000;

/** `signal` aborts every wait and retry. */
export function createClients(cluster: Cluster, signal: AbortSignal) {
  const pool = new pg.Pool({ connectionString: cluster.databaseUrl, max: 4 });
  // A killed Postgres emits an error on every connection. A query that it interrupts also rejects.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  const connection = Connection.lazy({
    address: cluster.temporalAddress,
    channelArgs: { "grpc.max_reconnect_backoff_ms": 1_000 },
  });
  const temporal = new Client({ connection });

  /** Polls `condition` until it returns a truthy value. A rejection is retried too. */
  async function waitUntil<Value>(description: string, condition: () => Promise<Value>): Promise<NonNullable<Value>> {
    let lastError: unknown;
    for (const deadline = Date.now() + WAIT_TIMEOUT_MS; Date.now() < deadline;) {
      signal.throwIfAborted();
      const value = await condition().catch((error: unknown) => void (lastError = error));
      if (value) return value;
      await sleep(POLL_INTERVAL_MS);
    }
    const suffix = lastError instanceof Error ? `. Last error: ${lastError.message}` : "";
    throw new Error(`Timed out after ${WAIT_TIMEOUT_MS} ms waiting for ${description}${suffix}`);
  }

  async function callTemporal(description: string, call: () => Promise<void>): Promise<void> {
    await waitUntil(description, () => temporal.withDeadline(Date.now() + GRPC_TIMEOUT_MS, call).then(() => true));
  }

  return {
    pool,
    waitUntil,
    /** Repeats the request with one idempotency key until its status is below 500. */
    sendRequest(this: void, method: string, path: string, body?: object): Promise<Reply> {
      const headers = { "idempotency-key": randomUUID() };
      return waitUntil(`${method} ${path}`, async () => {
        const reply = await cluster.rest.send(method, path, body, headers);
        if (reply.status >= 500) throw new Error(`status ${reply.status}: ${reply.body.detail}`);
        return reply;
      });
    },
    queryRows: (query: string, ...values: unknown[]): Promise<Json[]> =>
      waitUntil(query, async () => (await pool.query(query, values)).rows),
    triggerSchedule: (scheduleId: string): Promise<void> =>
      callTemporal(`the trigger of ${scheduleId}`, () => temporal.schedule.getHandle(scheduleId).trigger()),
    /** A review that has ended or not yet started needs no signal. */
    recheckReview: (proposalId: string): Promise<void> =>
      callTemporal(`the recheck of ${proposalId}`, () =>
        temporal.workflow
          .getHandle(getReviewWorkflowId(proposalId))
          .signal(SIGNALS.recheck)
          .catch((error: unknown) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error))),
      ),
    async closeConnections(): Promise<void> {
      await Promise.allSettled([pool.end(), connection.close()]);
    },
  };
}

export type Clients = ReturnType<typeof createClients>;
