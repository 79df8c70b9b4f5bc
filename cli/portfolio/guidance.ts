// The `guidance` commands.
import type { Guidance } from "../../domain/portfolio/guidance.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { wrapText, type Output } from "../output.ts";

function buildGuidanceOutput(notes: Guidance[]): Output {
  const lines = notes.map(({ id, until, text }) => wrapText(text, `${id}  through ${until}  `));
  return { data: notes, text: () => lines.join("\n") || "No standing guidance." };
}

export async function addGuidance(portfolio: string, text: string, { until }: { until: string }): Promise<Output> {
  const data = await readJson(
    (await connectClient()).portfolios[":id"].guidance.$post({
      ...toIdParameter(portfolio),
      json: { text, until },
      header: {},
    }),
  );
  return { data, text: () => `Added ${data.id}. It is in every brief up to and including ${data.until}.` };
}

export async function listGuidance(portfolio: string): Promise<Output> {
  return buildGuidanceOutput(
    await readJson((await connectClient()).portfolios[":id"].guidance.$get(toIdParameter(portfolio))),
  );
}

export async function removeGuidance(portfolio: string, id: string): Promise<Output> {
  const param = { ...toIdParameter(portfolio).param, guidanceId: toIdParameter(id).param.id };
  return buildGuidanceOutput(
    await readJson((await connectClient()).portfolios[":id"].guidance[":guidanceId"].$delete({ param })),
  );
}
