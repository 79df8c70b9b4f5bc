// Renders a backtest's equity curves as SVG.
import type { Results } from "../../domain/backtest/report.ts";

const WIDTH = 760;
const HEIGHT = 340;
const PLOT = { left: 56, right: WIDTH - 16, top: 44, bottom: HEIGHT - 28 };
const MAX_POINTS = 700;
const GRID_LINES = 4;

function escapeXml(text: string): string {
  return text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** Plots the growth of $1 on a logarithmic scale, so that equal slopes represent equal returns. */
export function renderEquityChart({ equity, paired }: Results, benchmark: string): string {
  const lines: [label: string, color: string, values: number[]][] = [
    [benchmark, "#8a94a3", equity.benchmark],
    ["Momentum rule", "#c9a227", equity.momentum],
    ["Buy and hold", "#2a9d8f", equity.buyAndHold],
    [paired ? `Agent, ${paired.values[0]}` : "Agent", "#2456d6", equity.agent],
  ];
  if (paired?.armB.equity.dates.length === equity.dates.length)
    lines.push([`Agent, ${paired.values[1]}`, "#d1495b", paired.armB.equity.agent]);
  const logValues = lines.flatMap(([, , values]) => values).map((value) => Math.log(Math.max(value, 0.001)));
  const low = logValues.reduce((a, b) => Math.min(a, b), -0.01);
  const high = logValues.reduce((a, b) => Math.max(a, b), 0.01);
  const lastDayIndex = Math.max(1, equity.dates.length - 1);
  const scaleX = (day: number): string => (PLOT.left + ((PLOT.right - PLOT.left) * day) / lastDayIndex).toFixed(1);
  const scaleY = (value: number): string =>
    (PLOT.bottom - ((PLOT.bottom - PLOT.top) * (Math.log(Math.max(value, 0.001)) - low)) / (high - low)).toFixed(1);
  const stride = Math.ceil(lastDayIndex / MAX_POINTS);
  const levels = Array.from({ length: GRID_LINES + 1 }, (_, line) =>
    Math.exp(low + ((high - low) * line) / GRID_LINES),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12" fill="#444">`,
    `<title>Growth of $1</title><rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    ...levels.map(
      (level) =>
        `<path d="M${PLOT.left} ${scaleY(level)}H${PLOT.right}" stroke="#e5e8ec"/><text x="${PLOT.left - 6}" y="${scaleY(level)}" dy="4" text-anchor="end">$${level.toFixed(level < 100 ? 2 : 0)}</text>`,
    ),
    ...[0, 0.5, 1].map((fraction, index) => {
      const day = Math.round(lastDayIndex * fraction);
      return `<text x="${scaleX(day)}" y="${HEIGHT - 8}" text-anchor="${["start", "middle", "end"][index]}">${equity.dates[day] ?? ""}</text>`;
    }),
    ...lines.map(([label, color, values], index) => {
      const points = values.flatMap((value, day) =>
        day % stride === 0 || day === lastDayIndex ? [`${scaleX(day)},${scaleY(value)}`] : [],
      );
      const legend = `<text x="${PLOT.left + index * 138}" y="22" fill="${color}" font-weight="bold">${escapeXml(label.slice(0, 22))}</text>`;
      return `<polyline points="${points.join(" ")}" fill="none" stroke="${color}" stroke-width="${index >= 3 ? 2 : 1.2}"/>${legend}`;
    }),
    "</svg>\n",
  ].join("\n");
}
