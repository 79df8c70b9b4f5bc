// The chart of an optimization's validation scores.
import type { ReactNode } from "react";
import { formatPoints } from "../../domain/filings/labels.ts";
import type { Optimization } from "../../domain/optimizer/optimization.ts";
import { EmptyState } from "../kit/components.tsx";

/** Validation scores by experiment: a line for the best so far, and a dot for each candidate. */
export function ScoreChart({ experiments }: Pick<Optimization, "experiments">): ReactNode {
  const validated = experiments.flatMap(({ number, status, validation }) =>
    validation ? [{ number, status, ...validation }] : [],
  );
  if (!validated[0]) return <EmptyState>No candidate has reached validation.</EmptyState>;
  const scores = validated.flatMap(({ before, after }) => [before, after]);
  const low = Math.min(...scores) - 0.01;
  const high = Math.max(...scores) + 0.01;
  const scaleX = (number: number): string => `${12 + (number / experiments.length) * 84}%`;
  const scaleY = (score: number): number => 170 - ((score - low) / (high - low)) * 160;
  const steps = [{ number: 0, after: validated[0].before }, ...validated.filter(({ status }) => status === "kept")];
  const tickInterval = Math.ceil(experiments.length / 10);
  return (
    <svg
      className="scores"
      role="img"
      aria-label={`Validation scores. The best went from ${formatPoints(validated[0].before)} to ${formatPoints(steps.at(-1)?.after ?? null)}.`}
    >
      {[low, (low + high) / 2, high].map((score) => (
        <g key={score}>
          <line className="grid" x1="12%" x2="100%" y1={scaleY(score)} y2={scaleY(score)} />
          <text x="0" y={scaleY(score) + 4}>
            {formatPoints(score)}
          </text>
        </g>
      ))}
      {[0, ...experiments.map(({ number }) => number)]
        .filter((number) => number % tickInterval === 0)
        .map((number) => (
          <text key={number} x={scaleX(number)} y="190" textAnchor="middle">
            {number || "start"}
          </text>
        ))}
      {steps.map(({ number, after }, index) => (
        <g key={number} className="best">
          <line
            x1={scaleX(number)}
            x2={scaleX(number)}
            y1={scaleY(steps[index - 1]?.after ?? after)}
            y2={scaleY(after)}
          />
          <line
            x1={scaleX(number)}
            x2={scaleX(steps[index + 1]?.number ?? experiments.length)}
            y1={scaleY(after)}
            y2={scaleY(after)}
          />
        </g>
      ))}
      {validated.map(({ number, status, after }) => (
        <circle key={number} className={status} cx={scaleX(number)} cy={scaleY(after)} r="5" />
      ))}
    </svg>
  );
}
