// The form fields that briefs, evaluations and optimizations share.
import type { ReactNode } from "react";
import type { CaseSetRequest, FilingDefaults } from "../../domain/filings/requests.ts";
import { MOCK } from "../../domain/llm/label.ts";
import { useRead } from "../client.ts";
import { formatCount } from "../format.ts";
import { api, ApiError } from "../http.ts";
import { SelectField, TextField, toOptionalNumber, toOptionalText, type FormState } from "../kit/form.tsx";
import { useVersionOptions } from "./version-name.tsx";
import { fetchFilings, formatFilingName, StoredFilingTable } from "./stored-filings.tsx";

export type CaseSetValues = {
  /** `all` or `selected` for stored filings, or `tickers`. */
  filings: string;
  /** The selected ids, separated by spaces. */
  filingIds: string;
  tickers: string;
  years: string;
  model: string;
  judge: string;
  skillsVersion: string;
};

export function useFilingDefaults() {
  return useRead(["filing defaults"], () => api.filings.defaults.$get(), { watch: ["home_state"] });
}

export function buildCaseSetDefaults(
  { model, judge, tickers, hasEdgar }: FilingDefaults,
  years: number,
): CaseSetValues {
  return {
    filings: hasEdgar ? "tickers" : "all",
    filingIds: "",
    tickers: tickers.join(" "),
    years: String(years),
    model,
    judge,
    skillsVersion: "active",
  };
}

function splitList(text: string): string[] {
  return text.split(/[\s,;]+/).filter(Boolean);
}

/** Throws an error for the field `filings` if `values` select no stored filing. */
export async function buildCaseSetRequest(values: CaseSetValues): Promise<Partial<CaseSetRequest>> {
  const common = {
    model: toOptionalText(values.model),
    judge: toOptionalText(values.judge),
    skillsVersion: values.skillsVersion,
  };
  if (values.filings === "tickers")
    return { ...common, tickers: splitList(values.tickers), years: toOptionalNumber(values.years) };
  const ids = values.filings === "all" ? (await fetchFilings()).map(({ id }) => id) : splitList(values.filingIds);
  if (ids.length === 0)
    throw new ApiError(422, [
      `filings: ${values.filings === "all" ? "No 10-K is stored. Upload some first." : "Select at least one 10-K."}`,
    ]);
  return { ...common, filings: ids.map((id) => ({ id })) };
}

export function describeCaseSet({ filings, tickers = [] }: Partial<CaseSetRequest>): string {
  return filings
    ? formatCount(filings.length, "stored filing")
    : `the 10-Ks of ${formatCount(tickers.length, "ticker")}`;
}

/** `name` is a field's text. If it is empty, the server uses `defaultName`. */
export function isPaidModel(name: string, defaultName: string): boolean {
  return (toOptionalText(name) ?? defaultName) !== MOCK;
}

export const MODEL_HINT = "Type mock, which is rule-based and free, or an LLM as provider:model.";

export function describeTickerSource({ hasEdgar }: FilingDefaults): string {
  return hasEdgar ? "Fetched from EDGAR." : "EDGAR is off, so only stored 10-Ks are found.";
}

export function SkillsVersionField<Values extends { skillsVersion: string }>({
  form,
}: {
  form: FormState<Values>;
}): ReactNode {
  return (
    <SelectField
      form={form}
      name="skillsVersion"
      label="Skills version"
      options={[["active", "The active one"], ...useVersionOptions()]}
    />
  );
}

function FilingPicker({
  selectedIds,
  onChange,
}: {
  selectedIds: string[];
  onChange: (ids: string[]) => void;
}): ReactNode {
  return (
    <StoredFilingTable
      label="10-Ks to select"
      columns={[
        [
          `${selectedIds.length} selected`,
          (filing) => (
            <label className="check">
              <input
                type="checkbox"
                checked={selectedIds.includes(filing.id)}
                onChange={({ target }) =>
                  onChange(target.checked ? [...selectedIds, filing.id] : selectedIds.filter((id) => id !== filing.id))
                }
              />
              {formatFilingName(filing)}
            </label>
          ),
        ],
      ]}
    />
  );
}

export function CaseSetFields<Values extends CaseSetValues>({
  form,
  defaults,
  modelHint = MODEL_HINT,
}: {
  form: FormState<Values>;
  defaults: FilingDefaults;
  modelHint?: ReactNode;
}): ReactNode {
  const { filings, filingIds } = form.values;
  return (
    <>
      <SelectField
        form={form}
        name="filings"
        label="10-Ks to score"
        options={[
          ["all", "All stored 10-Ks"],
          ["selected", "Selected stored 10-Ks"],
          ["tickers", "By ticker"],
        ]}
      />
      {filings === "selected" && (
        <FilingPicker
          selectedIds={splitList(filingIds)}
          onChange={(ids) => form.setValues({ filingIds: ids.join(" ") } as Partial<Values>)}
        />
      )}
      {filings === "tickers" && (
        <>
          <TextField form={form} name="tickers" label="Tickers" rows={2} hint={describeTickerSource(defaults)} />
          <TextField form={form} name="years" label="Years for each ticker" inputMode="numeric" />
        </>
      )}
      <TextField form={form} name="model" label="Model" hint={modelHint} autoCapitalize="none" />
      <TextField
        form={form}
        name="judge"
        label="Judge"
        hint="The model that marks each brief's quality."
        autoCapitalize="none"
      />
    </>
  );
}
