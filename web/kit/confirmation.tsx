// The dialog that asks before an action changes live state.
import { useEffect, useRef, useState, type ReactNode } from "react";

export interface Confirmation {
  /** A question, such as "Archive growth?". */
  title: string;
  /** What will happen, and what it costs. */
  message: ReactNode;
  /** The label of the button that confirms. */
  action: string;
}

type PendingConfirmation = Confirmation & { resolve: (isConfirmed: boolean) => void };

let showConfirmation: ((pending: PendingConfirmation) => void) | undefined;

/** Resolves to true if the user confirms. */
export function requestConfirmation(confirmation: Confirmation): Promise<boolean> {
  return new Promise((resolve) => showConfirmation?.({ ...confirmation, resolve }));
}

/** Rendered once, by the app. */
export function ConfirmationDialog(): ReactNode {
  const [pending, setPending] = useState<PendingConfirmation>();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    showConfirmation = setPending;
  }, []);
  useEffect(() => {
    if (pending) dialog.current?.showModal();
  }, [pending]);
  if (!pending) return null;
  const answer = (isConfirmed: boolean): void => (
    dialog.current?.close(),
    setPending(undefined),
    pending.resolve(isConfirmed)
  );
  return (
    <dialog
      ref={dialog}
      className="confirmation"
      role="alertdialog"
      aria-labelledby="confirmation-title"
      onCancel={() => answer(false)}
    >
      <div className="card">
        <h2 id="confirmation-title">{pending.title}</h2>
        <div>{pending.message}</div>
        <div className="row end">
          <button onClick={() => answer(false)}>Go back</button>
          <button className="primary" onClick={() => answer(true)}>
            {pending.action}
          </button>
        </div>
      </div>
    </dialog>
  );
}
