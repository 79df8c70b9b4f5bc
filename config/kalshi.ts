// Resolves Kalshi's URLs and API key from the settings.
import { createPrivateKey, type KeyObject } from "node:crypto";
import { DomainError } from "../domain/core/errors.ts";
import { readText } from "./read-text.ts";
import type { Settings } from "./settings.ts";

const URLS = {
  real: "https://external-api.kalshi.com/trade-api/v2",
  demo: "https://external-api.demo.kalshi.co/trade-api/v2",
  daily: "https://kalshi-public-docs.s3.amazonaws.com/reporting",
};
const MAX_KEY_BYTES = 20_000;

export interface KalshiAccess {
  /** Undefined if COUNCIL_MARKET=files, unless KALSHI_BASE_URL is set. */
  baseUrl: string | undefined;
  dailyUrl: string | undefined;
  key: { id: string; privateKey: KeyObject } | undefined;
}

function readPrivateKey(path: string): KeyObject {
  const pem = readText(path, MAX_KEY_BYTES);
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "rsa" || key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's error message is not actionable, so the error below replaces it.
  }
  throw new DomainError(
    "invalid",
    `${path} (KALSHI_PRIVATE_KEY_PATH) is not the Ed25519 or RSA private key that Kalshi gave you.`,
  );
}

export function loadKalshiAccess(settings: Settings): KalshiAccess {
  const { KALSHI_TRADING: environment, KALSHI_API_KEY_ID: id, KALSHI_PRIVATE_KEY_PATH: path } = settings;
  const isOnline = settings.COUNCIL_MARKET !== "files";
  const baseUrl =
    settings.KALSHI_BASE_URL ?? (isOnline ? URLS[environment === "demo" ? environment : "real"] : undefined);
  // The daily files cover only the production exchange's markets.
  const dailyUrl =
    environment === "invented"
      ? undefined
      : (settings.KALSHI_DAILY_URL ?? (isOnline && environment !== "demo" ? URLS.daily : undefined));
  const key = id !== undefined && path !== undefined ? { id, privateKey: readPrivateKey(path) } : undefined;
  if ((environment === "demo" || environment === "real") && !(key && baseUrl)) {
    throw new DomainError(
      "invalid",
      `KALSHI_TRADING=${environment} needs KALSHI_API_KEY_ID and KALSHI_PRIVATE_KEY_PATH${baseUrl ? "" : ", and is off while COUNCIL_MARKET=files"}.`,
    );
  }
  if (environment === "demo" && /(^|\.)kalshi\.com$/.test(new URL(baseUrl ?? "").hostname)) {
    throw new DomainError(
      "invalid",
      "KALSHI_BASE_URL is the real exchange, but KALSHI_TRADING=demo. Unset it, or trade real money with KALSHI_TRADING=real.",
    );
  }
  return { baseUrl, dailyUrl, key };
}
