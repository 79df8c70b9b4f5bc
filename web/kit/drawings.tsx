// Small SVG charts.
import type { ReactNode } from "react";
import type { Interval } from "../../domain/core/statistics.ts";

type Values = (number | null)[];

/** Draws `values` and `benchmark`, both normalized to the portfolio's first day. */
export function Sparkline({ values, benchmark }: { values: Values; benchmark: Values }): ReactNode {
  const start = values.findIndex((value) => value !== null);
  const curves = [benchmark, values].map((series) =>
    series.slice(start).map((value) => Number(value) / Number(series[start])),
  );
  const validLevels = curves.flat().filter((level) => level > 0 && Number.isFinite(level));
  const low = Math.min(...validLevels);
  const high = Math.max(...validLevels);
  const formatPolyline = (curve: number[]): string =>
    curve
      .flatMap((level, day) =>
        validLevels.includes(level)
          ? [`${(day / (curve.length - 1)) * 120},${30 - ((level - low) / (high - low || 1)) * 28}`]
          : [],
      )
      .join(" ");
  if (start === values.length - 1) return <span className="muted">No history yet</span>;
  return (
    <svg className="sparkline" viewBox="0 0 120 32" preserveAspectRatio="none" aria-hidden>
      {curves.map((curve, index) => (
        <polyline key={index} className={index === 0 ? "benchmark" : "own"} points={formatPolyline(curve)} />
      ))}
    </svg>
  );
}

/** Draws a 95% interval and its mean on an axis from `-maxMagnitude` to `maxMagnitude`. */
export function IntervalBar({
  interval: { mean, low, high },
  maxMagnitude,
}: {
  interval: Interval;
  maxMagnitude: number;
}): ReactNode {
  const scaleX = (value: number): string => `${50 + (value / maxMagnitude) * 46}%`;
  const tone = (low ?? 0) > 0 ? "up" : (high ?? 0) < 0 ? "down" : "muted";
  return (
    <svg className={`interval ${tone}`} aria-hidden>
      <line className="zero" x1="50%" x2="50%" y1="0" y2="100%" />
      {low !== null && high !== null && <line className="span" x1={scaleX(low)} x2={scaleX(high)} y1="50%" y2="50%" />}
      <circle cx={scaleX(mean)} cy="50%" r="5" />
    </svg>
  );
}
