// The schema of an alert.
import { z } from "zod";

const ALERT_KINDS = [
  "proposal",
  "stop",
  "target",
  "run-failed",
  "budget",
  "schedule-paused",
  "price-held",
  "test",
] as const;
export const WEBHOOK_FORMATS = ["json", "slack", "ntfy"] as const;
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number];

export const alertSchema = z
  .object({
    id: z.string().meta({ description: "The same on every attempt" }),
    kind: z.enum(ALERT_KINDS),
    portfolioId: z.string().nullable(),
    title: z.string(),
    text: z.string(),
    path: z.string().meta({ description: "What it links to on this server" }),
    createdAt: z.string(),
    deliveredAt: z.string().nullable(),
    error: z.string().nullable().meta({ description: "Why the last attempt failed" }),
  })
  .meta({ id: "Alert" });
export type Alert = z.infer<typeof alertSchema>;

/** `cause` is the deduplication key: each value creates at most one alert. */
export type NewAlert = Pick<Alert, "kind" | "portfolioId" | "title" | "text" | "path"> & { cause: string };
