// Forms. Only the user's edits are kept, so untouched fields follow the current data, and edits survive navigation.
// A server's reason that starts with a field's name is shown at that field.
import { useId, type InputHTMLAttributes, type ReactNode } from "react";
import type { ResponseBody } from "../../api/app.ts";
import type { JsonResponse } from "../client.ts";
import { ApiError } from "../http.ts";
import { useAction, type Action, type ActionOptions } from "./action.tsx";
import { ErrorMessage } from "./components.tsx";
import { useDraft } from "./draft.ts";

type FormValues = Record<string, string | boolean>;

interface FormOptions<Values, Reply> extends ActionOptions<Values, Reply> {
  /** Names the draft. It includes the id of whatever the form is about. */
  draftKey: string;
  /** Each key is the name of the request's field, so that the server's errors find it. */
  defaults: Values;
  /** Keeps the edits after a successful submit. */
  keepsDraft?: boolean;
}

export interface FormState<Values, Data = unknown> extends Omit<Action<Values, Data>, "run"> {
  values: Values;
  setValues: (changes: Partial<Values>) => void;
  submit: () => void;
  errorsByField: Map<string, string>;
  /** The reasons that belong to no field. */
  generalError: Error | undefined;
}

function splitErrors(
  error: Error | null,
  fieldNames: readonly string[],
): Pick<FormState<never>, "errorsByField" | "generalError"> {
  const errorsByField = new Map<string, string>();
  const advice = error instanceof ApiError ? error.advice : undefined;
  const reasons = error instanceof ApiError ? error.reasons : error ? [error.message] : [];
  const generalReasons = reasons.filter((reason) => {
    const [, prefix = "", message = reason] = /^(\w+)(?:\.\w+)*: ([^]*)/.exec(reason) ?? [];
    const isPrefixed = fieldNames.includes(prefix);
    const name = isPrefixed
      ? prefix
      : advice?.code === "set-option"
        ? fieldNames.find((fieldName) => fieldName === advice.id)
        : undefined;
    if (name !== undefined)
      errorsByField.set(name, [errorsByField.get(name), isPrefixed ? message : reason].filter(Boolean).join(" "));
    return name === undefined;
  });
  return {
    errorsByField,
    generalError:
      generalReasons.length > 0
        ? new ApiError(error instanceof ApiError ? error.status : 0, generalReasons, advice)
        : undefined,
  };
}

export function useForm<Values extends FormValues, Reply extends JsonResponse>(
  options: FormOptions<Values, Reply>,
): FormState<Values, ResponseBody<Reply>> {
  const { draftKey, defaults, keepsDraft, onSuccess } = options;
  const [edits, setEdits] = useDraft<Partial<Values>>(`form ${draftKey}`);
  const { run, ...action } = useAction<Reply, Values>({
    ...options,
    onSuccess(data) {
      if (!keepsDraft) setEdits(undefined);
      onSuccess?.(data);
    },
  });
  const values = { ...defaults, ...edits };
  return {
    ...action,
    ...splitErrors(action.error, Object.keys(defaults)),
    values,
    setValues(changes) {
      setEdits({ ...edits, ...changes });
      if (action.error) action.reset();
    },
    submit: () => run(values),
  };
}

interface FormProps<Values> {
  form: FormState<Values>;
  submitLabel: string;
  /** More buttons, before the one that submits. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function Form<Values>({ form, submitLabel, actions, children }: FormProps<Values>): ReactNode {
  const hasFieldErrors = form.errorsByField.size > 0;
  return (
    <form className="stack" onSubmit={(event) => (event.preventDefault(), form.submit())}>
      {children}
      <ErrorMessage
        error={form.generalError ?? (hasFieldErrors ? "Correct the marked field, and try again." : undefined)}
      />
      <div className="row end">
        {actions}
        <button className="primary" aria-disabled={form.isPending}>
          {submitLabel}
        </button>
      </div>
    </form>
  );
}

interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string | undefined;
}

/** Lays out a control with its label, and its hint or error. A message such as "must be a date" continues the label. */
export function LabeledControl({
  label,
  hint,
  error,
  children,
}: {
  label: string;
  hint?: ReactNode;
  error?: string | undefined;
  children: (props: ControlProps) => ReactNode;
}): ReactNode {
  const id = useId();
  const message = error && /^(is|must|has)\b/.test(error) ? `This ${error.replace(/\.?$/, ".")}` : error;
  const note = message ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-invalid": error !== undefined, "aria-describedby": note ? `${id}-note` : undefined })}
      {note && (
        <small id={`${id}-note`} className={message ? "field-error" : undefined}>
          {note}
        </small>
      )}
    </div>
  );
}

interface FieldProps<Values> {
  form: FormState<Values>;
  name: keyof Values & string;
  label: string;
  hint?: ReactNode;
}

/** With `rows`, the control is a text area. */
export function TextField<Values>({
  form,
  name,
  label,
  hint,
  rows,
  ...input
}: FieldProps<Values> & { rows?: number } & Omit<InputHTMLAttributes<HTMLElement>, "form" | "name">): ReactNode {
  const binding = {
    ...input,
    value: form.values[name] as string,
    onChange: ({ target }: { target: { value: string } }): void =>
      form.setValues({ [name]: target.value } as Partial<Values>),
  };
  return (
    <LabeledControl label={label} hint={hint} error={form.errorsByField.get(name)}>
      {(control) => (rows ? <textarea rows={rows} {...binding} {...control} /> : <input {...binding} {...control} />)}
    </LabeledControl>
  );
}

export function SelectField<Values>({
  form,
  name,
  label,
  hint,
  options,
}: FieldProps<Values> & { options: readonly (readonly [value: string, label: string])[] }): ReactNode {
  return (
    <LabeledControl label={label} hint={hint} error={form.errorsByField.get(name)}>
      {(control) => (
        <select
          {...control}
          value={form.values[name] as string}
          onChange={({ target }) => form.setValues({ [name]: target.value } as Partial<Values>)}
        >
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </LabeledControl>
  );
}

export function CheckField<Values>({ form, name, label, hint }: FieldProps<Values>): ReactNode {
  const error = form.errorsByField.get(name);
  return (
    <div>
      <label className="check">
        <input
          type="checkbox"
          aria-invalid={error !== undefined}
          checked={form.values[name] as boolean}
          onChange={({ target }) => form.setValues({ [name]: target.checked } as Partial<Values>)}
        />
        {label}
      </label>
      {(error ?? hint) && <small className={error ? "field-error" : undefined}>{error ?? hint}</small>}
    </div>
  );
}

/** Returns the trimmed text, or undefined for an empty field, so that the server applies its default. */
export function toOptionalText(text: string): string | undefined {
  return text.trim() || undefined;
}

/** Removes the dollar sign and thousands separators of a typed amount. Anything else is left for the server to refuse. */
export function toDecimalText(text: string): string | undefined {
  const trimmed = text.trim().replace(/^\$\s*/, "");
  return (/^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(trimmed) ? trimmed.replaceAll(",", "") : trimmed) || undefined;
}

/** Text that is not a number is sent as it is, and the server refuses it at its field. `NaN` would be sent as null. */
export function toOptionalNumber(text: string): number | undefined {
  const decimal = toDecimalText(text);
  return decimal === undefined || !Number.isFinite(Number(decimal)) ? (decimal as never) : Number(decimal);
}
