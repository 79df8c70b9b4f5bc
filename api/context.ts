// The dependencies of the HTTP server. Most routes receive only `services`.
import type { SessionStore } from "../domain/core/session.ts";
import type { Services } from "../services/index.ts";

export interface ServerInfo {
  home: string;
  publicUrl: string | null;
  temporal: { address: string; namespace: string; uiUrl: string | null; program: string | null };
}

export interface ApiContext {
  services: Services;
  sessions: SessionStore;
  now: () => Date;
  token: string;
  serverInfo: ServerInfo;
  dashboardDirectory: string;
  getSettingFingerprint: (setting: string) => string;
  reportError: (error: unknown) => void;
  listUnavailableServers: () => Promise<string[]>;
}
