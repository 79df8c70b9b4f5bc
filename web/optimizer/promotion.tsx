// The controls that change the active skills version.
import type { ReactNode } from "react";
import { api, toIdParameter } from "../http.ts";
import { ActionButton, useAction } from "../kit/action.tsx";
import { Badge, ErrorMessage } from "../kit/components.tsx";
import { formatVersionName, useVersion, VersionName } from "../filings/version-name.tsx";

/** Shows a badge instead of the button if version `id` is active. */
export function PromoteButton({ id }: { id: string }): ReactNode {
  const { data: version, error } = useVersion(id);
  if (!version) return <ErrorMessage error={error} />;
  if (version.active) return <Badge word="active" />;
  return (
    <ActionButton
      className="primary"
      send={() => api.skills[":id"].promote.$post(toIdParameter(id))}
      confirm={{
        title: "Promote this version?",
        message: `New briefs and evaluations will use “${formatVersionName(version)}”. Existing briefs stay as they are, and you can roll back.`,
        action: "Promote it",
      }}
    >
      Promote
    </ActionButton>
  );
}

/** The server refuses the rollback if another version was activated after the dialog opened. */
export function RollbackButton(): ReactNode {
  const { data: version, error } = useVersion("active");
  // The ids are the action's input, so a live update cannot change them while the dialog is open.
  const rollback = useAction({
    confirm: ({ rollbackId }: { activeId: string; rollbackId: string }) => ({
      title: "Undo the last promotion?",
      message: (
        <>
          New briefs and evaluations will use “<VersionName id={rollbackId} />” again.
        </>
      ),
      action: "Undo it",
    }),
    send: ({ activeId }) => api.skills.rollback.$post({ query: { from: activeId } }),
  });
  const input = version?.rollbackId && { activeId: version.id, rollbackId: version.rollbackId };
  return (
    <div className="row end">
      <ErrorMessage error={rollback.error ?? error} />
      {input && (
        <button type="button" aria-disabled={rollback.isPending} onClick={() => rollback.run(input)}>
          Roll back
        </button>
      )}
    </div>
  );
}
