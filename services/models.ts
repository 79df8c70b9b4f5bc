// Lists the models that the configured keys reach.
import Big from "big.js";
import { DomainError, getErrorMessage } from "../domain/core/errors.ts";
import { runCheck, type Check } from "../domain/core/health.ts";
import type { ListedModel, ModelList } from "../domain/llm/model-list.ts";
import { JOB_MODEL_OPTIONS, modelNameSchema, splitModelName } from "../domain/llm/model.ts";
import type { ConfiguredProvider, ModelDescription, Provider } from "../domain/llm/model.ts";
import type { Dependencies } from "./dependencies.ts";
import { probeModel } from "./doctor.ts";

const LIST_TIMEOUT_MS = 10_000;
const MAX_MODELS_PER_PROVIDER = 5_000;
/** Vendors also list models for embeddings, speech, images and moderation, which cannot answer a prompt. */
const NON_TEXT_MODEL_PATTERN =
  /embed|whisper|\btts\b|transcribe|realtime|moderation|dall-e|\b(image|imagen|imagine|sora|veo|ocr)\b/i;

type ModelServiceDependencies = Pick<Dependencies, "catalog" | "providers">;

function toListedModel({ name, rates, contextTokens, cutoff, retirementNotice }: ModelDescription): ListedModel {
  const getRate = (kind: "input" | "cachedInput" | "output"): string | null =>
    rates === null ? "0" : rates ? Big(rates[kind]).toFixed() : null;
  return {
    name,
    provider: splitModelName(name).provider,
    inputUsd: getRate("input"),
    cachedInputUsd: getRate("cachedInput"),
    outputUsd: getRate("output"),
    contextTokens: contextTokens ?? null,
    cutoff: cutoff ?? null,
    retirementNotice: retirementNotice ?? null,
  };
}

export function createModelService({ catalog, providers }: ModelServiceDependencies, timeoutMs = LIST_TIMEOUT_MS) {
  async function fetchModelNames({
    provider,
    error,
    deployments,
  }: ConfiguredProvider): Promise<{ provider: Provider; names: string[]; error: string | null }> {
    if (error !== undefined) return { provider, names: [], error };
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const listedIds = await providers[provider].listModels(signal);
      if (listedIds.length > MAX_MODELS_PER_PROVIDER)
        throw new Error(`It lists ${listedIds.length} models, over the limit of ${MAX_MODELS_PER_PROVIDER}.`);
      const ids = deployments ?? listedIds.filter((id) => !NON_TEXT_MODEL_PATTERN.test(id));
      const names = ids.flatMap((id) => modelNameSchema.safeParse(`${provider}:${id}`).data ?? []);
      return { provider, names: [...new Set(names)].toSorted(), error: null };
    } catch (failure) {
      const message = signal.aborted ? `No answer within ${timeoutMs / 1_000} seconds.` : getErrorMessage(failure);
      return { provider, names: [], error: message };
    }
  }

  return {
    /** Checks that the model `name` can be called. No request is billed. */
    checkModel: (name: string): Promise<Check> =>
      runCheck(`Model ${name}`, () => probeModel({ catalog, providers }, name, JOB_MODEL_OPTIONS)),

    /** Requests the model list of each configured provider, or only of `onlyProvider`. No request is billed. */
    async listModels(onlyProvider?: Provider): Promise<ModelList> {
      const configuredProviders = catalog
        .listProviders()
        .filter(({ provider }) => onlyProvider === undefined || provider === onlyProvider);
      if (onlyProvider !== undefined && configuredProviders.length === 0)
        throw new DomainError(
          "invalid",
          `The provider ${onlyProvider} has no key or address in the server's settings.`,
          { code: "set-up-model" },
        );
      const results = await Promise.all(configuredProviders.map(fetchModelNames));
      return {
        models: catalog.describeModels(results.flatMap(({ names }) => names)).map(toListedModel),
        providers: results.map(({ provider, error }) => ({ provider, error })),
      };
    },
  };
}
