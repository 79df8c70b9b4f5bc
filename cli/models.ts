// The `models list` command.
import type { ListedModel } from "../domain/llm/model-list.ts";
import type { Provider } from "../domain/llm/model.ts";
import { connectClient, readJson } from "./client.ts";
import { formatGrouped, joinParagraphs, renderTable, wrapText, type Output } from "./output.ts";

const NO_PROVIDER_MESSAGE =
  "No provider is configured. Set a key, such as OPENAI_API_KEY or GEMINI_API_KEY, or set OLLAMA_BASE_URL.";

const PRICE_NOTE =
  "Prices are in dollars for a million tokens. A model with an unknown price runs once you add it to models.yaml.";

/** Formats `rate` with two to four decimals. */
function formatRate(rate: string | null): string {
  if (rate === null) return "unknown";
  return Number(rate).toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });
}

function renderModelTable(models: ListedModel[]): string {
  return renderTable(
    ["Model", ">Input", ">Cached", ">Output", ">Context", "Cutoff"],
    models.map((model) => [
      model.name,
      ...[model.inputUsd, model.cachedInputUsd, model.outputUsd].map(formatRate),
      model.contextTokens === null ? "unknown" : formatGrouped(model.contextTokens),
      model.cutoff ?? "unknown",
    ]),
  );
}

export async function listModels(options: { provider?: Exclude<Provider, "mock"> }): Promise<Output> {
  const data = await readJson((await connectClient()).models.$get({ query: { provider: options.provider } }));
  const { models, providers } = data;
  const failures = providers.flatMap(({ provider, error }) => (error === null ? [] : [`${provider}: ${error}`]));
  const renderText = (): string =>
    joinParagraphs(
      providers.length === 0 && wrapText(NO_PROVIDER_MESSAGE),
      providers.length > failures.length && models.length === 0 && "No provider lists a model.",
      models.length > 0 && renderModelTable(models),
      models.length > 0 && wrapText(PRICE_NOTE),
      models.flatMap(({ retirementNotice }) => (retirementNotice ? wrapText(retirementNotice) : [])).join("\n"),
      failures.map((failure) => wrapText(failure, "failed   ")).join("\n"),
    );
  return { data, text: renderText, failed: failures.length > 0 };
}
