// The lifetimes of dashboard sessions and sign-in links, and the interface of their store.
import { MINUTE_MS, DAY_MS } from "./dates.ts";

export const LIFETIME_MS = { link: 15 * MINUTE_MS, session: 30 * DAY_MS };
export type SessionKind = keyof typeof LIFETIME_MS;

export interface SessionStore {
  issue(kind: SessionKind): Promise<string>;
  isValid(kind: SessionKind, secret: string): Promise<boolean>;
  /** Returns whether the token was still valid. Of two concurrent calls, only one gets true. */
  consumeToken(kind: SessionKind, secret: string): Promise<boolean>;
}
