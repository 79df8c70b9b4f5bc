// The page of one backtest: its progress or its results, and its settings.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { BacktestHead, Report } from "../../domain/backtest/report.ts";
import { useRead } from "../client.ts";
import { buildPortfolioPath, formatCount, formatQuantity } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Card, Disclosure, ErrorMessage, ExternalLink, Facts, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { JobState } from "../kit/job.tsx";
import "../styles/backtests.css";
import { Downloads } from "./files.tsx";
import { describeModels, removeCliReferences } from "./labels.ts";
import { Results } from "./results.tsx";

const FUNDAMENTALS_LABELS = { none: "None", edgar: "As filed (EDGAR)", current: "Today's (look-ahead)" };

/** Renders nothing if the job's own reason already states the cause. */
function FailureCause({ backtest: { failures, reason } }: { backtest: BacktestHead }): ReactNode {
  if (!failures || reason?.includes(failures.reason)) return null;
  return (
    <ErrorMessage
      error={`${formatCount(failures.count, "call")} failed. The most frequent cause: ${failures.reason}`}
    />
  );
}

function Progress({ backtest }: { backtest: BacktestHead }): ReactNode {
  const { status, reason, progress, failures } = backtest;
  const answeredCount = progress.done - (failures?.count ?? 0);
  return (
    <JobState job={{ ...backtest, reason: reason && removeCliReferences(reason) }}>
      {progress.total === 0 ? (
        <p>{status === "running" ? "It is loading the prices and news." : "It stopped before its first call."}</p>
      ) : (
        <>
          <p>
            {formatQuantity(answeredCount)} of {formatCount(progress.total, "call")} answered
            {failures && `, ${formatQuantity(failures.count)} failed`}.
          </p>
          <progress aria-label="Calls answered" value={answeredCount} max={progress.total} />
        </>
      )}
      <FailureCause backtest={backtest} />
    </JobState>
  );
}

function Settings({ backtest: { config, persona, temporalUrl } }: { backtest: BacktestHead }): ReactNode {
  const joinArmValues = (getValue: (arm: (typeof config.arms)[number]) => string): string =>
    [...new Set(config.arms.map(getValue))].join(" and ");
  return (
    <Card title="Settings" aside={<ExternalLink url={temporalUrl}>Temporal UI</ExternalLink>}>
      <Facts
        facts={[
          [
            "Persona",
            persona && <Link href={buildPortfolioPath(persona.id)}>{persona.name}</Link>,
            persona && `Version ${persona.version}`,
          ],
          [
            "Mode",
            joinArmValues(({ mode, rounds }) =>
              mode === "debate" ? `debate (${formatCount(rounds, "round")})` : mode,
            ),
          ],
          ["Days held", config.horizon],
          ["Round-trip cost", formatCount(config.costBps, "basis point")],
          ["A SELL", config.short ? "Goes short" : "Stays in cash"],
          ["Prices", config.source === "files" ? "Imported" : "Yahoo"],
          ["Fundamentals", FUNDAMENTALS_LABELS[config.fundamentals]],
          ["Tool calls", config.maxToolCalls],
          ["Holdout from", config.holdout],
          ["Training cutoff", joinArmValues(({ model, cutoff }) => cutoff ?? (model === "mock" ? "none" : "unknown"))],
          ["Benchmark", config.benchmark],
          ["Bootstrap seed", config.seed],
        ]}
      />
      <Disclosure summary="Strategy" text={config.strategy} />
    </Card>
  );
}

function BacktestContent({ backtest }: { backtest: BacktestHead | Report }): ReactNode {
  const { config, persona, reproduced } = backtest;
  const { tickers, start, end, step } = config;
  const tickersLabel = tickers.length > 3 ? formatCount(tickers.length, "ticker") : tickers.join(", ");
  return (
    <Page
      title={persona ? `Backtest of ${persona.name} on ${tickersLabel}` : `Backtest of ${tickersLabel}`}
      subtitle={`${start} to ${end}, every ${formatCount(step, "day")}, on ${describeModels(config)}`}
    >
      {"verdict" in backtest ? (
        <>
          <Downloads id={backtest.id} manifest={backtest.manifest} />
          <Notes notes={[reproduced && "This replay reproduced the manifest's results exactly."]} />
          <ErrorMessage error={reproduced === false ? "This replay's results differ from the manifest's." : null} />
          <FailureCause backtest={backtest} />
          <Results report={backtest} />
        </>
      ) : (
        <Progress backtest={backtest} />
      )}
      <Settings backtest={backtest} />
    </Page>
  );
}

export function BacktestPage({ id }: { id: string }): ReactNode {
  const query = useRead(
    ["backtest", id],
    () => api.backtests[":id"].$get({ ...toIdParameter(id), query: { calls: "none" } }),
    { watch: [{ id }] },
  );
  return (
    <QueryBoundary query={query}>
      {(backtest) => <BacktestContent backtest={backtest as BacktestHead | Report} />}
    </QueryBoundary>
  );
}
