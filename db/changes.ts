// The change feed. A trigger on each table that clients show sends `{table, id}` through Postgres `NOTIFY` when a
// transaction that wrote one of its rows commits, so no query has to announce its own change.
import { EventEmitter } from "node:events";
import pg from "pg";
import { z } from "zod";
import type { ChangeFilter, Change, ChangeTable } from "../domain/core/change.ts";

const CHANNEL = "council";
/** Notifications are lost while the connection is down, so `watch` also polls at this interval. */
const POLL_INTERVAL_MS = 1_000;

const FEED_EVENT = "feed";

const changeSchema = z.object({ table: z.custom<ChangeTable>((table) => typeof table === "string"), id: z.string() });
const getEventName = ({ table = "", id = "" }: { table?: string; id?: string }): string => `${table}:${id}`;

export interface Changes {
  /**
   * Calls `read` immediately and after each change that matches a filter, until `isDone` returns true or `timeoutMs`
   * has passed. Returns the last result.
   */
  watch<Value>(
    filters: ChangeFilter | ChangeFilter[],
    timeoutMs: number,
    read: () => Promise<Value>,
    isDone: (value: Value) => boolean,
  ): Promise<Value>;
  /** Calls `listener` with each change, and with `reset` after an outage in which changes may have been lost. */
  subscribe(listener: (change: Change | "reset") => void): Disposable;
  close(): Promise<void>;
}

export function listenForChanges(url: string): Changes {
  const emitter = new EventEmitter().setMaxListeners(0);
  let client: pg.Client | undefined;
  let isClosed = false;

  function startListening(): void {
    if (client || isClosed) return;
    const connection = (client = new pg.Client({ connectionString: url }));
    const dropConnection = (): void => {
      if (client !== connection) return;
      client = undefined;
      setTimeout(startListening, POLL_INTERVAL_MS).unref();
    };
    connection.on("error", dropConnection).on("end", dropConnection);
    connection.on("notification", ({ payload = "" }) => {
      // Ignore non-JSON payloads, which a version 0.2.0 process on the same database sends.
      const change = payload.startsWith("{") ? changeSchema.parse(JSON.parse(payload)) : undefined;
      for (const filter of change ? [change, { table: change.table }, { id: change.id }] : [])
        emitter.emit(getEventName(filter));
      if (change) emitter.emit(FEED_EVENT, change);
    });
    connection
      .connect()
      .then(() => connection.query(`listen ${CHANNEL}`))
      .then(() => emitter.emit(FEED_EVENT, "reset"), dropConnection);
  }

  startListening();
  return {
    async watch(filters, timeoutMs, read, isDone) {
      const deadline = Date.now() + timeoutMs;
      const events = [filters].flat().map(getEventName);
      for (;;) {
        startListening();
        // Subscribe before reading, or a change between the two would be missed.
        const { promise: changed, resolve: resolveChanged } = Promise.withResolvers<void>();
        const timer = setTimeout(resolveChanged, Math.min(POLL_INTERVAL_MS, Math.max(0, deadline - Date.now())));
        for (const event of events) emitter.once(event, resolveChanged);
        try {
          const value = await read();
          if (isDone(value) || Date.now() >= deadline) return value;
          await changed;
          if (isClosed) return value;
        } finally {
          clearTimeout(timer);
          for (const event of events) emitter.off(event, resolveChanged);
        }
      }
    },
    subscribe(listener) {
      emitter.on(FEED_EVENT, listener);
      return { [Symbol.dispose]: () => void emitter.off(FEED_EVENT, listener) };
    },
    async close() {
      isClosed = true;
      await client?.end();
    },
  };
}
