// The first step of the set-up: choosing a provider, storing its key, and choosing and testing a model.
import { useState, type ReactNode } from "react";
import type { Provider } from "../../domain/llm/model.ts";
import { MOCK } from "../../domain/llm/label.ts";
import { useRead } from "../client.ts";
import { formatCost } from "../format.ts";
import { api } from "../http.ts";
import { Loading, Badge, Card, ErrorMessage, Notes } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import { Form, LabeledControl, SelectField, TextField, useForm } from "../kit/form.tsx";
import { isProviderConfigured, KeyForm, type KeyStatus } from "./keys.tsx";

/** The models of the example personas. A provider that lists one has it preselected. */
const DEFAULT_MODELS = ["openai:gpt-6.2-sol", "anthropic:claude-sonnet-5-6"];
const OTHER_MODEL = "other";

interface ModelFormProps {
  provider: Exclude<Provider, "mock">;
  testedModel: string | undefined;
  setTestedModel: (model: string | undefined) => void;
}

function ModelForm({ provider, testedModel, setTestedModel }: ModelFormProps): ReactNode {
  const list = useRead(["models", provider], () => api.models.$get({ query: { provider } }), { watch: [] });
  const models = (list.data?.models ?? []).filter(({ inputUsd, retirementNotice }) => inputUsd && !retirementNotice);
  const defaultModel = models.find(({ name }) => DEFAULT_MODELS.includes(name)) ?? models[0];
  const isTyped = (listedModel: string): boolean => !models.some(({ name }) => name === listedModel);
  const form = useForm({
    draftKey: `setup model ${provider}`,
    defaults: { listedModel: defaultModel?.name ?? OTHER_MODEL, model: "" },
    keepsDraft: true,
    send: () => api.models.check.$post({ json: { model: selectedModel } }),
    onSuccess: ({ status }) => setTestedModel(status === "failed" ? undefined : selectedModel),
  });
  const { listedModel, model } = form.values;
  const selectedModel: string = isTyped(listedModel)
    ? `${provider}:${model.trim().replace(`${provider}:`, "")}`
    : listedModel;
  if (list.isPending) return <Loading />;
  const fields: typeof form = {
    ...form,
    setValues: (changes) => (form.setValues(changes), form.reset(), setTestedModel(undefined)),
  };
  const options = models.map(({ name, inputUsd, outputUsd }): [string, string] => [
    name,
    `${name.slice(provider.length + 1)} (${Number(inputUsd) + Number(outputUsd) === 0 ? "free" : `${formatCost(inputUsd ?? 0)} in, ${formatCost(outputUsd ?? 0)} out`})`,
  ]);
  const result = form.data;
  return (
    <Form form={form} submitLabel="Test model" actions={<span className="muted">The test is free.</span>}>
      {!result && <ErrorMessage error={list.error ?? list.data?.providers[0]?.error} />}
      {models.length > 0 && (
        <SelectField
          form={fields}
          name="listedModel"
          label="Model"
          hint="Prices are for a million tokens."
          options={[...options, [OTHER_MODEL, "Another model"]]}
        />
      )}
      {isTyped(listedModel) && <TextField form={fields} name="model" label="Model id" autoCapitalize="off" required />}
      {result?.status === "failed" ? (
        <ErrorMessage error={result.detail} />
      ) : (
        <Notes notes={[testedModel && (result?.detail ?? "It passed the test.")]} />
      )}
    </Form>
  );
}

interface ModelStepProps extends Omit<ModelFormProps, "provider"> {
  keys: KeyStatus[];
}

export function ModelStep({ keys, testedModel, setTestedModel }: ModelStepProps): ReactNode {
  const [provider = "", setProvider] = useDraft<string>("setup provider");
  const modelKeys = keys.filter((status) => status.provider !== "finnhub");
  const status = modelKeys.find((candidate) => candidate.provider === provider);
  // A changed key invalidates the result of a test.
  const [keyVersion, setKeyVersion] = useState(0);
  const keyForm = status && (
    <KeyForm
      key={provider}
      status={status}
      onChange={() => (setKeyVersion(keyVersion + 1), setTestedModel(undefined))}
    />
  );
  const isConfigured = status !== undefined && isProviderConfigured(status);
  return (
    <Card title="1. Choose a model" aside={testedModel && <Badge word="done" />}>
      <LabeledControl label="Provider">
        {(control) => (
          <select
            {...control}
            value={provider}
            onChange={({ target: { value } }) => (
              setProvider(value),
              setTestedModel(value === MOCK ? MOCK : undefined)
            )}
          >
            <option value="" disabled>
              Choose a provider
            </option>
            {modelKeys.map((option) => (
              <option key={option.provider} value={option.provider}>
                {option.provider === "ollama" ? "Ollama, or another local server" : option.label}
                {option.source !== null && " (has a key)"}
              </option>
            ))}
            <option value={MOCK}>Mock (rule-based, free, no key)</option>
          </select>
        )}
      </LabeledControl>
      {provider === "" && <p className="muted">Without a key, choose the mock to see how a proposal works.</p>}
      {provider === MOCK && (
        <p className="muted">
          The mock is not an LLM. It ignores the persona's strategy, and buys the tickers of the watchlist that have
          risen most.
        </p>
      )}
      {isConfigured && (status.source ?? "home") === "home" ? (
        <details key={`key ${provider} ${keyVersion}`}>
          <summary>{status.isAddressEditable ? "Change the address or key" : "Change the key"}</summary>
          {keyForm}
        </details>
      ) : (
        keyForm
      )}
      {isConfigured && status.provider !== "finnhub" && (
        <ModelForm
          key={`model ${provider} ${keyVersion}`}
          provider={status.provider}
          testedModel={testedModel}
          setTestedModel={setTestedModel}
        />
      )}
    </Card>
  );
}
