// Applies changes of the keys in the home's `.env` to a running process.
import { statSync } from "node:fs";
import { KEY_SETTINGS } from "../domain/setup/settings.ts";
import { getHomeEnvPath, listSecrets, type Settings } from "./settings.ts";

export interface LiveSettings {
  /** Returns the same object until the file changes. */
  getSettings(this: void): Settings;
  /** Includes keys that have been replaced, because a request in flight may still use one. */
  listSecrets(this: void): string[];
}

/** Returns `current` with the keys, their editable addresses and SEC_USER_AGENT of `reloaded`. */
function mergeLiveValues(current: Settings, reloaded: Settings): Settings {
  const liveNames = Object.values(KEY_SETTINGS).flatMap(({ keyName, addressName, hasOwnAddress }) => {
    const getAddress = (settings: Settings): unknown => settings[addressName as keyof Settings];
    // A new key must not go to the previous address, which applies until a restart.
    if (!hasOwnAddress) return getAddress(current) === getAddress(reloaded) ? [keyName] : [];
    // A worker can have its own key in its environment, which must not go to an address stored through the API.
    return (reloaded.origins[keyName] ?? "home") === "home" ? [keyName, addressName] : [keyName];
  });
  liveNames.push("SEC_USER_AGENT");
  const mergeRecords = <Values extends object>(previous: Values, next: Values): Values =>
    Object.fromEntries([
      ...Object.entries(previous).filter(([name]) => !liveNames.includes(name)),
      ...Object.entries(next).filter(([name]) => liveNames.includes(name)),
    ]) as Values;
  const mergeNames = (field: "given" | "fromWorkingDirectory"): string[] => [
    ...current[field].filter((name) => !liveNames.includes(name)),
    ...reloaded[field].filter((name) => liveNames.includes(name)),
  ];
  return {
    ...mergeRecords(current, reloaded),
    given: mergeNames("given"),
    fromWorkingDirectory: mergeNames("fromWorkingDirectory"),
    origins: mergeRecords(current.origins, reloaded.origins),
    withheldKeys: mergeRecords(current.withheldKeys, reloaded.withheldKeys),
  };
}

/** Each read compares the file's metadata, so every process on the home sees a change before its next use of a key. */
export function createLiveSettings(initialSettings: Settings): LiveSettings {
  const path = getHomeEnvPath(initialSettings.COUNCIL_HOME);
  const secrets = new Set(listSecrets(initialSettings));
  let settings = initialSettings;
  let loadedVersion: string | undefined;

  function getSettings(): Settings {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      const version = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
      if (version === loadedVersion) return settings;
      loadedVersion = version;
      settings = mergeLiveValues(settings, initialSettings.reload());
      for (const secret of listSecrets(settings)) secrets.add(secret);
    } catch {
      // The last valid settings stay in effect. The next command, start or edit reports the file's error.
    }
    return settings;
  }

  return {
    getSettings,
    // Longest first, so that a secret that contains another is redacted whole.
    listSecrets: () => (getSettings(), [...secrets].toSorted((first, second) => second.length - first.length)),
  };
}
