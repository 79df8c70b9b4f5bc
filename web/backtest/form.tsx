// The form that estimates and starts a backtest.
import { useId, useRef, useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import type { BacktestDefaults } from "../../domain/backtest/defaults.ts";
import type { Estimate } from "../../domain/backtest/report.ts";
import { useRead } from "../client.ts";
import { formatCost, formatModelLabel, formatQuantity } from "../format.ts";
import { api } from "../http.ts";
import { Facts, Notes } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import {
  CheckField,
  Form,
  LabeledControl,
  SelectField,
  TextField,
  toDecimalText,
  useForm,
  type FormState,
} from "../kit/form.tsx";
import { FoldedFields } from "../kit/folded-fields.tsx";
import { DIMENSION_LABELS, removeCliReferences, type Dimension } from "./labels.ts";
import { buildFormDefaults, buildRequest, type BacktestValues } from "./request.ts";

type Options = readonly (readonly [value: string, label: string])[];
type BacktestForm = FormState<BacktestValues>;

const MODES: Options = [
  ["simple", "Simple"],
  ["debate", "Debate"],
  ["research", "Research"],
];
const ROUNDS: Options = ["0", "1", "2", "3", "4", "5"].map((count) => [count, count]);
const SWITCH: Options = [
  ["on", "On"],
  ["off", "Off"],
];
const ARM_OPTIONS = { depth: MODES, rebuttals: ROUNDS, forecast: SWITCH, sentiment: SWITCH };
const FOLDED_FIELDS = [
  "horizon",
  "benchmark",
  "costBps",
  "holdout",
  "cutoff",
  "fundamentals",
  "maxToolCalls",
  "source",
  "concurrency",
  "seed",
  "driver",
  "short",
  "offline",
] as const;

/** The suggestions are requested on first focus, because listing models sends requests to vendors. */
function ModelField({
  form,
  name,
  label,
}: {
  form: BacktestForm;
  name: "model" | "modelA" | "modelB";
  label: string;
}): ReactNode {
  const listId = useId();
  const [wasFocused, setWasFocused] = useState(false);
  const { data } = useRead(["backtest models"], () => api.models.$get({ query: {} }), { enabled: wasFocused });
  const hint =
    form.values[name] === "mock" ? "The mock is free and rule-based, not an LLM." : "A provider and a model, or mock.";
  return (
    <>
      <TextField
        form={form}
        name={name}
        label={label}
        hint={hint}
        list={listId}
        required
        onFocus={() => setWasFocused(true)}
      />
      <datalist id={listId}>
        {["mock", ...(data?.models ?? []).map((model) => model.name)].map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
    </>
  );
}

function ArmFields({ form, dimension }: { form: BacktestForm; dimension: Dimension }): ReactNode {
  return (
    <div className="fields two">
      {(["A", "B"] as const).map((arm) =>
        dimension === "model" ? (
          <ModelField key={arm} form={form} name={`model${arm}`} label={`Arm ${arm}`} />
        ) : (
          <SelectField
            key={arm}
            form={form}
            name={`${dimension}${arm}`}
            label={`Arm ${arm}`}
            options={ARM_OPTIONS[dimension]}
          />
        ),
      )}
    </div>
  );
}

function AdvancedFields({ form }: { form: BacktestForm }): ReactNode {
  return (
    <>
      <div className="fields two">
        <TextField
          form={form}
          name="horizon"
          label="Days held"
          inputMode="numeric"
          hint="By default, until the next call."
        />
        <TextField form={form} name="benchmark" label="Benchmark" required />
        <TextField form={form} name="costBps" label="Round-trip cost" inputMode="decimal" hint="In basis points." />
        <TextField
          form={form}
          name="maxToolCalls"
          label="Tool calls"
          inputMode="numeric"
          hint="For each role. The mock makes none."
        />
        <TextField
          form={form}
          name="holdout"
          label="Holdout from"
          type="date"
          hint="The verdict uses only dates from this one on."
        />
        <TextField
          form={form}
          name="cutoff"
          label="Training cutoff"
          type="date"
          hint="For a model whose cutoff is unknown."
        />
        <SelectField
          form={form}
          name="fundamentals"
          label="Fundamentals"
          options={[
            ["none", "None"],
            ["edgar", "As filed (EDGAR)"],
            ["current", "Today's (look-ahead)"],
          ]}
        />
        <SelectField
          form={form}
          name="source"
          label="Prices"
          options={[
            ["files", "Imported"],
            ["yahoo", "Yahoo"],
          ]}
        />
        <TextField form={form} name="concurrency" label="Model calls at once" inputMode="numeric" />
        <TextField form={form} name="seed" label="Bootstrap seed" inputMode="numeric" />
      </div>
      <SelectField
        form={form}
        name="driver"
        label="Driver"
        options={[
          ["", "Automatic"],
          ["batch", "Batch (the mock only)"],
          ["per-call", "Per call (stores every call)"],
        ]}
      />
      <div>
        <CheckField form={form} name="short" label="A SELL goes short" />
        <CheckField form={form} name="offline" label="Offline: download nothing" />
      </div>
    </>
  );
}

function EstimateSummary({
  estimate,
  values,
  maxCostUsd,
}: {
  estimate: Estimate;
  values: BacktestValues;
  maxCostUsd: string;
}): ReactNode {
  const { paired } = values;
  const modes = paired === "depth" ? [values.depthA, values.depthB] : [values.mode];
  const models = paired === "model" ? [values.modelA, values.modelB] : [values.model];
  const isCapTooLow = Number(maxCostUsd) < Number(estimate.typicalUsd);
  return (
    <div className="stack">
      <p>
        It runs in {modes.join(" and ")} mode, on {models.map(formatModelLabel).join(" and ")}.
      </p>
      <Facts
        facts={[
          ["Model calls", formatQuantity(estimate.calls)],
          ["Likely cost", formatCost(estimate.typicalUsd), `At most ${formatCost(estimate.atMostUsd)}`],
          ["Cap", formatCost(maxCostUsd)],
        ]}
      />
      <Notes
        notes={[
          isCapTooLow &&
            "The cap is below the likely cost, so it will probably stop early. You can resume it with a higher cap.",
          ...estimate.notes.map(removeCliReferences),
        ]}
      />
    </div>
  );
}

export function StartForm({ defaults }: { defaults: BacktestDefaults }): ReactNode {
  const [, navigate] = useLocation();
  // The persona is kept outside the form, because it determines the form's defaults.
  const [personaId, setPersonaId] = useDraft<string>("backtest persona");
  const persona = defaults.personas.find(({ id }) => id === personaId);
  const formDefaults = buildFormDefaults({ ...defaults, ...persona });
  const confirmedCapUsd = useRef<string>(undefined);
  const form = useForm({
    draftKey: "backtest",
    defaults: formDefaults,
    async confirm(values) {
      const estimate = await (await api.backtests.estimate.$post({ json: buildRequest(values, persona?.id) })).json();
      const maxCostUsd = (confirmedCapUsd.current = toDecimalText(values.maxCostUsd) ?? estimate.suggestedCapUsd);
      return {
        title: persona ? `Start a backtest of ${persona.name}?` : "Start this backtest?",
        message: <EstimateSummary estimate={estimate} values={values} maxCostUsd={maxCostUsd} />,
        action: "Start",
      };
    },
    send: (values, header) =>
      api.backtests.$post({
        json: { ...buildRequest(values, persona?.id), maxCostUsd: confirmedCapUsd.current },
        header,
      }),
    onSuccess: ({ id }) => navigate(`/backtests/${id}`),
  });
  const { paired, mode } = form.values;
  const hasRounds =
    paired === "depth" ? [form.values.depthA, form.values.depthB].includes("debate") : mode === "debate";
  return (
    <Form form={form} submitLabel="Estimate and start">
      <LabeledControl label="Persona" hint="It supplies the strategy, and the defaults below.">
        {(control) => (
          <select {...control} value={persona?.id ?? ""} onChange={({ target }) => setPersonaId(target.value)}>
            <option value="">None (a neutral strategy)</option>
            {defaults.personas.map(({ id, name }) => (
              <option key={id} value={id}>
                {defaults.personas.some((other) => other.name === name && other.id !== id) ? `${name} (${id})` : name}
              </option>
            ))}
          </select>
        )}
      </LabeledControl>
      <TextField form={form} name="tickers" label="Tickers" placeholder="NVDA, AMD, META" required />
      <div className="fields two">
        <TextField form={form} name="start" label="Start" type="date" required />
        <TextField form={form} name="end" label="End" type="date" required />
        <TextField form={form} name="step" label="Days between calls" inputMode="numeric" required />
        <TextField form={form} name="maxCostUsd" label="Cap, in dollars" inputMode="decimal" placeholder="Automatic" />
        {paired !== "depth" && <SelectField form={form} name="mode" label="Mode" options={MODES} />}
        {hasRounds && paired !== "rebuttals" && (
          <SelectField form={form} name="rounds" label="Debate rounds" options={ROUNDS} />
        )}
      </div>
      {paired !== "model" && <ModelField form={form} name="model" label="Model" />}
      <SelectField
        form={form}
        name="paired"
        label="Compare two values of"
        hint="Two arms run on the same data, and differ only in this."
        options={[["", "Nothing (one arm)"], ...Object.entries(DIMENSION_LABELS)]}
      />
      {paired !== "" && <ArmFields form={form} dimension={paired} />}
      <FoldedFields
        summary="More options"
        hasError={FOLDED_FIELDS.some((name) => form.errorsByField.has(name))}
        isEdited={FOLDED_FIELDS.some((name) => form.values[name] !== formDefaults[name])}
      >
        <AdvancedFields form={form} />
      </FoldedFields>
    </Form>
  );
}
