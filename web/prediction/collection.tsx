// Shows the collected Kalshi data, and starts, cancels and schedules collections.
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Job } from "../../domain/core/job.ts";
import type { Collection } from "../../domain/prediction/data.ts";
import { useRead } from "../client.ts";
import { formatCount, formatDateTime, formatQuantity } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Badge, Card, ErrorMessage, Facts, Notes, QueryBoundary, RelativeTime } from "../kit/components.tsx";
import { Form, TextField, toOptionalNumber, toOptionalText, useForm } from "../kit/form.tsx";

const DEFAULT_INTERVAL_MINUTES = 60;

export function useCollection(): UseQueryResult<Collection> {
  return useRead(["kalshi collection"], () => api.kalshi.collection.$get({ query: {} }), {
    watch: ["jobs", "kalshi_files", "kalshi_schedule"],
  });
}

function describeCollection(since: string): string {
  return `It takes a snapshot of the open markets, and downloads each missing daily file since ${since}. It has no model cost.`;
}

function LastCollection({ job: { status, startedAt, reason } }: { job: Job }): ReactNode {
  return (
    <>
      <p>
        <Badge word={status} /> The last collection started <RelativeTime instant={startedAt} />.
      </p>
      {status === "failed" ? <ErrorMessage error={reason} /> : <Notes notes={[reason]} />}
    </>
  );
}

function CollectCard({ collection: { since, lastJob } }: { collection: Collection }): ReactNode {
  const form = useForm({
    draftKey: "kalshi collection",
    defaults: { since },
    confirm: (values) => ({
      title: "Collect now?",
      message: describeCollection(values.since || since),
      action: "Collect",
    }),
    send: (values, header) => api.kalshi.collection.$post({ json: { since: toOptionalText(values.since) }, header }),
  });
  return (
    <Card title="Collect">
      {lastJob && <LastCollection job={lastJob} />}
      {lastJob?.status === "running" ? (
        <div className="row end">
          <ActionButton
            send={() => api.jobs[":id"].cancel.$post(toIdParameter(lastJob.id))}
            confirm={{
              title: "Cancel the collection?",
              message: "What is stored stays, and the next collection goes on from there.",
              action: "Cancel it",
            }}
          >
            Cancel
          </ActionButton>
        </div>
      ) : (
        <Form form={form} submitLabel="Collect now">
          <TextField
            form={form}
            name="since"
            type="date"
            label="First day"
            hint="Stored days are skipped. All days since June 2021 hold about 100 million rows."
          />
        </Form>
      )}
    </Card>
  );
}

function ScheduleCard({ collection: { since, everyMinutes } }: { collection: Collection }): ReactNode {
  const form = useForm({
    draftKey: "kalshi schedule",
    defaults: { everyMinutes: String(everyMinutes ?? DEFAULT_INTERVAL_MINUTES), since },
    confirm: (values) => ({
      title: `Collect every ${values.everyMinutes} minutes?`,
      message: describeCollection(values.since || since),
      action: "Save schedule",
    }),
    send(values) {
      const json = { everyMinutes: toOptionalNumber(values.everyMinutes) ?? 0, since: toOptionalText(values.since) };
      return api.kalshi.collection.schedule.$post({ json });
    },
  });
  const stopButton = everyMinutes !== null && (
    <ActionButton
      send={() => api.kalshi.collection.schedule.$post({ json: { everyMinutes: null } })}
      confirm={{
        title: "Stop the schedule?",
        message: "What is stored stays. No more collections start by themselves.",
        action: "Stop schedule",
      }}
    >
      Stop schedule
    </ActionButton>
  );
  return (
    <Card title="Schedule">
      <p>
        {everyMinutes === null ? "There is no schedule." : `It collects every ${formatCount(everyMinutes, "minute")}.`}
      </p>
      <Form form={form} submitLabel="Save schedule" actions={stopButton}>
        <div className="fields two">
          <TextField form={form} name="everyMinutes" label="Interval, in minutes" inputMode="numeric" required />
          <TextField form={form} name="since" type="date" label="First day" />
        </div>
      </Form>
    </Card>
  );
}

export function CollectionTab(): ReactNode {
  const query = useCollection();
  return (
    <QueryBoundary query={query}>
      {(collection) => {
        const { openMarkets, snapshotAt, knownMarkets, days, dailyRows, firstDay, lastDay, missingDays, notice } =
          collection;
        return (
          <>
            <Card title="Collected data">
              <Facts
                large
                facts={[
                  [
                    "Open markets",
                    formatQuantity(openMarkets),
                    snapshotAt === null ? "no snapshot yet" : formatDateTime(snapshotAt),
                  ],
                  ["All markets", formatQuantity(knownMarkets)],
                  [
                    "Daily files",
                    formatQuantity(days),
                    days > 0 && `${firstDay} to ${lastDay}, ${formatCount(dailyRows, "row")}`,
                  ],
                ]}
              />
              <Notes
                notes={[
                  missingDays > 0 && `That range lacks ${formatCount(missingDays, "day")}. Each collection asks again.`,
                ]}
              />
              <small>{notice}</small>
            </Card>
            <div className="columns even">
              <CollectCard collection={collection} />
              <ScheduleCard collection={collection} />
            </div>
          </>
        );
      }}
    </QueryBoundary>
  );
}
