// Stores dashboard sessions and sign-in links, as hashes.
import { createHmac, randomBytes } from "node:crypto";
import { and, eq, gt, lt } from "drizzle-orm";
import { LIFETIME_MS, type SessionStore, type SessionKind } from "../domain/core/session.ts";
import type { Db } from "./database.ts";
import { passes } from "./schema/sessions.ts";

/** Hashes are HMACs keyed by `token`, so changing `token` invalidates all sessions. */
export function createSessionStore(db: Db, token: string, now: () => Date): SessionStore {
  const hashSessionToken = (kind: SessionKind, secret: string): string =>
    createHmac("sha256", token).update(`${kind} ${secret}`).digest("hex");
  const buildValidityFilter = (kind: SessionKind, secret: string) =>
    and(eq(passes.hash, hashSessionToken(kind, secret)), gt(passes.expiresAt, now()));
  return {
    async issue(kind) {
      const secret = randomBytes(24).toString("base64url");
      await db.delete(passes).where(lt(passes.expiresAt, now()));
      await db
        .insert(passes)
        .values({ hash: hashSessionToken(kind, secret), expiresAt: new Date(now().getTime() + LIFETIME_MS[kind]) });
      return secret;
    },
    isValid: async (kind, secret) => (await db.$count(passes, buildValidityFilter(kind, secret))) === 1,
    consumeToken: async (kind, secret) =>
      (await db.delete(passes).where(buildValidityFilter(kind, secret))).rowCount === 1,
  };
}
