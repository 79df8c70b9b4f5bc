// Lists alerts, delivers them to the webhook, and raises the monthly budget warning.
import Big from "big.js";
import { findAlert, raiseAlerts, recordDeliveryAttempt, deriveAlertId, listAlerts } from "../db/alerts.ts";
import type { Db } from "../db/database.ts";
import { loadBudgetUsage } from "../db/llm/budget.ts";
import type { NewAlert, Alert } from "../domain/core/alert.ts";
import { DomainError } from "../domain/core/errors.ts";
import type { ListRequest } from "../domain/core/list.ts";
import { formatUsd } from "../domain/core/money.ts";
import { getBudgetMonth } from "../domain/llm/spend.ts";
import type { Dependencies } from "./dependencies.ts";

/** About one day of retries with the workflow's backoff. */
const MAX_ATTEMPTS = 35;
const BUDGET_WARNING_FRACTION = "0.8";

const TEST_TIMEOUT_MS = 15_000;

export function createAlertService({ db, changes, webhook, getPublicUrl }: Dependencies) {
  return {
    listAlerts: (request: ListRequest): Promise<Alert[]> => listAlerts(db, request),

    /** Returns the alert after its first delivery attempt. */
    async sendTestAlert(key: string): Promise<Alert> {
      if (!webhook) throw new DomainError("conflict", "Set COUNCIL_WEBHOOK_URL, and restart the server.");
      const content = { title: "Trade Council is connected", text: "Alerts will arrive here.", path: "/" };
      const alert: NewAlert = { cause: `test/${key}`, kind: "test", portfolioId: null, ...content };
      await raiseAlerts(db, [alert]);
      const id = deriveAlertId(alert);
      const isAttempted = (stored?: Alert): boolean => Boolean(stored?.deliveredAt ?? stored?.error);
      return (await changes.watch({ id }, TEST_TIMEOUT_MS, () => findAlert(db, id), isAttempted)) as Alert;
    },

    /** Throws if the delivery failed and `attempt` is not the last. */
    async deliverAlert(id: string, attempt: number): Promise<void> {
      const alert = await findAlert(db, id);
      if (!alert || alert.deliveredAt !== null) return;
      const { error, retryable } = webhook
        ? await webhook(alert, getPublicUrl() + alert.path)
        : { error: "This worker has no COUNCIL_WEBHOOK_URL.", retryable: true };
      const isFinalAttempt = error === null || !retryable || attempt >= MAX_ATTEMPTS;
      await recordDeliveryAttempt(db, id, { error, isFinalAttempt });
      if (!isFinalAttempt) throw new Error(error);
    },
  };
}

export async function raiseBudgetAlertIfNeeded({
  db,
  now,
  monthlyBudgetUsd,
}: {
  db: Db;
  now: () => Date;
  monthlyBudgetUsd: string;
}): Promise<void> {
  const month = getBudgetMonth(now());
  const { spent } = (await loadBudgetUsage(db, month, month)).month;
  if (Big(spent).eq(0) || Big(spent).lt(Big(monthlyBudgetUsd).times(BUDGET_WARNING_FRACTION))) return;
  const text = `${formatUsd(spent)} of ${formatUsd(monthlyBudgetUsd)} is spent in ${month}. Runs stop at COUNCIL_MONTHLY_BUDGET_USD.`;
  const cause = `budget/${month}/${monthlyBudgetUsd}`;
  await raiseAlerts(db, [
    { cause, kind: "budget", portfolioId: null, title: "The model budget nears its end", text, path: "/system" },
  ]);
}
