// Starts a portfolio's runs, controls its schedule, and lists its runs and slots.
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { formatCost, formatCount, formatDateTime } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { useAction } from "../kit/action.tsx";
import { Badge, Card, ErrorMessage, Notes, QueryBoundary } from "../kit/components.tsx";
import { Form, SelectField, TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import type { Portfolio } from "./shared.tsx";

const MODE_LABELS: Record<Portfolio["mode"], string> = { simple: "Simple", debate: "Debate", research: "Research" };

async function fetchPreview(id: string, json: { mode?: string | undefined; guidance?: string | undefined }) {
  return (await api.portfolios[":id"].preview.$post({ ...toIdParameter(id), json })).json();
}

function describeCost({ typicalUsd, atMostUsd }: { typicalUsd: string; atMostUsd: string }): string {
  return Number(atMostUsd) === 0 ? "nothing" : `about ${formatCost(typicalUsd)}, and at most ${formatCost(atMostUsd)}`;
}

function toRunRequest({ mode, guidance }: { mode: string; guidance: string }) {
  return { mode: toOptionalText(mode), guidance: toOptionalText(guidance) };
}

export function RunForm({ id, name, mode }: Portfolio): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    draftKey: `run ${id}`,
    defaults: { guidance: "", mode: "" },
    async confirm(values) {
      const { run, problems, missing } = await fetchPreview(id, toRunRequest(values));
      const message = (
        <div className="stack">
          <p>This run costs {describeCost(run)}. Nothing trades until you approve it.</p>
          <Notes notes={problems} />
          {missing.length > 0 && (
            <details>
              <summary>Some data is missing</summary>
              <pre tabIndex={0}>{missing.join("\n")}</pre>
            </details>
          )}
        </div>
      );
      return { title: `Run ${name}?`, message, action: "Start the run" };
    },
    send: (values, header) =>
      api.portfolios[":id"].runs.$post({ ...toIdParameter(id), header, json: toRunRequest(values) }),
    onSuccess: (run) => navigate(`/runs/${run.id}`),
  });
  return (
    <Card title="New run">
      <Form form={form} submitLabel="Run now">
        <TextField form={form} name="guidance" label="Guidance for this run (optional)" rows={2} maxLength={2_000} />
        <SelectField
          form={form}
          name="mode"
          label="Mode"
          options={[["", `The persona's (${mode})`], ...Object.entries(MODE_LABELS)]}
        />
      </Form>
    </Card>
  );
}

export function Schedule({ id, name, schedule, archived }: Portfolio): ReactNode {
  const toggle = useAction({
    async confirm(isPaused: boolean) {
      if (!isPaused)
        return {
          title: `Pause ${name}?`,
          message: "It runs only when you start it, until you resume the schedule.",
          action: "Pause it",
        };
      const { month } = await fetchPreview(id, {});
      const message = `A month has about ${formatCount(month.runs, "run")}, and costs ${describeCost(month)}.`;
      return { title: `Resume the schedule of ${name}?`, message, action: "Resume it" };
    },
    send: (isPaused: boolean) =>
      isPaused
        ? api.portfolios[":id"].schedule.resume.$post(toIdParameter(id))
        : api.portfolios[":id"].schedule.pause.$post(toIdParameter(id)),
  });
  if (!schedule)
    return (
      <Card title="Schedule">
        <p className="muted">It runs only when you start it. For a schedule, set a run_frequency in the persona.</p>
      </Card>
    );
  return (
    <Card
      title="Schedule"
      aside={
        !archived && (
          <button aria-disabled={toggle.isPending} onClick={() => toggle.run(schedule.paused)}>
            {schedule.paused ? "Resume" : "Pause"}
          </button>
        )
      }
    >
      <ErrorMessage error={toggle.error} />
      {schedule.paused ? (
        <Notes notes={[`Paused. ${schedule.pausedBecause}`]} />
      ) : (
        <ul className="list">
          {schedule.nextRuns.map((instant, index) => (
            <li key={instant}>
              <span>{formatDateTime(instant)}</span>
              {index === 0 && <span className="muted">next run</span>}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

export function Runs({ id }: Portfolio): ReactNode {
  const { query, server } = useServerList(
    ["portfolio runs", id],
    (page) => api.runs.$get({ query: { ...page, portfolioId: id } }),
    { watch: ["runs"] },
  );
  return (
    <Card title="Runs">
      <QueryBoundary query={query}>
        {(runs) => (
          <Table
            label="Runs"
            rows={runs}
            server={server}
            emptyMessage="No runs yet."
            columns={[
              [
                "Started",
                (run) => (
                  <>
                    <Link href={`/runs/${run.id}`}>{formatDateTime(run.startedAt)}</Link>
                    <small className="clamped">{run.reason ?? run.guidance}</small>
                  </>
                ),
              ],
              ["Mode~", ({ mode }) => MODE_LABELS[mode]],
              [">Cost~", ({ costUsd }) => formatCost(costUsd)],
              [">Status", ({ status }) => <Badge word={status} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function Slots({ id }: Portfolio): ReactNode {
  const { query, server } = useServerList(
    ["slots", id],
    (page) => api.portfolios[":id"].slots.$get({ ...toIdParameter(id), query: page }),
    {
      watch: [{ table: "slots", id }, "runs"],
    },
  );
  return (
    <Card title="Scheduled times">
      <QueryBoundary query={query}>
        {(slots) => (
          <Table
            label="Scheduled times"
            rows={slots}
            server={server}
            emptyMessage="No scheduled time has come yet."
            columns={[
              [
                "Time",
                ({ at, runId, outcome, reason }) => (
                  <>
                    {runId ? <Link href={`/runs/${runId}`}>{formatDateTime(at)}</Link> : formatDateTime(at)}
                    {outcome !== "proposed" && <small className="clamped">{reason}</small>}
                  </>
                ),
              ],
              [">Outcome", ({ outcome }) => <Badge word={outcome} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}
