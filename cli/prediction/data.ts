// The `kalshi collect`, `sql` and `scan` commands.
import { DomainError } from "../../domain/core/errors.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import { COLLECTION_INTERVAL_MINUTES, type Collection } from "../../domain/prediction/data.ts";
import { describeSkippedMarkets } from "../../domain/prediction/gaps.ts";
import type { Finding } from "../../domain/prediction/scanner.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import {
  formatGrouped,
  formatLocalTime,
  joinParagraphs,
  writeStatusMessage,
  renderTable,
  wrapText,
  type Output,
} from "../output.ts";

const MAX_DISPLAYED_ROWS = 200;
const MAX_CELL_CHARS = 70;

interface CollectFlags {
  since?: string;
  every?: string;
  status?: boolean;
  cancel?: boolean;
  detach?: boolean;
}

function buildCollectionOutput(data: Collection, requiresCompletion: boolean): Output {
  const {
    lastJob,
    everyMinutes,
    snapshotAt,
    openMarkets,
    knownMarkets,
    days,
    dailyRows,
    firstDay,
    lastDay,
    missingDays,
    notice,
  } = data;
  const missingDaysText = missingDays > 0 ? `, with ${formatCount(missingDays, "day")} missing` : "";
  const rows = [
    [
      "Open markets",
      snapshotAt === null ? "none yet" : `${formatGrouped(openMarkets)}, at ${formatLocalTime(snapshotAt)}`,
    ],
    ["All markets", formatGrouped(knownMarkets)],
    [
      "Daily files",
      days === 0
        ? "none"
        : `${formatGrouped(days)} from ${firstDay} to ${lastDay}${missingDaysText}: ${formatCount(dailyRows, "row")}`,
    ],
    ["Schedule", everyMinutes === null ? "none" : `every ${everyMinutes} minutes`],
    ["Last collection", lastJob ? `${lastJob.status}, started at ${formatLocalTime(lastJob.startedAt)}` : "none"],
  ];
  const failed = requiresCompletion && lastJob?.status !== "done";
  return {
    data,
    failed,
    text: () =>
      joinParagraphs(
        renderTable([], rows),
        lastJob?.reason && wrapText(lastJob.reason),
        failed && "Collect again to go on from here.",
        wrapText(notice),
      ),
  };
}

const fetchCollection = (client: Client, waitMs = 0): Promise<Collection> =>
  readJson(client.kalshi.collection.$get({ query: { waitMs } }));

/** Polls until the collection ends, and calls `onProgress` with each intermediate state. */
export async function followCollection(
  client: Client,
  started: Collection,
  onProgress?: (collection: Collection) => void,
): Promise<Collection> {
  let collection = started;
  for (; collection.lastJob?.status === "running"; collection = await fetchCollection(client, 5_000))
    onProgress?.(collection);
  return collection;
}

function parseMinutes(every: string): number | null {
  if (every === "off") return null;
  const { min: least, max: most } = COLLECTION_INTERVAL_MINUTES;
  const minutes = Number(every);
  if (/^\d+$/.test(every) && minutes >= least && minutes <= most) return minutes;
  throw new DomainError(
    "invalid",
    `--every takes a whole number of minutes from ${least} to ${formatGrouped(most)}, or \`off\`.`,
  );
}

export async function collectMarkets({ since, every, status, cancel, detach }: CollectFlags): Promise<Output> {
  const minutes = every === undefined ? undefined : parseMinutes(every);
  const client = await connectClient();
  if (minutes !== undefined) await client.kalshi.collection.schedule.$post({ json: { since, everyMinutes: minutes } });
  if (cancel) {
    const { lastJob } = await fetchCollection(client);
    if (lastJob?.status !== "running") throw new DomainError("conflict", "No collection is running.");
    await client.jobs[":id"].cancel.$post(toIdParameter(lastJob.id));
  }
  if (status || cancel || every === "off") return buildCollectionOutput(await fetchCollection(client), false);
  const started = await readJson(client.kalshi.collection.$post({ json: { since }, header: {} }));
  if (detach) return buildCollectionOutput(started, false);
  writeStatusMessage("Collecting. It goes on if you leave; `council kalshi collect --cancel` stops it.");
  let lastProgress = "";
  const ended = await followCollection(client, started, (collection) => {
    const progress = `${formatCount(collection.days, "daily file")} and ${formatCount(collection.knownMarkets, "market")} so far`;
    if (progress !== lastProgress && collection.snapshotAt !== null) writeStatusMessage((lastProgress = progress));
  });
  return buildCollectionOutput(ended, true);
}

export async function runSql(query: string, { json }: { json?: boolean }): Promise<Output> {
  const client = await connectClient();
  const [data, { snapshotAt }] = await Promise.all([
    readJson(client.kalshi.sql.$post({ json: { query, maxRows: json ? undefined : MAX_DISPLAYED_ROWS } })),
    fetchCollection(client),
  ]);
  if (snapshotAt === null)
    writeStatusMessage("No markets have been collected yet. Run `council kalshi collect` first.");
  const { columns, rows, truncated } = data;
  const formatCell = (value: unknown): string =>
    toSingleLine(typeof value === "string" ? value : JSON.stringify(value), MAX_CELL_CHARS);
  const isNumericColumn = (column: string): boolean =>
    rows.every((row) => row[column] === null || /^-?[\d.]+$/.test(formatCell(row[column])));
  const headings = columns.map(
    (column) => (isNumericColumn(column) ? ">" : "") + toSingleLine(column, MAX_CELL_CHARS).replace(/^>/, " >"),
  );
  const rowCountText = truncated
    ? `The first ${formatCount(rows.length, "row")}. There are more${json ? "" : ", which --json gives"}.`
    : formatCount(rows.length, "row");
  if (truncated && json) writeStatusMessage(rowCountText);
  return {
    data,
    text: () =>
      joinParagraphs(
        renderTable(
          headings,
          rows.map((row) => columns.map((column) => formatCell(row[column]))),
        ),
        rowCountText,
      ),
  };
}

function renderFinding({ title, event, why, legs, contracts, costUsd, profitUsd, closeTime }: Finding): string {
  return [
    `${title} (${event})`,
    wrapText(why),
    ...legs.map(
      ({ market, side, price }) => `  buy ${contracts} ${side.toUpperCase().padEnd(3)} at ${price}  ${market}`,
    ),
    `It costs ${formatUsd(costUsd)} with fees, and earns at least ${formatUsd(profitUsd)}. It closes on ${closeTime.slice(0, 10)}.`,
  ].join("\n");
}

export async function scanMarkets(query: { series?: string; event?: string }): Promise<Output> {
  const data = await readJson(
    (await connectClient()).kalshi.scan.$get({ query: { series: query.series, event: query.event } }),
  );
  const { events, markets, findings, unchecked, skipped } = data;
  const renderText = (): string =>
    joinParagraphs(
      ...findings.map(renderFinding),
      skipped.length > 0 && wrapText(`${describeSkippedMarkets(skipped)} Their events were scanned only in part.`),
      unchecked.length > 0 &&
        wrapText(
          `Not checked, being too many or of an unknown fee type: ${unchecked.join(", ")}. Scan one with --event.`,
        ),
      `${formatCount(findings.length, "finding")} in ${formatCount(events, "event")} and ${formatCount(markets, "market")}.${findings.length > 0 ? " Read each market's rules before you trade." : ""}`,
    );
  return { data, text: renderText };
}
