// The forms that start a brief and an evaluation. Each asks for confirmation unless all its models are free.
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { FilingDefaults } from "../../domain/filings/requests.ts";
import { useRead } from "../client.ts";
import { api } from "../http.ts";
import { ErrorMessage } from "../kit/components.tsx";
import {
  CheckField,
  Form,
  SelectField,
  TextField,
  toDecimalText,
  toOptionalNumber,
  toOptionalText,
  useForm,
} from "../kit/form.tsx";
import {
  buildCaseSetDefaults,
  buildCaseSetRequest,
  CaseSetFields,
  describeCaseSet,
  describeTickerSource,
  isPaidModel,
  MODEL_HINT,
  SkillsVersionField,
} from "./fields.tsx";
import { formatFilingName } from "./stored-filings.tsx";

export function BriefForm({ defaults }: { defaults: FilingDefaults }): ReactNode {
  const [, navigate] = useLocation();
  const filings = useRead(["filing options"], () => api.filings.$get({ query: { limit: 1_000 } }), {
    watch: ["filings"],
  });
  const form = useForm({
    draftKey: "new brief",
    defaults: {
      filingId: defaults.hasEdgar ? "" : (filings.data?.[0]?.id ?? ""),
      ticker: "",
      year: "",
      model: defaults.model,
      skillsVersion: "active",
      maxCostUsd: "2",
      fresh: false as boolean,
    },
    confirm: ({ model, maxCostUsd }) =>
      isPaidModel(model, defaults.model)
        ? {
            title: "Write this brief?",
            message: `${toOptionalText(model) ?? defaults.model} reads the 10-K, for at most $${toDecimalText(maxCostUsd)}. Portfolios that hold or watch the company will see its summary.`,
            action: "Write it",
          }
        : undefined,
    send: ({ filingId, ticker, year, model, skillsVersion, maxCostUsd, fresh }, header) =>
      api.analyses.$post({
        header,
        json: {
          ...(filingId ? { filingId } : { year: toOptionalNumber(year) }),
          ticker: toOptionalText(ticker),
          model: toOptionalText(model),
          skillsVersion,
          maxCostUsd: toDecimalText(maxCostUsd),
          fresh,
        },
      }),
    onSuccess: ({ id }) => navigate(`/filings/${id}`),
  });
  const filing = filings.data?.find(({ id }) => id === form.values.filingId);
  return (
    <Form form={form} submitLabel="Write the brief">
      <SelectField
        form={form}
        name="filingId"
        label="10-K"
        options={[
          ["", "Find it by ticker"],
          ...(filings.data ?? []).map((item) => [item.id, formatFilingName(item)] as const),
        ]}
      />
      <ErrorMessage error={filings.error} />
      {form.values.filingId ? (
        <TextField
          form={form}
          name="ticker"
          label="Ticker (optional)"
          placeholder={filing?.ticker ?? ""}
          hint="Needed only if the file does not state it."
        />
      ) : (
        <div className="fields two">
          <TextField
            form={form}
            name="ticker"
            label="Ticker"
            required
            pattern=".*\S.*"
            hint={describeTickerSource(defaults)}
          />
          <TextField form={form} name="year" label="Fiscal year" inputMode="numeric" placeholder="The latest" />
        </div>
      )}
      <TextField form={form} name="model" label="Model" hint={MODEL_HINT} autoCapitalize="none" />
      <div className="fields two">
        <SkillsVersionField form={form} />
        <TextField form={form} name="maxCostUsd" label="Cap, in dollars" inputMode="decimal" required />
      </div>
      <CheckField form={form} name="fresh" label="Ask again, even if this brief exists" />
    </Form>
  );
}

export function EvaluationForm({ defaults }: { defaults: FilingDefaults }): ReactNode {
  const [, navigate] = useLocation();
  const form = useForm({
    draftKey: "new evaluation",
    defaults: { ...buildCaseSetDefaults(defaults, 1), maxCostUsd: "15" },
    confirm: async (values) =>
      isPaidModel(values.model, defaults.model) || isPaidModel(values.judge, defaults.judge)
        ? {
            title: "Start this evaluation?",
            message: `It scores ${describeCaseSet(await buildCaseSetRequest(values))}, for at most $${toDecimalText(values.maxCostUsd)}.`,
            action: "Start it",
          }
        : undefined,
    send: async (values, header) =>
      api.evaluations.$post({
        header,
        json: { ...(await buildCaseSetRequest(values)), maxCostUsd: toDecimalText(values.maxCostUsd) },
      }),
    onSuccess: ({ id }) => navigate(`/evaluations/${id}`),
  });
  return (
    <Form form={form} submitLabel="Start the evaluation">
      <CaseSetFields form={form} defaults={defaults} />
      <div className="fields two">
        <SkillsVersionField form={form} />
        <TextField form={form} name="maxCostUsd" label="Cap, in dollars" inputMode="decimal" required />
      </div>
    </Form>
  );
}
