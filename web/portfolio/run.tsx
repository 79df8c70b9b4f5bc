// The page of one run.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Run } from "../../domain/portfolio/run.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCost, buildPortfolioPath, formatSeconds, formatDateTime } from "../format.ts";
import { Badge, Card, Facts, QueryBoundary, Notes, ExternalLink, Page, ErrorMessage } from "../kit/components.tsx";
import { WorkControls } from "../kit/job.tsx";
import { listWaitingCalls, StepsCard } from "../research/steps.tsx";
import { ProposalCard } from "../review/proposal.tsx";

const routes = api.runs[":id"];

function useRunSteps(id: string) {
  return useRead(["steps", id], () => routes.steps.$get(toIdParameter(id)), { watch: [{ id }] });
}

function Outcome({ run, maxCostUsd }: { run: Run; maxCostUsd: string | undefined }): ReactNode {
  const { id, status, reason, guidance, revises, costUsd, startedAt, endedAt, calls } = run;
  const hasCallsInFlight = calls.some((call) => call.status === "reserved");
  const isWaiting = status === "running" && !hasCallsInFlight && listWaitingCalls(calls).length > 0;
  const isCancelled = status === "cancelled";
  return (
    <Card title="Outcome">
      <Facts
        facts={[
          ["Status", <Badge key="status" word={isWaiting ? "waiting" : status} />, isWaiting && "to retry a request"],
          ["Cost", formatCost(costUsd), maxCostUsd && `of at most ${formatCost(maxCostUsd)}`],
          ["Time", endedAt && formatSeconds(Date.parse(endedAt) - Date.parse(startedAt))],
        ]}
      />
      <ErrorMessage error={isCancelled ? null : reason} />
      <Notes
        notes={[
          isCancelled && reason,
          isCancelled &&
            hasCallsInFlight &&
            "The requests that were already sent will finish, and their answers are kept.",
          guidance && `${revises ? "Your comment on the earlier proposal" : "Your guidance"}: ${guidance}`,
        ]}
      />
      {revises && <Link href={`/review/${revises}`}>Read the earlier proposal</Link>}
      {maxCostUsd && status !== "proposed" && status !== "no-trades" && (
        <WorkControls
          work={{ ...run, maxCostUsd }}
          cancel={() => routes.cancel.$post(toIdParameter(id))}
          resume={(cap) => routes.resume.$post({ ...toIdParameter(id), json: { maxCostUsd: cap } })}
        />
      )}
    </Card>
  );
}

function RunView({ run, steps }: { run: Run; steps: ReturnType<typeof useRunSteps> }): ReactNode {
  const { id, portfolioId, mode, status, startedAt, proposal, temporalUrl } = run;
  return (
    <Page
      title={steps.data ? `Run of ${steps.data.portfolioName}` : "Run"}
      subtitle={
        <>
          <Link href={buildPortfolioPath(portfolioId)}>Portfolio</Link> · {mode} mode · {formatDateTime(startedAt)}
          {temporalUrl && (
            <>
              {" "}
              · <ExternalLink url={temporalUrl}>Temporal UI</ExternalLink>
            </>
          )}
        </>
      }
    >
      <div className="columns even">
        <div className="stack">
          <Outcome run={run} maxCostUsd={steps.data?.maxCostUsd} />
          {proposal && <ProposalCard proposal={proposal} />}
        </div>
        <StepsCard ownerId={id} query={steps} isRunning={status === "running"} />
      </div>
    </Page>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  // The proposal's id differs from the run's only in its prefix.
  const query = useRead(["run", id], () => routes.$get({ ...toIdParameter(id), query: {} }), {
    watch: [{ id }, { id: id.replace(/^r-/, "p-") }],
  });
  const steps = useRunSteps(id);
  return <QueryBoundary query={query}>{(run) => <RunView run={run} steps={steps} />}</QueryBoundary>;
}
