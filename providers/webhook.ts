// Formats, signs and sends alerts to a webhook.
import { createHmac } from "node:crypto";
import type { Alert, WebhookFormat } from "../domain/core/alert.ts";
import { listErrorCauses } from "../domain/core/errors.ts";
import { truncateText } from "../domain/core/text.ts";

const TIMEOUT_MS = 10_000;
/** ntfy turns a body of over 4,096 bytes into an attachment. */
const MAX_NTFY_CHARS = 1_300;

export interface Webhook {
  url: string;
  format: WebhookFormat;
  secret: string;
}

/** `error` is null if the alert was delivered. */
export type SendAlert = (alert: Alert, link: string) => Promise<{ error: string | null; retryable: boolean }>;

/** Slack parses &, < and > as markup, which could trigger a channel-wide mention. */
function escapeSlackText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function buildWebhookRequest(
  { url, format }: Webhook,
  alert: Alert,
  link: string,
): { url: URL; type: string; body: string } {
  const { id, kind, portfolioId, title, text, createdAt } = alert;
  const target = new URL(url);
  if (format === "ntfy") {
    // Sent as query parameters, because a portfolio id may contain characters that are invalid in a header.
    target.searchParams.set("title", title);
    target.searchParams.set("click", link);
    return { url: target, type: "text/plain; charset=utf-8", body: truncateText(text, MAX_NTFY_CHARS) };
  }
  const slack = { text: escapeSlackText(`${title}\n${text}\n`) + `<${escapeSlackText(link)}>`, unfurl_links: false };
  const body = format === "slack" ? slack : { id, kind, portfolioId, title, text, link, createdAt };
  return { url: target, type: "application/json", body: JSON.stringify(body) };
}

export function connectWebhook(webhook: Webhook): SendAlert {
  return async (alert, link) => {
    const { url, type, body } = buildWebhookRequest(webhook, alert, link);
    const timestamp = String(Math.floor(Date.now() / 1_000));
    const signature = createHmac("sha256", webhook.secret).update(`${alert.id}.${timestamp}.${body}`).digest("base64");
    const headers = {
      "content-type": type,
      "webhook-id": alert.id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature}`,
    };
    try {
      const {
        ok,
        status,
        body: reply,
      } = await fetch(url, {
        method: "POST",
        headers,
        body,
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      await reply?.cancel();
      return {
        error: ok ? null : `The webhook answered ${status}.`,
        retryable: status >= 500 || status === 408 || status === 429,
      };
    } catch (error) {
      // Report only the error code: the message could contain the webhook URL, which is a secret.
      const code =
        listErrorCauses(error)
          .map((cause) => cause.code)
          .findLast((item) => typeof item === "string") ?? "timed out";
      return { error: `The webhook did not answer (${code}).`, retryable: true };
    }
  };
}
