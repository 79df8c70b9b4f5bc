// The card that cancels or resumes a job.
import type { ReactNode } from "react";
import type { Job } from "../../domain/core/job.ts";
import type { JsonResponse } from "../client.ts";
import { formatCost } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "./action.tsx";
import { Badge, Card, ErrorMessage, Notes } from "./components.tsx";
import { toDecimalText, useForm, TextField, Form } from "./form.tsx";

interface WorkControlsProps {
  work: Pick<Job, "id" | "costUsd" | "maxCostUsd"> & { status: string };
  cancel: () => Promise<JsonResponse>;
  resume: (maxCostUsd: string | undefined) => Promise<JsonResponse>;
}

/** Cancels a running run or job, or resumes one that has stopped, with a new cap if it needs one. */
export function WorkControls({
  work: { id, status, costUsd, maxCostUsd },
  cancel,
  resume,
}: WorkControlsProps): ReactNode {
  const form = useForm({
    draftKey: `resume ${id}`,
    defaults: { maxCostUsd: status === "capped" ? String(Math.max(1, Math.ceil(2 * Number(maxCostUsd)))) : maxCostUsd },
    confirm: (values) => ({
      title: "Resume it?",
      message: `It keeps the answers that it has paid for, which cost ${formatCost(costUsd)}. Its cap will be $${toDecimalText(values.maxCostUsd) ?? maxCostUsd} in all.`,
      action: "Resume",
    }),
    send: (values) => resume(toDecimalText(values.maxCostUsd)),
  });
  if (status === "running") {
    const confirmation = {
      title: "Cancel it?",
      message: "Its answers so far are kept, and you can resume it later.",
      action: "Cancel it",
    };
    return (
      <div className="row end">
        <ActionButton send={cancel} confirm={confirmation}>
          Cancel
        </ActionButton>
      </div>
    );
  }
  return (
    <Form form={form} submitLabel="Resume">
      <TextField
        form={form}
        name="maxCostUsd"
        label="Cap, in dollars"
        inputMode="decimal"
        hint="It includes what has been spent."
      />
    </Form>
  );
}

/** Shows an unfinished job's status, cost and reason. `children` describe its progress. */
export function JobState({ job, children }: { job: Job; children?: ReactNode }): ReactNode {
  const { id, status, reason, costUsd, maxCostUsd } = job;
  return (
    <Card title="Progress" aside={<Badge word={status} />}>
      {children}
      <p>
        It has spent {formatCost(costUsd)} of {formatCost(maxCostUsd)}.
      </p>
      {status === "cancelled" ? <Notes notes={[reason]} /> : <ErrorMessage error={reason} />}
      <WorkControls
        work={job}
        cancel={() => api.jobs[":id"].cancel.$post(toIdParameter(id))}
        resume={(cap) => api.jobs[":id"].resume.$post({ ...toIdParameter(id), json: { maxCostUsd: cap } })}
      />
    </Card>
  );
}
