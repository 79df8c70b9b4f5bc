// The `alerts` command.
import { toSingleLine } from "../domain/core/text.ts";
import { connectClient, readJson } from "./client.ts";
import { formatLocalTime, renderTable, type Output } from "./output.ts";

export async function showAlerts({ limit, test }: { limit?: number; test?: boolean }): Promise<Output> {
  const client = await connectClient();
  if (test) {
    const data = await readJson(client.alerts.test.$post({ header: {} }));
    const renderText = (): string =>
      data.deliveredAt ? "The webhook took it." : (data.error ?? "No worker has sent it yet.");
    return { data, text: renderText, failed: data.deliveredAt === null };
  }
  const data = await readJson(client.alerts.$get({ query: { limit } }));
  const rows = data.map(({ createdAt, title, deliveredAt, error }) => [
    formatLocalTime(createdAt),
    toSingleLine(title, 60),
    deliveredAt ? "delivered" : (error ?? "not sent"),
  ]);
  return {
    data,
    text: () => (rows.length === 0 ? "No alerts yet." : renderTable(["Raised", "Alert", "Webhook"], rows)),
  };
}
