// The result of one diagnostic check.
import { z } from "zod";
import { getErrorMessage } from "./errors.ts";

export const checkSchema = z
  .object({
    name: z.string(),
    status: z.enum(["ok", "warning", "failed"]),
    detail: z.string().meta({ description: "What was found and, unless all is well, how to mend it" }),
    advice: z
      .object({
        code: z.enum(["set-up-model", "import-prices", "start-worker", "list-models", "pull-model"]),
        id: z.string().optional(),
      })
      .optional()
      .meta({ description: "What to do next. The CLI shows it as a command, and the dashboard as a link" }),
  })
  .meta({ id: "Check" });
export type Check = z.infer<typeof checkSchema>;

/** Runs a diagnostic check. `probe` returns the detail or the full result. If it throws, the status is `failed`. */
export async function runCheck(name: string, probe: () => Promise<string | Omit<Check, "name">>): Promise<Check> {
  try {
    const result = await probe();
    return typeof result === "string" ? { name, status: "ok", detail: result } : { name, ...result };
  } catch (error) {
    return { name, status: "failed", detail: getErrorMessage(error) };
  }
}

/** The HTTP header with fingerprints of a client's settings, which the server compares with its own. */
export const SETTINGS_HEADER = "council-settings";
