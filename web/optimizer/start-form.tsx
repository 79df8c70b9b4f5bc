// The form that starts the optimizer.
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { FilingDefaults } from "../../domain/filings/requests.ts";
import { MOCK } from "../../domain/llm/label.ts";
import {
  buildCaseSetDefaults,
  buildCaseSetRequest,
  CaseSetFields,
  describeCaseSet,
  SkillsVersionField,
} from "../filings/fields.tsx";
import { api } from "../http.ts";
import { Form, TextField, toDecimalText, toOptionalNumber, toOptionalText, useForm } from "../kit/form.tsx";

export function OptimizationForm({ defaults }: { defaults: FilingDefaults }): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    draftKey: "new optimization",
    defaults: {
      ...buildCaseSetDefaults(defaults, 7),
      model: defaults.model === MOCK ? "" : defaults.model,
      proposer: "",
      patience: "5",
      maxExperiments: "30",
      budgetUsd: "",
    },
    confirm: async (values) => ({
      title: `Spend up to $${toDecimalText(values.budgetUsd) ?? 0}?`,
      message: `The optimizer tests changes to the skills on ${describeCaseSet(await buildCaseSetRequest(values))}, and may use the whole budget. The active skills stay until you promote a version.`,
      action: "Start it",
    }),
    send: async (values, header) =>
      api.optimizations.$post({
        header,
        json: {
          ...(await buildCaseSetRequest(values)),
          proposer: toOptionalText(values.proposer),
          patience: toOptionalNumber(values.patience),
          maxExperiments: toOptionalNumber(values.maxExperiments),
          budgetUsd: toDecimalText(values.budgetUsd) ?? "",
        },
      }),
    onSuccess: ({ id }) => navigate(`/experiments/${id}`),
  });
  const modelHint = (
    <>
      An LLM, written provider:model. <Link href="/setup">Set one up</Link>
    </>
  );
  return (
    <Form form={form} submitLabel="Start the optimizer">
      <small>It needs the 10-Ks of at least six companies.</small>
      <CaseSetFields form={form} defaults={defaults} modelHint={modelHint} />
      <TextField
        form={form}
        name="proposer"
        label="Proposer"
        placeholder="The same as the model"
        hint="The model that writes each change."
        autoCapitalize="none"
      />
      <div className="fields two">
        <TextField
          form={form}
          name="maxExperiments"
          label="Experiment limit"
          hint="It stops after this many."
          inputMode="numeric"
        />
        <TextField
          form={form}
          name="patience"
          label="Failure limit"
          hint="Or after this many in a row are not kept."
          inputMode="numeric"
        />
        <SkillsVersionField form={form} />
        <TextField form={form} name="budgetUsd" label="Budget, in dollars" inputMode="decimal" required />
      </div>
    </Form>
  );
}
