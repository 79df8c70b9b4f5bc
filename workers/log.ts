// Creates the JSON logger, which redacts secrets.
import { pino, type Logger } from "pino";
import type { LiveSettings } from "../config/live-settings.ts";
import { redactSecrets } from "../config/settings.ts";

/** Writes JSON lines to stderr. Secrets are redacted from the serialized line, so callers need not redact them. */
export function createLogger({ getSettings, listSecrets }: LiveSettings): Logger {
  return pino(
    {
      level: getSettings().COUNCIL_LOG_LEVEL,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      base: { pid: process.pid },
    },
    { write: (line) => void process.stderr.write(redactSecrets(line, listSecrets())) },
  );
}
