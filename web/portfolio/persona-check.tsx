// Checks a persona as it is typed, and previews its prompts and cost.
import { useState, type ReactNode } from "react";
import { useRead } from "../client.ts";
import { formatCost, formatCount, formatModelLabel } from "../format.ts";
import { api } from "../http.ts";
import {
  Card,
  Disclosure,
  EmptyState,
  ErrorMessage,
  Facts,
  Notes,
  QueryBoundary,
  useDebouncedValue,
} from "../kit/components.tsx";
import { PRICE_TABLES } from "./shared.tsx";
import type { LineProblem } from "./yaml-editor.tsx";

function parseErrorReason(reason: string): LineProblem {
  const [, line, message = reason] = /^persona(?::(\d+))?: ([^]*)/.exec(reason) ?? [];
  // The path of a list item, such as "watchlist.2", has an index that the line number makes redundant.
  return { line: line ? Number(line) : undefined, severity: "error", message: message.replace(/^(\w+)\.\d+:/, "$1:") };
}

function findWatchlistLine(yaml: string, ticker: string): number | undefined {
  const lines = yaml.toUpperCase().split("\n");
  const keyIndex = lines.findIndex((line) => line.startsWith("WATCHLIST"));
  const index = lines.findIndex(
    (line, lineIndex) => lineIndex >= keyIndex && line.split(/[\s,;:[\]"']+/).includes(ticker),
  );
  return Math.max(index, keyIndex) + 1 || undefined;
}

export function usePersonaCheck(yaml: string, portfolioId: string | undefined) {
  const debouncedYaml = useDebouncedValue(yaml, 300);
  const { data, error, isPlaceholderData } = useRead(
    ["persona check", portfolioId, debouncedYaml],
    () => api.personas.check.$post({ json: { yaml: debouncedYaml, portfolioId } }),
    { steady: true, watch: [...PRICE_TABLES, "universes"] },
  );
  const warnings = (data?.unpricedTickers ?? []).map(({ ticker, reason }): LineProblem => ({
    line: findWatchlistLine(debouncedYaml, ticker),
    severity: "warning",
    message: `${ticker} has no price: ${reason.replace(/\.?$/, ".")}`,
  }));
  return {
    error,
    isCurrent: yaml === debouncedYaml && !isPlaceholderData && data !== undefined,
    problems: [...(data?.errors ?? []).map(parseErrorReason), ...warnings],
    notes: data?.notes ?? [],
  };
}

/** The preview fetches market data for the watchlist, so it runs only on request. */
export function PersonaPreview({
  yaml,
  portfolioId,
  isValid,
}: {
  yaml: string;
  portfolioId: string | undefined;
  isValid: boolean;
}): ReactNode {
  const [previewedYaml, setPreviewedYaml] = useState<string>();
  const isRequested = previewedYaml === yaml;
  const query = useRead(
    ["persona preview", portfolioId, previewedYaml],
    () => api.personas.check.$post({ json: { yaml, portfolioId, preview: true } }),
    { enabled: isRequested },
  );
  return (
    <Card
      title="Prompts and cost"
      aside={
        <button disabled={!isValid} onClick={() => (isRequested ? void query.refetch() : setPreviewedYaml(yaml))}>
          Preview prompts
        </button>
      }
    >
      {isRequested ? (
        <QueryBoundary query={query}>
          {({ errors, preview }) =>
            preview ? (
              <>
                <Facts
                  facts={[
                    ["A run", formatCost(preview.run.typicalUsd), `up to ${formatCost(preview.run.atMostUsd)}`],
                    ["A month", formatCost(preview.month.typicalUsd), formatCount(preview.month.runs, "run")],
                    ["Model calls", preview.steps.length],
                  ]}
                />
                <Notes notes={preview.problems} />
                {preview.steps.map(({ step, model, prompt }) => (
                  <Disclosure key={step} summary={`${step} · ${formatModelLabel(model)}`} text={prompt} />
                ))}
              </>
            ) : (
              <ErrorMessage error={errors.join("\n")} />
            )
          }
        </QueryBoundary>
      ) : (
        <EmptyState>A preview shows the exact prompts and the likely cost, and spends nothing.</EmptyState>
      )}
    </Card>
  );
}
