// The settings that can be changed while the server runs, and their public description, which contains no key.
import { z } from "zod";
import { urlTextSchema } from "../core/text-schemas.ts";
import { CHAT_VENDOR_NAMES, mapChatVendors } from "../llm/chat-vendors.ts";
import { priceSourceSchema, type PriceSource } from "../market/price-source.ts";

export const KEY_PROVIDERS = ["openai", "anthropic", ...CHAT_VENDOR_NAMES, "ollama", "finnhub"] as const;
export type KeyProvider = (typeof KEY_PROVIDERS)[number];

interface KeySetting {
  label: string;
  keyName: string;
  addressName: string;
  /** True if each user has their own server, so that its address can be stored with the key. */
  hasOwnAddress?: boolean;
}

export const KEY_SETTINGS: Record<KeyProvider, KeySetting> = {
  openai: { label: "OpenAI", keyName: "OPENAI_API_KEY", addressName: "OPENAI_BASE_URL" },
  anthropic: { label: "Anthropic", keyName: "ANTHROPIC_API_KEY", addressName: "ANTHROPIC_BASE_URL" },
  ...mapChatVendors((vendor) => ({
    label: vendor.label,
    keyName: vendor.keyName,
    addressName: vendor.baseUrlName,
    hasOwnAddress: !("defaultBaseUrl" in vendor),
  })),
  ollama: { label: "Ollama", keyName: "OLLAMA_API_KEY", addressName: "OLLAMA_BASE_URL", hasOwnAddress: true },
  finnhub: { label: "Finnhub", keyName: "FINNHUB_API_KEY", addressName: "COUNCIL_FINNHUB_URL" },
};

/** Any other character in a header value makes `fetch` throw an error that contains the value. */
export const keySchema = z
  .string()
  .regex(/^[!-~]+$/, "must be one word of plain ASCII, with no spaces or curly quotes");

export const secUserAgentSchema = z
  .string()
  .regex(/^[ -~]+@[ -~]+$/, 'must be a name and an email address in plain ASCII, such as "Name contact@example.com"');

/** A shorter secret is not redacted, because it would match ordinary text. */
export const MIN_SECRET_LENGTH = 8;
const MAX_VALUE_LENGTH = 2_000;
const trimmedTextSchema = z.string().trim().max(MAX_VALUE_LENGTH);

export const keyRequestSchema = z.strictObject({
  provider: z.enum(KEY_PROVIDERS),
  key: trimmedTextSchema.min(MIN_SECRET_LENGTH).pipe(keySchema).optional().meta({ writeOnly: true }),
  baseUrl: trimmedTextSchema
    .regex(/^[!-~]*$/, "must be plain ASCII, with no spaces")
    .pipe(urlTextSchema)
    .optional()
    .meta({ description: "Only for azure and ollama. If the provider has a key, the request must contain one" }),
});
export type KeyRequest = z.infer<typeof keyRequestSchema>;

export const secUserAgentRequestSchema = z.strictObject({
  userAgent: trimmedTextSchema.max(200).pipe(secUserAgentSchema).nullable().meta({ description: "Null removes it" }),
});

export const priceSourceRequestSchema = z.strictObject({ source: priceSourceSchema });

const sourceSchema = z
  .enum(["environment", "working-directory", "home"])
  .nullable()
  .meta({ description: "Null if it is not set. The other two sources override the home's .env" });
export type SettingOrigin = NonNullable<z.infer<typeof sourceSchema>>;

export const settingsViewSchema = z
  .object({
    envFile: z.string().meta({ description: "The path of the home's .env" }),
    keys: z.array(
      z.object({
        provider: z.enum(KEY_PROVIDERS),
        label: z.string(),
        source: sourceSchema,
        address: z.string().nullable().meta({ description: "Where the key is sent, if an address is set" }),
        isAddressEditable: z.boolean(),
        problem: z.string().nullable().meta({ description: "Why a key that is set is not used" }),
      }),
    ),
    secUserAgent: z.object({ value: z.string().nullable(), source: sourceSchema }),
    hasWebhook: z.boolean(),
  })
  .meta({ id: "Settings" });
export type SettingsView = z.infer<typeof settingsViewSchema>;

/** A change is stored in the home's `.env`, and applies at once. A refused change throws a `DomainError`. */
export interface SettingsEditor {
  describeSettings(): SettingsView;
  saveKey(request: KeyRequest): void;
  removeKey(provider: KeyProvider): void;
  saveSecUserAgent(userAgent: string | null): void;
  /** Unlike the other changes, this one applies only after a restart. */
  savePriceSource(source: PriceSource): void;
}
