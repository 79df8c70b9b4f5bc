// The Brier scores and profits of the analyst's recommendations.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatOutcome, STORED_FIGURES_NOTICE } from "../../domain/prediction/labels.ts";
import { useRead } from "../client.ts";
import { EMPTY_VALUE, formatModelLabel, formatMoney, formatPercent } from "../format.ts";
import { api } from "../http.ts";
import { Badge, Card, Change, Notes, QueryBoundary } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";

function Profit({ usd }: { usd: string | null }): ReactNode {
  return usd === null ? EMPTY_VALUE : <Change by={Number(usd)}>{formatMoney(usd, "USD", true)}</Change>;
}

export function ScorecardTab(): ReactNode {
  const query = useRead(["kalshi scorecard"], () => api.kalshi.scorecard.$get(), { watch: ["kalshi_proposals"] });
  return (
    <QueryBoundary query={query}>
      {({ byModel, recommendations, outage }) => (
        <>
          <Card title="By model">
            <Notes notes={[outage && `${STORED_FIGURES_NOTICE} ${outage}`]} />
            <Table
              label="Scores by model"
              rows={byModel}
              emptyMessage="No recommendations yet. Each one is scored when its markets settle, whether you took it or not."
              columns={[
                ["Model", ({ model }) => formatModelLabel(model)],
                [">Settled~", (row) => `${row.settled} of ${row.recommendations}`],
                [">Brier score", ({ brier }) => brier?.toFixed(3)],
                [">Market's score", ({ marketBrier }) => marketBrier?.toFixed(3)],
                [">If taken~", ({ finished, ifTakenUsd }) => <Profit usd={finished > 0 ? ifTakenUsd : null} />],
                [">Actual~", ({ finished, actualUsd }) => <Profit usd={finished > 0 ? actualUsd : null} />],
              ]}
            />
            <small>
              The Brier score is the mean squared error of the probability given to the first leg, so lower is better.
              “If taken” is the profit had every leg been taken when it was proposed. “Actual” is the profit on what
              filled.
            </small>
          </Card>
          {recommendations.length > 0 && (
            <Card title="Recommendations">
              <Table
                label="Recommendations"
                rows={recommendations}
                emptyMessage="None."
                getSearchText={({ title, trade, model, status, outcome }) =>
                  [title, trade, formatModelLabel(model), status, formatOutcome(outcome)].join(" ")
                }
                columns={[
                  [
                    "First leg",
                    ({ id, title, model }) => (
                      <>
                        <Link href={`/review/${id}`}>{title}</Link>
                        <small>{formatModelLabel(model)}</small>
                      </>
                    ),
                  ],
                  ["Status~", ({ status }) => <Badge word={status} />],
                  [">Analyst~", ({ probability }) => formatPercent(probability)],
                  [
                    ">Market~",
                    ({ marketProbability }) =>
                      marketProbability === null ? "no bid" : formatPercent(marketProbability),
                  ],
                  [">Outcome", ({ outcome }) => formatOutcome(outcome)],
                  [">If taken", ({ ifTakenUsd }) => <Profit usd={ifTakenUsd} />],
                  [">Actual~", ({ actualUsd }) => <Profit usd={actualUsd} />],
                ]}
              />
            </Card>
          )}
        </>
      )}
    </QueryBoundary>
  );
}
