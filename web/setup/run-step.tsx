// The last step of the set-up: previewing the cost of a persona, creating its portfolio and starting its first run.
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { Examples } from "../../domain/setup/example.ts";
import { useRead } from "../client.ts";
import { formatCost, formatModelLabel, formatMoney } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton, type IdempotencyHeader } from "../kit/action.tsx";
import { Disclosure, ErrorMessage, Facts, Notes, QueryBoundary } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";

export type Example = Examples["examples"][number];

export function RunStep({ example, model }: { example: Example; model: string }): ReactNode {
  const { name, yaml, initialAmount } = example;
  const [, navigate] = useLocation();
  // If the run cannot start, the next attempt uses the portfolio that this one created.
  const [created, setCreated] = useDraft<{ id: string; yaml: string }>("setup portfolio");
  const check = useRead(["setup preview", yaml], () => api.personas.check.$post({ json: { yaml, preview: true } }), {
    watch: [{ table: "home_state", id: "marketDate" }],
  });

  async function createAndRun(header: IdempotencyHeader) {
    const id = created?.yaml === yaml ? created.id : example.portfolioId;
    if (created?.yaml !== yaml) {
      await api.portfolios.$post({ json: { id, yaml, onlyNew: true, schedule: false }, header });
      setCreated({ id, yaml });
    }
    return api.portfolios[":id"].runs.$post({ ...toIdParameter(id), json: {}, header });
  }

  return (
    <QueryBoundary query={check}>
      {({ errors, preview }) => {
        if (!preview) return <ErrorMessage error={errors.join("\n")} />;
        const { run, month, steps, problems } = preview;
        const costSentence =
          Number(run.atMostUsd) === 0
            ? "The run is free."
            : `The run costs about ${formatCost(run.typicalUsd)}, and stops at its cap of ${formatCost(run.capUsd)}.`;
        return (
          <>
            <Facts
              facts={[
                ["A run", formatCost(run.typicalUsd), `its cap is ${formatCost(run.capUsd)}`],
                ["A month", formatCost(month.typicalUsd), "if scheduled"],
                ["Steps", steps.length, formatModelLabel(model)],
              ]}
            />
            <Notes notes={problems} />
            <Disclosure summary="The persona's file" text={yaml} />
            <div className="row end">
              <ActionButton
                className="primary"
                send={createAndRun}
                confirm={{
                  title: `Create and run ${name}?`,
                  message: `${costSentence} The portfolio starts with ${formatMoney(initialAmount)} of paper money and its schedule off. Nothing is traded until you approve it.`,
                  action: "Create and run",
                }}
                onSuccess={({ id }) => (setCreated(undefined), navigate(`/runs/${id}`))}
              >
                Create and run
              </ActionButton>
            </div>
          </>
        );
      }}
    </QueryBoundary>
  );
}
