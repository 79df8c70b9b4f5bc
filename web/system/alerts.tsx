// The System page's list of alerts, and its test alert.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatDateTime } from "../format.ts";
import { api } from "../http.ts";
import { useAction } from "../kit/action.tsx";
import { Badge, Card, ErrorMessage, Notes, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { useSettings } from "../setup/keys.tsx";

export function Alerts(): ReactNode {
  const settings = useSettings().data;
  const { query, server } = useServerList(["alerts"], (page) => api.alerts.$get({ query: page }), {
    watch: ["alerts"],
  });
  const testAlert = useAction({ send: (_input: void, header) => api.alerts.test.$post({ header }) });
  const testButton = settings?.hasWebhook && (
    <button aria-disabled={testAlert.isPending} onClick={() => testAlert.run()}>
      Send a test alert
    </button>
  );
  const sent = testAlert.data;
  return (
    <Card title="Alerts" aside={testButton}>
      <ErrorMessage
        error={testAlert.error ?? (sent && !sent.deliveredAt ? (sent.error ?? "No worker has sent it yet.") : null)}
      />
      <Notes notes={[sent?.deliveredAt && "The webhook accepted the test alert."]} />
      <QueryBoundary query={query}>
        {(alerts) => (
          <Table
            label="Alerts"
            rows={alerts}
            server={server}
            emptyMessage="No alerts yet."
            columns={[
              [
                "Alert",
                ({ title, text, path }) => (
                  <>
                    <Link href={path}>{title}</Link>
                    <small className="prose">{text}</small>
                  </>
                ),
              ],
              ["When~", ({ createdAt }) => <span className="nowrap">{formatDateTime(createdAt)}</span>],
              [
                "Webhook~",
                ({ deliveredAt, error }) => (
                  <>
                    <Badge word={deliveredAt ? "delivered" : error ? "failed" : "not sent"} />
                    {error && <small>{error}</small>}
                  </>
                ),
              ],
            ]}
          />
        )}
      </QueryBoundary>
      {settings?.hasWebhook === false && (
        <small>
          To get alerts in Slack, ntfy or at your own address, add COUNCIL_WEBHOOK_URL to {settings.envFile} and restart
          the server.
        </small>
      )}
    </Card>
  );
}
