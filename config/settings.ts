// Loads and validates the settings from the environment and the `.env` files.
import { createHmac } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { z } from "zod";
import { WEBHOOK_FORMATS } from "../domain/core/alert.ts";
import { DomainError } from "../domain/core/errors.ts";
import { dateSchema } from "../domain/core/schema.ts";
import { findClosestWord } from "../domain/core/text.ts";
import {
  createChoiceTextSchema,
  createDecimalTextSchema,
  createIntegerTextSchema,
  urlTextSchema,
} from "../domain/core/text-schemas.ts";
import { CHAT_VENDORS, type ChatVendorName } from "../domain/llm/chat-vendors.ts";
import { MOCK } from "../domain/llm/label.ts";
import { modelNameSchema } from "../domain/llm/model.ts";
import { tickerSchema } from "../domain/market/ticker.ts";
import { keySchema, MIN_SECRET_LENGTH, secUserAgentSchema, type SettingOrigin } from "../domain/setup/settings.ts";
import { parseEnvText, readEnvText } from "./env-file.ts";
import { findWithheldKeys, MODEL_KEY_NAMES } from "./key-trust.ts";

export const DEFAULT_PORT = 4300;

const chatVendorFields = Object.fromEntries(
  Object.values(CHAT_VENDORS).flatMap(({ keyName, baseUrlName }): [string, z.ZodType][] => [
    [keyName, keySchema.optional()],
    [baseUrlName, urlTextSchema.optional()],
  ]),
) as Record<(typeof CHAT_VENDORS)[ChatVendorName]["keyName" | "baseUrlName"], z.ZodOptional<z.ZodType<string>>>;

const settingsSchema = z.object({
  COUNCIL_HOME: z.string(),
  COUNCIL_URL: urlTextSchema.optional(),
  COUNCIL_TOKEN: z
    .string()
    .regex(/^[\w.~+/-]+=*$/, "may contain only letters, digits and . _ ~ + / -")
    .optional(),
  COUNCIL_HOST: z.string().default("127.0.0.1"),
  COUNCIL_PORT: createIntegerTextSchema(0, 65_535).optional(),
  COUNCIL_MARKET: createChoiceTextSchema(["yahoo", "files"]).default("yahoo"),
  COUNCIL_AS_OF: dateSchema.optional(),
  COUNCIL_BENCHMARK: tickerSchema.default("SPY"),
  COUNCIL_MONTHLY_BUDGET_USD: createDecimalTextSchema(0, 1_000_000).default("50"),
  COUNCIL_MODEL_ATTEMPTS: createIntegerTextSchema(1, 10).default(4),
  COUNCIL_ANALYSIS_MODEL: modelNameSchema.default(MOCK),
  COUNCIL_FILING_MODEL: modelNameSchema.default(MOCK),
  COUNCIL_JUDGE_MODEL: modelNameSchema.default(MOCK),
  COUNCIL_MODELS_FILE: z.string().optional(),
  COUNCIL_LOG_LEVEL: createChoiceTextSchema(["debug", "info", "warn", "error", "silent"]).default("warn"),
  COUNCIL_TEMPORAL_UI_URL: urlTextSchema.optional(),
  COUNCIL_PUBLIC_URL: urlTextSchema.optional(),
  COUNCIL_WORKER_PORT: createIntegerTextSchema(0, 65_535).optional(),
  COUNCIL_WEBHOOK_URL: urlTextSchema.optional(),
  COUNCIL_WEBHOOK_FORMAT: createChoiceTextSchema(WEBHOOK_FORMATS).optional(),
  COUNCIL_WEBHOOK_SECRET: keySchema.optional(),
  COUNCIL_YAHOO_URL: urlTextSchema.optional(),
  COUNCIL_SEC_URL: urlTextSchema.optional(),
  COUNCIL_FRED_URL: urlTextSchema.optional(),
  COUNCIL_FINNHUB_URL: urlTextSchema.optional(),
  FINNHUB_API_KEY: keySchema.optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must start with postgres://")
    .optional(),
  TEMPORAL_ADDRESS: z.string().optional(),
  OPENAI_API_KEY: keySchema.optional(),
  OPENAI_BASE_URL: urlTextSchema.optional(),
  ANTHROPIC_API_KEY: keySchema.optional(),
  ANTHROPIC_BASE_URL: urlTextSchema.optional(),
  ...chatVendorFields,
  OLLAMA_API_KEY: keySchema.optional(),
  OLLAMA_BASE_URL: urlTextSchema.default("http://localhost:11434"),
  KALSHI_MODEL: modelNameSchema.default(MOCK),
  KALSHI_TRADING: createChoiceTextSchema(["paper", "invented", "demo", "real"]).default("paper"),
  KALSHI_API_KEY_ID: keySchema.optional(),
  KALSHI_PRIVATE_KEY_PATH: z.string().optional(),
  KALSHI_BASE_URL: urlTextSchema.optional(),
  KALSHI_DAILY_URL: urlTextSchema.optional(),
  KALSHI_MAX_POSITION_USD: createDecimalTextSchema(0, 10_000_000).default("100"),
  KALSHI_MAX_TOTAL_USD: createDecimalTextSchema(0, 10_000_000).default("1000"),
  KALSHI_MAX_ORDER_CONTRACTS: createIntegerTextSchema(1, 1_000_000).default(50),
  KALSHI_MAX_SLIPPAGE_USD: createDecimalTextSchema(0, 0.5).default("0.03"),
  KALSHI_MAX_TURN_USD: createDecimalTextSchema(0, 10_000).default("2"),
  KALSHI_PROPOSAL_MINUTES: createDecimalTextSchema(0.01, 10_080).transform(Number).default(60),
  KALSHI_MAKER_SECONDS: createIntegerTextSchema(1, 86_400).default(60),
  KALSHI_QUESTION_SECONDS: createIntegerTextSchema(1, 86_400).default(300),
  KALSHI_SANDBOX_SECONDS: createIntegerTextSchema(1, 3_600).default(30),
  KALSHI_SANDBOX_MB: createIntegerTextSchema(256, 1_000_000).default(2_048),
  SEC_USER_AGENT: secUserAgentSchema.optional(),
});

type SettingValues = z.infer<typeof settingsSchema>;
type SettingName = keyof SettingValues;

export interface Settings extends SettingValues {
  /** Every `TEMPORAL_*` variable, for Temporal's own loader. */
  temporal: Record<string, string>;
  /** The names of the settings that the user set explicitly. */
  given: string[];
  /** Model API keys that are set but must not be used, mapped to the reason. */
  withheldKeys: Partial<Record<string, string>>;
  /** The names that are set by the working directory's `.env`. */
  fromWorkingDirectory: string[];
  /** The source of each setting that is set, including a withheld key. */
  origins: Partial<Record<string, SettingOrigin>>;
  /** Loads the settings again, from the home's current `.env` or from `homeEnvText`. The other sources are not reread. */
  reload(this: void, homeEnvText?: string): Settings;
}

const SETTING_NAMES = Object.keys(settingsSchema.shape) as SettingName[];
/** Settings that configure the client, and do not affect the server's behaviour. */
const CLIENT_SETTING_NAMES = new Set(["COUNCIL_HOME", "COUNCIL_URL", "COUNCIL_TOKEN", "COUNCIL_LOG_LEVEL"]);

function isKnownSetting(name: string): boolean {
  return name in settingsSchema.shape || name.startsWith("TEMPORAL_");
}

const ENVIRONMENT_LOCATION = "in the environment";

interface SourcedValue {
  value: string;
  location: string;
}

function collectSettings(location: string, variables: Record<string, string | undefined>): [string, SourcedValue][] {
  return Object.entries(variables).flatMap(([name, value]): [string, SourcedValue][] => {
    const suggestion =
      !isKnownSetting(name) && /^(COUNCIL_|KALSHI_MAX_)/.test(name) && findClosestWord(name, SETTING_NAMES);
    if (suggestion)
      throw new DomainError("invalid", `${name} (${location}) is not a setting. Did you mean ${suggestion}?`);
    return isKnownSetting(name) && value?.trim() ? [[name, { value: value.trim(), location }]] : [];
  });
}

function readEnvFile(path: string, text = readEnvText(path)): [string, SourcedValue][] {
  const variables = parseEnvText(text);
  // dotenv skips lines that it cannot parse. Reject them, so that a budget cannot silently revert to its default.
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const name = /^[^#;\w]*(?:(?:export|set|env)\W+)?(\w+)/i.exec(line)?.[1]?.toUpperCase();
    if (name !== undefined && isKnownSetting(name) && !(name in variables)) {
      throw new DomainError("invalid", `${path}:${index + 1}: cannot read this line. Write it as ${name}=value`);
    }
  }
  return collectSettings(`in ${path}`, variables);
}

function resolvePath(path: string, baseDirectory: string): string {
  return resolve(baseDirectory, path.replace(/^~(?=$|\/)/, homedir()));
}

function getDefaultHome(): string {
  return envPaths("trade-council", { suffix: "" }).data;
}

export function getHomeEnvPath(home: string): string {
  return join(home, ".env");
}

/** Loads settings in order of precedence: `environment`, `.env` in `workingDirectory`, then `.env` in COUNCIL_HOME. */
export function loadSettings(environment: Record<string, string | undefined>, workingDirectory: string): Settings {
  const localSettings = new Map([
    ...readEnvFile(join(workingDirectory, ".env")),
    ...collectSettings(ENVIRONMENT_LOCATION, environment),
  ]);
  return addHomeSettings(localSettings, workingDirectory);
}

function addHomeSettings(
  localSettings: Map<string, SourcedValue>,
  workingDirectory: string,
  homeEnvText?: string,
): Settings {
  const home = resolvePath(localSettings.get("COUNCIL_HOME")?.value ?? getDefaultHome(), workingDirectory);
  const workingFile = `in ${join(workingDirectory, ".env")}`;
  const homeFile = `in ${getHomeEnvPath(home)}`;
  // If the working directory is the home, `localSettings` has an earlier copy of the same file.
  const allSettings = new Map([
    ...readEnvFile(getHomeEnvPath(home), homeEnvText),
    ...[...localSettings].filter(([, { location }]) => location !== homeFile),
  ]);
  const origins = Object.fromEntries(
    [...allSettings].map(([name, { location }]): [string, SettingOrigin] => [
      name,
      location === homeFile ? "home" : location === ENVIRONMENT_LOCATION ? "environment" : "working-directory",
    ]),
  );
  // If the working directory's `.env` sets COUNCIL_HOME, the `.env` in that home directory is untrusted too.
  const isHomeTrusted = localSettings.get("COUNCIL_HOME")?.location !== workingFile || home === getDefaultHome();
  const untrustedSources = isHomeTrusted ? [workingFile].filter((file) => file !== homeFile) : [workingFile, homeFile];
  const withheldKeys = findWithheldKeys(allSettings, untrustedSources);
  // A run reports a withheld model key by name. Any other withheld credential would be ignored silently, so throw.
  const rejectedKeys = Object.entries(withheldKeys).filter(([name]) => !MODEL_KEY_NAMES.has(name));
  if (rejectedKeys.length > 0)
    throw new DomainError(
      "invalid",
      rejectedKeys.map(([, reason]) => reason),
    );
  for (const name of Object.keys(withheldKeys)) allSettings.delete(name);
  const rawValues = Object.fromEntries([...allSettings].map(([name, { value }]) => [name, value]));
  const parsed = settingsSchema.safeParse({ ...rawValues, COUNCIL_HOME: home });
  if (!parsed.success) {
    const describeSetting = ({ path, message }: z.core.$ZodIssue): string =>
      `${String(path[0])} (${allSettings.get(String(path[0]))?.location}) ${message}`;
    throw new DomainError("invalid", parsed.error.issues.map(describeSetting));
  }
  const resolveOptionalPath = (path: string | undefined): string | undefined =>
    path === undefined ? undefined : resolvePath(path, workingDirectory);
  return {
    ...parsed.data,
    COUNCIL_MODELS_FILE: resolveOptionalPath(parsed.data.COUNCIL_MODELS_FILE),
    KALSHI_PRIVATE_KEY_PATH: resolveOptionalPath(parsed.data.KALSHI_PRIVATE_KEY_PATH),
    temporal: Object.fromEntries(Object.entries(rawValues).filter(([name]) => name.startsWith("TEMPORAL_"))),
    given: [...allSettings.keys()],
    withheldKeys,
    origins,
    reload: (text) => addHomeSettings(localSettings, workingDirectory, text),
    fromWorkingDirectory: [...allSettings.keys()].filter((name) =>
      untrustedSources.includes(allSettings.get(name)?.location ?? ""),
    ),
  };
}

/** Validates the constraints that apply only to a server or worker process. */
export function assertServable(settings: Settings): void {
  if (settings.COUNCIL_AS_OF !== undefined && settings.COUNCIL_MARKET !== "files") {
    throw new DomainError("invalid", "COUNCIL_AS_OF works only with COUNCIL_MARKET=files. Set that too, or unset it.");
  }
}

/** Returns an HMAC of the setting `name`, so that a client and a server can compare its value without disclosing it. */
export function computeFingerprint(settings: Settings, name: string, token: string): string {
  const value = SETTING_NAMES.includes(name as SettingName) ? settings[name as SettingName] : settings.temporal[name];
  return createHmac("sha256", token)
    .update(`${name}=${JSON.stringify(value)}`)
    .digest("hex")
    .slice(0, 16);
}

export function listServerSettings(settings: Settings): string[] {
  return settings.given.filter((name) => !CLIENT_SETTING_NAMES.has(name));
}

/** Values that must never be stored, logged or sent to a client. */
export function listSecrets(settings: Settings): string[] {
  const password = URL.parse(settings.DATABASE_URL ?? "")?.password;
  const keys = SETTING_NAMES.filter((name) => /_(KEY|KEY_ID|TOKEN|SECRET|WEBHOOK_URL)$/.test(name)).map(
    (name) => settings[name],
  );
  return [...keys, settings.temporal["TEMPORAL_API_KEY"], password].filter(
    (secret): secret is string => typeof secret === "string" && secret.length >= MIN_SECRET_LENGTH,
  );
}

export function redactSecrets(text: string, secrets: readonly string[]): string {
  return secrets.reduce((redacted, secret) => redacted.replaceAll(secret, "[redacted]"), text);
}
