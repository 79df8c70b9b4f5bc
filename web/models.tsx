// The System page's table of the models that the configured keys reach.
import type { ReactNode } from "react";
import type { ModelList } from "../domain/llm/model-list.ts";
import { useRead } from "./client.ts";
import { api } from "./http.ts";
import { formatCost, formatQuantity } from "./format.ts";
import { Badge, Card, EmptyState, QueryBoundary } from "./kit/components.tsx";
import { Table } from "./kit/table.tsx";

const formatRate = (rate: string | null): string => (rate === null ? "unknown" : formatCost(rate));

function ModelTable({ models, providers }: ModelList): ReactNode {
  if (providers.length === 0) return <EmptyState>Add a provider's key to see its models.</EmptyState>;
  const failures = providers.filter(({ error }) => error !== null);
  return (
    <>
      {failures.length > 0 && (
        <ul className="list">
          {failures.map(({ provider, error }) => (
            <li key={provider}>
              <span>
                {provider}
                <small>{error}</small>
              </span>
              <Badge word="failed" />
            </li>
          ))}
        </ul>
      )}
      <Table
        label="Available models"
        rows={models}
        getSearchText={({ name }) => name}
        emptyMessage="No provider lists a model."
        initialRowCount={10}
        columns={[
          [
            "Model",
            ({ name, retirementNotice }) => (
              <>
                <span style={{ overflowWrap: "anywhere" }}>{name}</span>
                {retirementNotice && <small>{retirementNotice}</small>}
              </>
            ),
          ],
          [">Input", ({ inputUsd }) => formatRate(inputUsd)],
          [">Output", ({ outputUsd }) => formatRate(outputUsd)],
          [">Context~", ({ contextTokens }) => formatQuantity(contextTokens)],
          [">Cutoff~", ({ cutoff }) => cutoff],
        ]}
      />
      {models.length > 0 && (
        <small>Prices are for a million tokens. Add an unknown price to models.yaml to use that model.</small>
      )}
    </>
  );
}

export function AvailableModels(): ReactNode {
  // The list comes from the vendors, and changes only with the keys.
  const modelList = useRead(["models"], () => api.models.$get({ query: {} }), { watch: [] });
  return (
    <Card title="Available models">
      <QueryBoundary query={modelList}>{(data) => <ModelTable {...data} />}</QueryBoundary>
    </Card>
  );
}
