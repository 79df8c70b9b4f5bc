// The form that edits, approves or rejects a pending stock proposal.
import type { ReactNode } from "react";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import type { LineEdit } from "../../domain/review/decision.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCount, formatMoney } from "../format.ts";
import { useAction } from "../kit/action.tsx";
import { Disclosure, Notes, ErrorMessage, useDebouncedValue } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import { LabeledControl, toOptionalText } from "../kit/form.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { LazyDetails } from "../research/evidence.tsx";
import { describeEditError, parseLineEdit } from "./edits.ts";
import { ReviewLine } from "./line.tsx";
import { Questions } from "./questions.tsx";
import { AgentExtras, Sources } from "./proposal-details.tsx";

interface DecisionInput {
  action: "approve" | "reject";
  reason: string | undefined;
  lines?: LineEdit[];
  quotes?: Record<string, string>;
}

export function Decision({ proposal }: { proposal: Proposal }): ReactNode {
  const { id, portfolioId, lines } = proposal;
  const [edits = {}, setEdits] = useDraft<Record<number, LineEdit>>(`edits ${id}`);
  const [reason = "", setReason] = useDraft<string>(`reason ${id}`);
  const parsedEdits = lines.map((line) => parseLineEdit(line, edits[line.line]));
  const hasFieldErrors = parsedEdits.some(({ isValid }) => !isValid);
  // A line with an invalid field is left out of the preview, so that the other lines keep current figures.
  const lineEdits = parsedEdits.map(({ request, isValid }) => (isValid ? request : { line: request.line, skip: true }));
  const editsJson = JSON.stringify(lineEdits);
  const debouncedEditsJson = useDebouncedValue(editsJson);
  const previewQuery = useRead(
    ["trial", id, debouncedEditsJson],
    () => api.proposals[":id"].trial.$post({ ...toIdParameter(id), json: { lines: JSON.parse(debouncedEditsJson) } }),
    { steady: true, watch: [{ table: "portfolios", id: portfolioId }, "price_series", "home_state"] },
  );
  const preview = previewQuery.data;
  const decide = useAction({
    send({ action, ...json }: DecisionInput, header) {
      const request = { ...toIdParameter(id), header };
      return action === "reject"
        ? api.proposals[":id"].reject.$post({ ...request, json })
        : api.proposals[":id"].approve.$post({ ...request, json });
    },
  });
  function approveProposal(): void {
    const quotes = Object.fromEntries(
      preview?.lines.flatMap(({ ticker, price }) => (price ? [[ticker, price]] : [])) ?? [],
    );
    decide.run({ action: "approve", reason: toOptionalText(reason), lines: lineEdits, quotes });
  }
  const isBusy = decide.isPending || decide.data !== undefined;
  // Allow approval only when the displayed preview matches the current edits.
  const canApprove =
    !hasFieldErrors &&
    editsJson === debouncedEditsJson &&
    !previewQuery.isPlaceholderData &&
    !previewQuery.isError &&
    preview?.reasons.length === 0;
  const refusalReasons = hasFieldErrors ? [] : (preview?.reasons ?? []);
  const includedLineCount = lines.filter(({ line }) => !edits[line]?.skip).length;
  const opposingCase = preview?.opposingCase;
  return (
    <>
      {lines.map((line) => (
        <ReviewLine
          key={line.line}
          proposed={line}
          runId={proposal.runId}
          edit={edits[line.line]}
          trial={preview}
          onEdit={(change) => setEdits({ ...edits, [line.line]: { ...edits[line.line], line: line.line, ...change } })}
        >
          {proposal.runId && lines.length > 1 && <Questions proposal={proposal} line={line} />}
        </ReviewLine>
      ))}
      <div className="line">
        {opposingCase ? (
          <LazyDetails
            summary={opposingCase.step === "analyze" ? "The analysis, for and against" : "The opposing case, in full"}
          >
            <Markdown text={opposingCase.text} />
          </LazyDetails>
        ) : (
          preview && <p className="muted">Simple mode hears no opposing case.</p>
        )}
        <Sources sources={proposal.sources} />
        {proposal.missing.length > 0 && (
          <Disclosure summary="What the brief lacked" text={proposal.missing.join("\n")} />
        )}
        <AgentExtras proposal={proposal} />
      </div>
      <Notes
        notes={[
          ...proposal.notes,
          (hasFieldErrors || refusalReasons.some((text) => text.startsWith("Line "))) &&
            "To approve, first correct or skip each line with a problem.",
          ...refusalReasons.filter((text) => !text.startsWith("Line ")),
          decide.data && "statusUrl" in decide.data && "Your decision is recorded, and waits for a worker.",
        ]}
      />
      <LabeledControl label="Reason (optional, and the agent will read it)">
        {(control) => (
          <input {...control} value={reason} maxLength={2_000} onChange={({ target }) => setReason(target.value)} />
        )}
      </LabeledControl>
      <ErrorMessage error={describeEditError(decide.error ?? (isBusy ? null : previewQuery.error))} />
      <footer className="decide">
        <span>
          <small>Cash after</small>
          <strong>{formatMoney(hasFieldErrors ? null : preview?.cashAfter, preview?.currency)}</strong>
        </span>
        <button disabled={isBusy} onClick={() => decide.run({ action: "reject", reason: toOptionalText(reason) })}>
          Reject
        </button>
        <button className="primary" disabled={isBusy || !canApprove} onClick={approveProposal}>
          Approve {formatCount(includedLineCount, "trade")}
        </button>
      </footer>
    </>
  );
}
