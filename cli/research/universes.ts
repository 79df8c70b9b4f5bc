// The handlers of the `universe` commands.
import { readText } from "../../config/read-text.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";
import { formatCount } from "../../domain/core/text.ts";
import { MAX_UNIVERSE_BYTES, universeNameSchema, type UniverseImport } from "../../domain/research/universe.ts";
import { connectClient, readJson } from "../client.ts";
import { formatGrouped, joinParagraphs, renderTable, wrapText, type Output } from "../output.ts";

/** Validates before the request, because a name such as `..` would change the URL's path. */
function parseName(text: string): string {
  const { data, error } = universeNameSchema.safeParse(text);
  if (error) throw new DomainError("invalid", `The name of a universe ${describeIssues(error).join()}.`);
  return data;
}

export async function importUniverse(
  name: string,
  fileName: string,
  { dates }: Pick<UniverseImport, "dates">,
): Promise<Output> {
  const json = { name: parseName(name), fileName, content: readText(fileName, MAX_UNIVERSE_BYTES), dates };
  const data = await readJson((await connectClient()).universes.$post({ json }));
  const history =
    data.lastDate === null
      ? ""
      : ` after its last change on ${data.lastDate}, and ${formatCount(data.tickerCount, "ticker")} in all`;
  const summary = `Imported the ${data.format}. ${data.name} has ${formatCount(data.memberCount, "member")}${history}.`;
  return { data, text: () => [summary, ...data.notes].map((sentence) => wrapText(sentence)).join("\n") };
}

export async function listUniverses(): Promise<Output> {
  const data = await readJson((await connectClient()).universes.$get());
  const rows = data.map(({ name, isDated, memberCount, tickerCount, firstDate, lastDate }) => [
    name,
    formatGrouped(memberCount),
    formatGrouped(tickerCount),
    isDated ? firstDate : "undated",
    lastDate,
  ]);
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Universe", ">Members", ">All tickers", "From", "Last change"], rows)
        : "None. Run `council universe import NAME FILE`.",
  };
}

export async function showUniverse(name: string, { date }: { date?: string }): Promise<Output> {
  const param = { name: parseName(name) };
  const data = await readJson((await connectClient()).universes[":name"].$get({ param, query: { date } }));
  const renderText = (): string =>
    joinParagraphs(
      `${data.name} has ${formatCount(data.members.length, "member")} on ${data.date}.`,
      wrapText(data.members.join(" ")),
      ...data.notes.map((note) => wrapText(note)),
    );
  return { data, text: renderText };
}

export async function removeUniverse(name: string): Promise<Output> {
  const param = { name: parseName(name) };
  const data = await readJson((await connectClient()).universes[":name"].$delete({ param }));
  return { data, text: () => `Removed the universe ${data.name}.` };
}
