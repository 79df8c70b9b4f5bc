// The pages that create and edit a persona.
import { useEffect, useRef, useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { MAX_STATE_BYTES } from "../../domain/portfolio/limits.ts";
import { useRead } from "../client.ts";
import { buildPortfolioPath, formatCount } from "../format.ts";
import { api } from "../http.ts";
import { Card, ErrorMessage, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { requestConfirmation } from "../kit/confirmation.tsx";
import { useDraft } from "../kit/draft.ts";
import { FileField, readTextFile } from "../kit/files.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import "../styles/portfolio.css";
import { PersonaPreview, usePersonaCheck } from "./persona-check.tsx";
import { usePortfolio, type Portfolio, type SaveState } from "./shared.tsx";
import { VersionDiff, Versions } from "./versions.tsx";
import type { LineProblem, YamlEditorHandle } from "./yaml-editor.tsx";
import { defineLazyComponent } from "../kit/lazy.tsx";

const YamlEditor = defineLazyComponent(() => import("./yaml-editor.tsx"));

const PERSONA_TEMPLATE = `name: Quality growth
strategy_prompt: |
  Buy profitable companies whose revenue grows over 15% a year.
  Sell when growth stalls.
initial_amount: 10000
watchlist: [MSFT, NVDA]
run_frequency: weekly # daily, weekly, monthly or manual
agent_mode: research # simple, debate or research
# Other providers need llm_model: openai, anthropic, gemini,
# openrouter, deepseek, xai, groq, mistral, azure or ollama
llm_provider: mock
`;

interface Draft {
  yaml: string;
  /** The persona version that the edit is based on. The server rejects the save if a newer version exists. */
  baseVersion?: number | undefined;
}

/** A draft survives navigation in its tab, but not the closing of that tab. */
function useUnloadWarning(isEnabled: boolean): void {
  useEffect(() => {
    const preventUnload = (event: Event): void => event.preventDefault();
    if (isEnabled) addEventListener("beforeunload", preventUnload);
    return () => removeEventListener("beforeunload", preventUnload);
  }, [isEnabled]);
}

function ProblemList({
  problems,
  onSelectLine,
}: {
  problems: LineProblem[];
  onSelectLine: (line: number) => void;
}): ReactNode {
  if (problems.length === 0) return null;
  return (
    <>
      <ul className="persona-problems" aria-label="Problems">
        {problems.map(({ line, severity, message }, index) => (
          <li key={index} className={severity}>
            {line !== undefined && (
              <button type="button" className="link" onClick={() => onSelectLine(line)}>
                Line {line}
              </button>
            )}
            <span>{message}</span>
          </li>
        ))}
      </ul>
      {problems.some(({ severity }) => severity === "warning") && (
        <small>
          A ticker with no price cannot be traded. Check its spelling, or <Link href="/prices">see the prices</Link>.
        </small>
      )}
    </>
  );
}

function Editor({ portfolio }: { portfolio?: Portfolio }): ReactNode {
  const [, navigate] = useLocation();
  const editor = useRef<YamlEditorHandle>(null);
  const [stateFile, setStateFile] = useState<File>();
  const [draft, setDraft] = useDraft<Draft>(`persona ${portfolio?.id ?? ""}`);
  const saved = { yaml: portfolio?.yaml ?? PERSONA_TEMPLATE, baseVersion: portfolio?.personaVersion };
  const { yaml, baseVersion } = draft ?? saved;
  const isEdited = yaml !== saved.yaml;
  const hasConflict = isEdited && baseVersion !== saved.baseVersion;
  const check = usePersonaCheck(yaml, portfolio?.id);
  const fields = useRead(["persona fields"], () => api.personas.fields.$get());
  const errorCount = check.problems.filter(({ severity }) => severity === "error").length;
  const warningCount = check.problems.length - errorCount + check.notes.length;
  useUnloadWarning(isEdited);
  const form = useForm({
    draftKey: `persona id ${portfolio?.id ?? ""}`,
    defaults: { id: "" },
    confirm: () =>
      portfolio && {
        title: `Save a new version of ${portfolio.name}?`,
        message: "Later runs use the new text, scheduled ones too. The ledger and the old versions are kept.",
        action: "Save",
      },
    async send({ id }, header) {
      const { errors } = await (await api.personas.check.$post({ json: { yaml } })).json();
      if (errors.length > 0) throw new Error("Nothing was saved. Correct the persona's errors first.");
      const state = stateFile && (await readTextFile(stateFile, MAX_STATE_BYTES));
      const json = portfolio
        ? { id: portfolio.id, yaml, baseVersion: isEdited ? baseVersion : saved.baseVersion }
        : { id: id.trim(), yaml, state, onlyNew: true };
      return api.portfolios.$post({ json, header });
    },
    onSuccess({ id, notes, personaVersion }) {
      setDraft(undefined);
      const state: SaveState = { notes: [`Version ${personaVersion} is saved.`, ...notes] };
      navigate(buildPortfolioPath(id), { state });
    },
  });

  function updateDraft(nextDraft: Draft): void {
    setDraft(nextDraft.yaml === saved.yaml ? undefined : nextDraft);
    if (form.error) form.reset();
  }

  async function replaceText(text: string): Promise<void> {
    const confirmation = {
      title: "Discard your unsaved text?",
      message: "The editor's text is replaced.",
      action: "Discard",
    };
    if (!isEdited || (await requestConfirmation(confirmation))) updateDraft({ ...saved, yaml: text });
  }

  return (
    <div className="columns persona-columns">
      <Card
        title="Persona"
        aside={
          <span className="row" role="status">
            {isEdited && <span className="badge">Unsaved changes</span>}
            {check.isCurrent && (
              <span className={`badge ${errorCount ? "bad" : warningCount ? "wait" : "good"}`}>
                {errorCount
                  ? formatCount(errorCount, "error")
                  : warningCount
                    ? formatCount(warningCount, "warning")
                    : "Valid"}
              </span>
            )}
          </span>
        }
      >
        <Form
          form={form}
          submitLabel={portfolio ? "Save a new version" : "Create"}
          actions={
            isEdited && (
              <button type="button" onClick={() => void replaceText(saved.yaml)}>
                Discard my edit
              </button>
            )
          }
        >
          {!portfolio && (
            <TextField
              form={form}
              name="id"
              label="Id"
              hint="A short, permanent name for its address."
              required
              maxLength={80}
              placeholder="growth"
            />
          )}
          <div className="field">
            <span>YAML</span>
            <YamlEditor
              fallback={<div className="loading yaml-editor" />}
              ref={editor}
              value={yaml}
              onChange={(text) => updateDraft({ yaml: text, baseVersion: isEdited ? baseVersion : saved.baseVersion })}
              problems={check.isCurrent ? check.problems : undefined}
              fields={fields.data ?? []}
            />
            <small>
              Keys and choices are suggested as you type.<span className="wide"> Ctrl+Space lists them all.</span>
            </small>
          </div>
          <ProblemList problems={check.problems} onSelectLine={(line) => editor.current?.focusLine(line)} />
          <ErrorMessage error={check.error ?? fields.error} />
          <Notes notes={check.notes} />
          {portfolio && hasConflict && (
            <div className="stack">
              <ErrorMessage
                error={`Version ${portfolio.personaVersion} was saved after you began to edit version ${baseVersion}. Your text would change it as follows.`}
              />
              <VersionDiff version={portfolio.personaVersion} yaml={portfolio.yaml} editorYaml={yaml} />
              <div className="row end">
                <button type="button" onClick={() => updateDraft({ ...saved, yaml })}>
                  Keep my text
                </button>
              </div>
            </div>
          )}
          {!portfolio && (
            <FileField
              label="State file (optional)"
              hint="Starts with the cash, holdings and trades in a JSON export, or in a FinTradeAgent state file."
              accept=".json,.gz"
              onChange={([file]) => (setStateFile(file), form.reset())}
            />
          )}
        </Form>
      </Card>
      <div className="stack">
        <PersonaPreview yaml={yaml} portfolioId={portfolio?.id} isValid={check.isCurrent && errorCount === 0} />
        {portfolio && (
          <Versions
            id={portfolio.id}
            currentVersion={portfolio.personaVersion}
            editorYaml={yaml}
            onRestore={(text) => void replaceText(text)}
          />
        )}
      </div>
    </div>
  );
}

export function NewPersonaPage(): ReactNode {
  return (
    <Page title="New persona" subtitle="A paid model's schedule starts paused.">
      <Editor />
    </Page>
  );
}

export function PersonaEditPage({ id }: { id: string }): ReactNode {
  return (
    <QueryBoundary query={usePortfolio(id)}>
      {(portfolio) => (
        <Page
          title={`Edit ${portfolio.name}`}
          subtitle="Each save adds a version. The ledger is kept."
          aside={
            <Link className="button" href={buildPortfolioPath(id)}>
              Portfolio
            </Link>
          }
        >
          <Editor portfolio={portfolio} />
        </Page>
      )}
    </QueryBoundary>
  );
}
