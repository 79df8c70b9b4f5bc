// The reviewer's questions on a proposal, and the box that asks one or requests a revision.
import { useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import type { Proposal, ProposalLine } from "../../domain/portfolio/proposal.ts";
import type { ProposalQuestion } from "../../domain/research/question.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCost, formatModelLabel } from "../format.ts";
import { useAction } from "../kit/action.tsx";
import { ErrorMessage, Notes } from "../kit/components.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import { JobState } from "../kit/job.tsx";
import { TextWithEvidence } from "../research/evidence.tsx";
import { describeEditError } from "./edits.ts";

const routes = api.proposals[":id"];
const MAX_QUESTION_LENGTH = 2_000;

/** The start of a question on `line`. It tells the agent which line is meant, and the page where to show the answer. */
function formatLinePrefix({ line, action, ticker }: ProposalLine): string {
  return `On line ${line} (${action} ${ticker}): `;
}

function Exchange({ exchange }: { exchange: ProposalQuestion }): ReactNode {
  const { id, question, answer, evidence, model, costUsd, notes = [] } = exchange;
  return (
    <div className="exchange">
      <p>
        <strong>You asked:</strong> {question}
      </p>
      {answer === undefined ? (
        <JobState job={exchange} />
      ) : (
        <>
          <TextWithEvidence text={answer} evidence={evidence} ownerId={id} />
          <Notes notes={notes} />
          <small>
            {formatModelLabel(model)} · {formatCost(costUsd)}
          </small>
        </>
      )}
    </div>
  );
}

/** With `line`, it has the questions on that line. Without it, it has those that no line shows. */
export function Questions({ proposal, line }: { proposal: Proposal; line?: ProposalLine }): ReactNode {
  const { id, status, lines, model } = proposal;
  const [, navigate] = useLocation();
  const prefix = line ? formatLinePrefix(line) : "";
  const query = useRead(["questions", id], () => routes.questions.$get(toIdParameter(id)), { watch: ["jobs"] });
  const costNotice = `This calls ${formatModelLabel(model)}, and may cost up to the persona's cap for one run.`;
  const form = useForm({
    draftKey: `question ${id} ${line?.line ?? ""}`,
    defaults: { question: "" },
    confirm: () => ({ title: "Ask the agent?", message: `${costNotice} The proposal does not change.`, action: "Ask" }),
    send: ({ question }, header) =>
      routes.questions.$post({ ...toIdParameter(id), header, json: { question: prefix + question } }),
  });
  const revise = useAction({
    confirm: () => ({
      title: "Revise the proposal?",
      message: `${costNotice} The revision replaces this proposal, and your edits are not carried over.`,
      action: "Revise",
    }),
    send: (comment: string, header) =>
      routes.revise.$post({ ...toIdParameter(id), header, json: { comment: prefix + comment } }),
    onSuccess: (run) => (form.setValues({ question: "" }), navigate(`/runs/${run.id}`)),
  });
  const [hasInitialDraft] = useState(form.values.question !== "");
  const isRevisable = status === "pending" || status === "empty";
  const linePrefixes = status === "pending" && lines.length > 1 ? lines.map(formatLinePrefix) : [];
  const exchanges = query.data?.filter(
    ({ question }) => (linePrefixes.find((text) => question.startsWith(text)) ?? "") === prefix,
  );
  const subject = line ? "about this line" : "the agent";
  return (
    <>
      {exchanges?.map((exchange) => (
        <Exchange key={exchange.id} exchange={{ ...exchange, question: exchange.question.slice(prefix.length) }} />
      ))}
      <details open={hasInitialDraft}>
        <summary>
          {isRevisable ? `Ask ${subject}, or have it ${line ? "revised" : "revise"}` : `Ask ${subject}`}
        </summary>
        <div className="checked">
          <Form
            form={form}
            submitLabel="Ask"
            actions={
              isRevisable && (
                <button
                  type="button"
                  disabled={form.values.question.trim() === ""}
                  aria-disabled={revise.isPending}
                  onClick={() => revise.run(form.values.question)}
                >
                  Revise the proposal
                </button>
              )
            }
          >
            <TextField
              form={form}
              name="question"
              label={isRevisable ? "Your question or comment" : "Your question"}
              rows={2}
              required
              maxLength={MAX_QUESTION_LENGTH - prefix.length}
            />
            <ErrorMessage error={describeEditError(revise.error) ?? query.error} />
          </Form>
        </div>
      </details>
    </>
  );
}
