// Validates changes to keys, SEC_USER_AGENT and COUNCIL_MARKET, and stores them in the home's `.env`.
import { DomainError } from "../domain/core/errors.ts";
import {
  KEY_PROVIDERS,
  KEY_SETTINGS,
  type KeyRequest,
  type SettingsEditor,
  type SettingsView,
} from "../domain/setup/settings.ts";
import { readEnvText, setEnvVariable, writeEnvText } from "./env-file.ts";
import { loadKalshiAccess } from "./kalshi.ts";
import { getHomeEnvPath, assertServable, type Settings } from "./settings.ts";
import type { PriceSource } from "../domain/market/price-source.ts";

const OVERRIDING_SOURCES = {
  environment: "the server's environment",
  "working-directory": "the .env file of the server's working directory",
};

function describeSettings(settings: Settings): SettingsView {
  const { origins, withheldKeys } = settings;
  return {
    envFile: getHomeEnvPath(settings.COUNCIL_HOME),
    keys: KEY_PROVIDERS.map((provider) => {
      const { label, keyName, addressName, hasOwnAddress = false } = KEY_SETTINGS[provider];
      const address = origins[addressName] && (settings[addressName as keyof Settings] as string);
      const isAddressEditable = hasOwnAddress && (origins[addressName] ?? "home") === "home";
      return {
        provider,
        label,
        source: origins[keyName] ?? null,
        // A gateway's path can contain a credential.
        address: address ? (isAddressEditable ? address : new URL(address).origin) : null,
        isAddressEditable,
        problem: withheldKeys[keyName] ?? null,
      };
    }),
    secUserAgent: { value: settings.SEC_USER_AGENT ?? null, source: origins["SEC_USER_AGENT"] ?? null },
    hasWebhook: settings.COUNCIL_WEBHOOK_URL !== undefined,
  };
}

/** Sets each variable of `changes`, and removes those whose value is null. */
function storeChanges(settings: Settings, changes: Record<string, string | null>): void {
  const path = getHomeEnvPath(settings.COUNCIL_HOME);
  let text = readEnvText(path);
  for (const [name, value] of Object.entries(changes)) {
    const origin = settings.origins[name] ?? "home";
    if (origin !== "home")
      throw new DomainError(
        "conflict",
        `${name} is set in ${OVERRIDING_SOURCES[origin]}, which overrides a value stored here. Change or remove it there, and restart the server.`,
      );
    text = setEnvVariable(text, name, value);
  }
  // Throws if the server could not start with the edited file.
  settings.reload(text);
  writeEnvText(path, text);
}

function saveKey(settings: Settings, { provider, key, baseUrl }: KeyRequest): void {
  const { label, keyName, addressName, hasOwnAddress } = KEY_SETTINGS[provider];
  const stored = settings.reload();
  const createFieldError = (field: keyof KeyRequest, message: string): DomainError =>
    new DomainError("invalid", message, { code: "set-option", id: field });
  if (baseUrl !== undefined && !hasOwnAddress)
    throw createFieldError("baseUrl", `The address of ${label} can be set only as ${addressName}.`);
  if (key === undefined && (baseUrl === undefined || provider !== "ollama"))
    throw createFieldError("key", `Enter the ${label} key.`);
  if (key === undefined && stored.origins[keyName] !== undefined)
    throw createFieldError("key", "A stored key is never sent to a new address. Enter the key again, or remove it.");
  if (baseUrl === undefined && provider === "azure" && stored.AZURE_OPENAI_ENDPOINT === undefined)
    throw createFieldError("baseUrl", `Enter the address of the ${label} resource.`);
  // This also covers a home that the working directory's `.env` selects, whose own `.env` is untrusted.
  if (baseUrl === undefined && stored.fromWorkingDirectory.includes(addressName))
    throw new DomainError(
      "conflict",
      `${addressName} comes from the .env file of the server's working directory, or from a home that this file selects. A key stored here is not sent to it. Remove it there, or set it in the environment.`,
    );
  const addressKey = addressName as keyof Settings;
  if (!hasOwnAddress && stored[addressKey] !== settings[addressKey])
    throw new DomainError("conflict", `${addressName} has changed since the server started. Restart the server first.`);
  storeChanges(stored, { ...(key && { [keyName]: key }), ...(baseUrl && { [addressName]: baseUrl }) });
}

function savePriceSource(settings: Settings, source: PriceSource): void {
  const changedSettings = { ...settings, COUNCIL_MARKET: source };
  // Both throw if the server could not start on `source`.
  assertServable(changedSettings);
  loadKalshiAccess(changedSettings);
  storeChanges(settings, { COUNCIL_MARKET: source });
}

export function createSettingsEditor(getSettings: () => Settings): SettingsEditor {
  return {
    describeSettings: () => describeSettings(getSettings()),
    saveKey: (request) => saveKey(getSettings(), request),
    removeKey: (provider) => storeChanges(getSettings(), { [KEY_SETTINGS[provider].keyName]: null }),
    savePriceSource: (source) => savePriceSource(getSettings(), source),
    saveSecUserAgent: (userAgent) => storeChanges(getSettings(), { SEC_USER_AGENT: userAgent }),
  };
}
