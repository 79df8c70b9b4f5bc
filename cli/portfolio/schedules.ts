// The `schedule` commands.
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import type { ScheduleView, OccurrenceView } from "../../domain/portfolio/schedule.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { formatLocalTime, renderTable, wrapText, type Output } from "../output.ts";

const OUTCOME_LABELS: Record<string, string> = { "no-trades": "chose not to trade" };

export function describeSchedule({ pausedBecause, nextRuns: [next] }: ScheduleView): string {
  return pausedBecause === null
    ? `Next run: ${next ? formatLocalTime(next) : "none"}.`
    : `Its schedule is paused. ${pausedBecause}`;
}

export function renderOccurrences(occurrences: OccurrenceView[]): string {
  const rows = occurrences.map((occurrence) => [
    formatLocalTime(occurrence.at),
    OUTCOME_LABELS[occurrence.outcome] ?? occurrence.outcome,
    occurrence.runId,
    occurrence.outcome === "proposed" ? "" : wrapText(toSingleLine(occurrence.reason ?? "", 300), "", 60),
  ]);
  return renderTable(["Slot", "Outcome", "Run", "Reason"], rows);
}

export async function listSchedules(): Promise<Output> {
  const data = await readJson((await connectClient()).schedules.$get());
  const rows = data.map(({ portfolioId, cron, timezone, firstOf, pausedBecause, nextRuns }) => [
    portfolioId,
    `${cron} ${timezone}${firstOf ? `, the ${firstOf}'s first trading day` : ""}`,
    pausedBecause === null
      ? nextRuns.slice(0, 2).map(formatLocalTime).join(", ")
      : wrapText(`Paused. ${pausedBecause}`, "", 60),
  ]);
  const emptyMessage = "No schedules. Give a persona a run_frequency, and add it again.";
  return {
    data,
    text: () => (rows.length === 0 ? emptyMessage : renderTable(["Portfolio", "When", "Next runs"], rows)),
  };
}

export async function listOccurrences(id: string, { limit }: { limit?: number }): Promise<Output> {
  const data = await readJson(
    (await connectClient()).portfolios[":id"].slots.$get({ ...toIdParameter(id), query: { limit } }),
  );
  return { data, text: () => (data.length === 0 ? "No scheduled time has come yet." : renderOccurrences(data)) };
}

function createScheduleHandler(
  action: "pause" | "resume",
): (ids: string[], flags: { all?: boolean }) => Promise<Output> {
  return async (requestedIds, { all = false }) => {
    if (all === requestedIds.length > 0)
      throw new DomainError("invalid", "Name one or more portfolios, or give --all.");
    const client = await connectClient();
    const ids = all ? (await readJson(client.schedules.$get())).map(({ portfolioId }) => portfolioId) : requestedIds;
    const data: ScheduleView[] = [];
    for (const id of ids) data.push(await readJson(client.portfolios[":id"].schedule[action].$post(toIdParameter(id))));
    return {
      data,
      text: () =>
        data.map((schedule) => `${schedule.portfolioId}: ${describeSchedule(schedule)}`).join("\n") || "No schedules.",
    };
  };
}

export const pauseSchedules = createScheduleHandler("pause");
export const resumeSchedules = createScheduleHandler("resume");

function startRun(
  client: Client,
  portfolioId: string,
): Promise<{ portfolioId: string; runId?: string; error?: string }> {
  return readJson(client.portfolios[":id"].runs.$post({ ...toIdParameter(portfolioId), json: {}, header: {} })).then(
    ({ id }) => ({ portfolioId, runId: id }),
    (error: unknown) => ({ portfolioId, error: getErrorMessage(error) }),
  );
}

export async function runScheduledPortfolios({ paused }: { paused?: boolean }): Promise<Output> {
  const client = await connectClient();
  const schedules = await readJson(client.schedules.$get());
  const selectedSchedules = schedules.filter((schedule) => paused || !schedule.paused);
  const data: Awaited<ReturnType<typeof startRun>>[] = [];
  for (const { portfolioId } of selectedSchedules) data.push(await startRun(client, portfolioId));
  const skippedCount = schedules.length - selectedSchedules.length;
  const renderText = (): string =>
    [
      ...data.map(({ portfolioId, runId, error }) => `${portfolioId}: ${error ?? `started ${runId}`}`),
      data.length > 0 ? "Their proposals will be in `council proposals`." : "No schedule is on.",
      ...(skippedCount > 0
        ? [`${formatCount(skippedCount, "paused portfolio")} did not run. --paused includes them.`]
        : []),
    ].join("\n");
  return { data, text: renderText, failed: data.some(({ error }) => error !== undefined) };
}
