// The line chart component.
import { useEffect, useRef, useSyncExternalStore, type ReactNode } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

export interface Line {
  label: string;
  /** The name of a CSS custom property, without the leading `--`. */
  color: string;
  values: (number | null)[];
  /** If true, draws points without connecting lines. */
  marks?: boolean;
  /** Draws `marks` as larger rings, so that a point of another line at the same position stays visible. */
  hollow?: boolean;
  dashed?: boolean;
}

interface ChartProps {
  label: string;
  dates: string[];
  lines: Line[];
  format: (value: number) => string;
  height?: number;
}

const DAY_SECONDS = 86_400;
const ZOOM_RANGE_DAYS = { "1M": 31, "3M": 92, "1Y": 366, All: Infinity };
const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");

function subscribeToTheme(notify: () => void): () => void {
  darkModeQuery.addEventListener("change", notify);
  return () => darkModeQuery.removeEventListener("change", notify);
}

function formatDayLabel(epochSeconds: number, withYear: boolean): string {
  return new Date(epochSeconds * 1_000).toLocaleDateString("en-US", {
    timeZone: "UTC",
    month: "short",
    ...(withYear ? { year: "numeric" } : { day: "numeric" }),
  });
}

function buildChartOptions({ lines, format, height = 280, dates }: ChartProps, element: HTMLElement): uPlot.Options {
  const getThemeColor = (name: string): string => getComputedStyle(element).getPropertyValue(`--${name}`);
  const axis = {
    stroke: getThemeColor("muted"),
    font: "11px system-ui",
    ticks: { show: false },
    grid: { stroke: getThemeColor("line"), width: 1 },
  };
  // uPlot interprets multiples of 30 days as months, and multiples of 365 days as years.
  const tickIntervals = [1, 2, 7, 15, 30, 60, 90, 180, 365, 730, 1_825].map((length) => length * DAY_SECONDS);
  return {
    width: element.clientWidth,
    height,
    tzDate: (epochSeconds) => uPlot.tzDate(new Date(epochSeconds * 1_000), "UTC"),
    padding: [8, 20, 0, 0],
    scales: {
      x: { range: (_, min, max) => (min === max ? [min - DAY_SECONDS, max + DAY_SECONDS] : [min, max]) },
    },
    axes: [
      {
        ...axis,
        size: 30,
        space: 75,
        incrs: tickIntervals,
        grid: { show: false },
        values: (_, ticks, _axis, _space, step) => ticks.map((tick) => formatDayLabel(tick, step >= 30 * DAY_SECONDS)),
      },
      {
        ...axis,
        size: (_, labels) => 16 + 6.5 * Math.max(4, ...(labels ?? []).map(({ length }) => length)),
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      { label: "Date", value: (_, _second, _series, index) => dates.at(index ?? -1) ?? "" },
      ...lines.map(({ label, color: name, marks, hollow, dashed, values }, index): uPlot.Series => ({
        label,
        stroke: getThemeColor(name),
        width: index === 0 ? 2 : 1.5,
        dash: dashed ? [5, 4] : [],
        spanGaps: true,
        paths: marks ? () => null : undefined,
        points: hollow
          ? { show: true, size: 15, width: 2, fill: "transparent" }
          : { show: marks || dates.length < 32, size: marks ? 8 : 5, fill: getThemeColor(name) },
        class: hollow ? "hollow" : marks ? "marks" : undefined,
        value: (_, _value, _series, index) => {
          const value = values.at(index ?? -1);
          return marks || typeof value !== "number" ? "" : format(value);
        },
      })),
    ],
  };
}

/** A time series chart. Dragging zooms in, and a double click resets the zoom. */
export default function Chart(props: ChartProps): ReactNode {
  const { label, dates, lines } = props;
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const zoom = useRef<{ min: number; max: number }>(null);
  const isDark = useSyncExternalStore(subscribeToTheme, () => darkModeQuery.matches);
  const times = dates.map((date) => Date.parse(date) / 1_000);
  const first = times[0] ?? 0;
  const last = times.at(-1) ?? 0;
  useEffect(() => {
    const container = element.current as HTMLDivElement;
    const chart = (plot.current = new uPlot(
      buildChartOptions(props, container),
      [times, ...lines.map(({ values }) => values)],
      container,
    ));
    if (zoom.current) chart.setScale("x", zoom.current);
    const observer = new ResizeObserver(() => chart.setSize({ width: container.clientWidth, height: chart.height }));
    observer.observe(container);
    return () => {
      const { min = first, max = last } = chart.scales["x"] ?? {};
      zoom.current = min > first || max < last ? { min, max } : null;
      observer.disconnect();
      chart.destroy();
    };
  }, [JSON.stringify([dates, lines]), isDark]);
  const ranges = Object.entries(ZOOM_RANGE_DAYS).filter(
    ([, days]) => days === Infinity || days * DAY_SECONDS < last - first,
  );
  return (
    <figure className="chart" aria-label={label}>
      {ranges.length > 1 && (
        <div className="ranges">
          {ranges.map(([name, days]) => (
            <button
              key={name}
              onClick={() =>
                plot.current?.setScale("x", { min: Math.max(first, last - days * DAY_SECONDS), max: last })
              }
            >
              {name}
            </button>
          ))}
        </div>
      )}
      <div ref={element} />
    </figure>
  );
}
