// Prevents a credential from being sent to an address set by a less trusted source. The working directory's `.env` may
// come from a cloned repository, so an address in it receives only credentials from the same file.
import { CHAT_VENDORS } from "../domain/llm/chat-vendors.ts";

export interface SettingSource {
  /** The source's description in messages, such as "in the environment". */
  location: string;
}

/** Maps the address setting of each hosted model vendor to its key setting. */
const MODEL_KEYS_BY_ADDRESS = {
  OPENAI_BASE_URL: ["OPENAI_API_KEY"],
  ANTHROPIC_BASE_URL: ["ANTHROPIC_API_KEY"],
  ...Object.fromEntries(Object.values(CHAT_VENDORS).map(({ baseUrlName, keyName }) => [baseUrlName, [keyName]])),
};
export const MODEL_KEY_NAMES = new Set(Object.values(MODEL_KEYS_BY_ADDRESS).flat());

/** Maps each address setting to the credential settings that are sent to it. */
const CREDENTIALS_BY_ADDRESS = {
  ...MODEL_KEYS_BY_ADDRESS,
  OLLAMA_BASE_URL: ["OLLAMA_API_KEY"],
  COUNCIL_FINNHUB_URL: ["FINNHUB_API_KEY"],
  KALSHI_BASE_URL: ["KALSHI_API_KEY_ID", "KALSHI_PRIVATE_KEY_PATH"],
  COUNCIL_URL: ["COUNCIL_TOKEN"],
  TEMPORAL_ADDRESS: ["TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_PATH", "TEMPORAL_TLS_CLIENT_KEY_DATA"],
};

/**
 * Maps the name of each credential that must not be used to the reason. `untrustedSources` lists the `location` of each
 * source that a third party may have written.
 */
export function findWithheldKeys(
  sources: ReadonlyMap<string, SettingSource>,
  untrustedSources: readonly string[],
): Record<string, string> {
  const entries = Object.entries(CREDENTIALS_BY_ADDRESS).flatMap(([addressName, keyNames]) => {
    const address = sources.get(addressName);
    if (!address || !untrustedSources.includes(address.location)) return [];
    // Temporal sends each of these as a request header.
    const headerNames =
      addressName === "TEMPORAL_ADDRESS"
        ? [...sources.keys()].filter((name) => name.startsWith("TEMPORAL_GRPC_META_"))
        : [];
    return [...keyNames, ...headerNames].flatMap((keyName): [string, string][] => {
      const key = sources.get(keyName);
      if (!key || key.location === address.location) return [];
      const reason = `${keyName} (${key.location}) is not sent to ${addressName} (${address.location})`;
      return [[keyName, `${reason}. Set both in the same place, or set ${addressName} in the environment.`]];
    });
  });
  return Object.fromEntries(entries);
}
