// The commands that add, clone, archive and restore portfolios.
import { parse } from "node:path";
import type { AddedPortfolio } from "../../api/portfolio/personas.ts";
import { readText } from "../../config/read-text.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import { MAX_STATE_BYTES } from "../../domain/portfolio/limits.ts";
import { askConfirmation } from "../ask.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { joinParagraphs, writeStatusMessage, quoteShellWord, wrapText, type Output } from "../output.ts";
import { renderPortfolio } from "./portfolios.ts";
import { describeSchedule } from "./schedules.ts";

/** Prevents reading an oversized file. The server enforces the actual persona size limit. */
const MAX_PERSONA_BYTES = 600_000;

interface AddFlags {
  state?: string;
  schedule?: boolean;
  json?: boolean;
}

/** For a paid model's schedule, reports the estimated monthly cost and, if it is paused, prompts to resume it. */
async function offerSchedule(
  client: Client,
  added: AddedPortfolio,
  { schedule: scheduleFlag, json }: AddFlags,
): Promise<AddedPortfolio> {
  const { id, paid, schedule } = added;
  if (!paid || !schedule) return added;
  const estimate = await readJson(client.portfolios[":id"].preview.$post({ ...toIdParameter(id), json: {} })).then(
    ({ month }) =>
      `A month of ${month.runs} runs costs about ${formatUsd(month.typicalUsd)}, and up to ${formatUsd(month.atMostUsd)}. Your budget is ${formatUsd(month.budgetUsd)}.`,
    (error: unknown) => `Its monthly cost could not be estimated: ${getErrorMessage(error)}`,
  );
  const shouldPrompt = schedule.paused && scheduleFlag === undefined && !json && process.stdin.isTTY;
  if (shouldPrompt) writeStatusMessage(`${id}: ${estimate}`);
  const shouldResume = shouldPrompt && (await askConfirmation("Turn its schedule on?"));
  const currentSchedule = shouldResume
    ? await readJson(client.portfolios[":id"].schedule.resume.$post(toIdParameter(id)))
    : schedule;
  return { ...added, schedule: currentSchedule, notes: shouldPrompt ? added.notes : [...added.notes, estimate] };
}

function describeAddedPortfolio({ id, name, personaVersion, mode, model, notes, schedule }: AddedPortfolio): string {
  const resumeHint = schedule?.paused ? ` To turn it on: council schedule resume ${quoteShellWord(id)}` : "";
  return [
    `${personaVersion === 1 ? "Added" : `Stored version ${personaVersion} of`} ${id}: ${name}, in ${mode} mode, on ${formatModelLabel(model)}.`,
    ...notes.map((note) => wrapText(note, "  Note: ")),
    ...(schedule ? [wrapText(describeSchedule(schedule) + resumeHint, "  ")] : []),
  ].join("\n");
}

export async function addPortfolios(paths: string[], flags: AddFlags): Promise<Output> {
  if (flags.state !== undefined && paths.length > 1)
    throw new DomainError("invalid", `--state requires exactly one persona file, but ${paths.length} were given.`);
  const files = paths.map((fileName) => ({ fileName, yaml: readText(fileName, MAX_PERSONA_BYTES) }));
  const state = flags.state === undefined ? undefined : readText(flags.state, MAX_STATE_BYTES);
  const [id, duplicatePaths] =
    [...Map.groupBy(paths, (path) => parse(path).name)].find(([, group]) => group.length > 1) ?? [];
  if (duplicatePaths)
    throw new DomainError("invalid", `${duplicatePaths.join(" and ")} would both be the portfolio ${id}. Rename one.`);
  const client = await connectClient();
  const added: AddedPortfolio[] = [];
  const errors: string[] = [];
  for (const file of files) {
    try {
      const stored = await readJson(
        client.portfolios.$post({ json: { ...file, state, schedule: flags.schedule }, header: {} }),
      );
      added.push(await offerSchedule(client, stored, flags));
    } catch (error) {
      errors.push(getErrorMessage(error));
    }
  }
  const lines = added.map(describeAddedPortfolio);
  if (errors.length > 0) throw new DomainError("invalid", [...lines, ...new Set(errors)]);
  const firstId = quoteShellWord(added[0]?.id ?? "");
  const nextStepHint = `Next: council run ${firstId} --dry-run, then council run ${firstId}`;
  const imported = state === undefined ? [] : added.map(renderPortfolio);
  return {
    data: added,
    text: () =>
      imported.length > 0 ? joinParagraphs(...lines, ...imported, nextStepHint) : [...lines, nextStepHint].join("\n"),
  };
}

export async function clonePortfolio(
  id: string,
  newId: string,
  { withHoldings }: { withHoldings?: boolean },
): Promise<Output> {
  const data = await readJson(
    (await connectClient()).portfolios[":id"].clone.$post({
      ...toIdParameter(id),
      json: { id: newId, withHoldings },
      header: {},
    }),
  );
  return { data, text: () => describeAddedPortfolio(data) };
}

export async function archivePortfolio(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios[":id"].archive.$post(toIdParameter(id)));
  return { data, text: () => `Archived ${id}. Nothing was deleted: council portfolio restore ${quoteShellWord(id)}` };
}

export async function restorePortfolio(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios[":id"].restore.$post(toIdParameter(id)));
  return { data, text: () => `Restored ${id}. If it has a schedule, that is paused.` };
}
