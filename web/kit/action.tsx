// Sends a write at most once, after an optional confirmation.
import { useMutation } from "@tanstack/react-query";
import { useRef, type ReactNode } from "react";
import type { ResponseBody } from "../../api/app.ts";
import { useWrite, type JsonResponse } from "../client.ts";
import { ApiError, createIdempotencyKey } from "../http.ts";
import { ErrorMessage } from "./components.tsx";
import { requestConfirmation, type Confirmation } from "./confirmation.tsx";

/** Pass it as the request's `header`, where the route takes one. */
export type IdempotencyHeader = { "idempotency-key": string };

export interface ActionOptions<Input, Reply> {
  send: (input: Input, header: IdempotencyHeader) => Promise<Reply>;
  /** Required for whatever spends money or changes live state. It may fetch an estimate first, and throw its error. */
  confirm?: (input: Input) => Confirmation | undefined | Promise<Confirmation | undefined>;
  onSuccess?: (data: ResponseBody<Reply>) => void;
}

export interface Action<Input, Data> {
  run: (input: Input) => void;
  isPending: boolean;
  error: Error | null;
  /** The response of the last successful run. */
  data: Data | undefined;
  reset: () => void;
}

/** A run is ignored while another is pending. A retry after a lost response reuses its idempotency key. */
export function useAction<Reply extends JsonResponse, Input = void>({
  send,
  confirm,
  onSuccess,
}: ActionOptions<Input, Reply>): Action<Input, ResponseBody<Reply>> {
  const isRunning = useRef(false);
  const unanswered = useRef<{ input: string; key: string }>(undefined);
  const confirmation = useMutation({
    async mutationFn(input: Input) {
      const question = await confirm?.(input);
      return question === undefined || requestConfirmation(question);
    },
  });
  const write = useWrite(async (input: Input) => {
    const serialized = JSON.stringify(input) ?? "";
    const key = unanswered.current?.input === serialized ? unanswered.current.key : createIdempotencyKey();
    unanswered.current = undefined;
    return send(input, { "idempotency-key": key }).catch((error: unknown) => {
      if (error instanceof ApiError && (error.status === 0 || error.status >= 500))
        unanswered.current = { input: serialized, key };
      throw error;
    });
  }, onSuccess);

  async function runOnce(input: Input): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    write.reset();
    try {
      if (await confirmation.mutateAsync(input)) await write.mutateAsync(input);
    } catch {
      // The two mutations hold their errors.
    } finally {
      isRunning.current = false;
    }
  }

  return {
    run: (input) => void runOnce(input),
    isPending: write.isPending || confirmation.isPending,
    error: confirmation.error ?? write.error,
    data: write.data,
    reset: () => (confirmation.reset(), write.reset()),
  };
}

interface ActionButtonProps<Reply> {
  send: (header: IdempotencyHeader) => Promise<Reply>;
  confirm?: Confirmation;
  onSuccess?: (data: ResponseBody<Reply>) => void;
  className?: string;
  disabled?: boolean;
  children: ReactNode;
}

export function ActionButton<Reply extends JsonResponse>({
  send,
  confirm,
  onSuccess,
  className,
  disabled,
  children,
}: ActionButtonProps<Reply>): ReactNode {
  const action = useAction({ send: (_input: void, header) => send(header), confirm: () => confirm, onSuccess });
  return (
    <>
      {/* `aria-disabled` keeps the focus on the button, to which the dialog returns it. */}
      <button
        type="button"
        className={className}
        disabled={disabled}
        aria-disabled={action.isPending}
        onClick={() => action.run()}
      >
        {children}
      </button>
      <ErrorMessage error={action.error} />
    </>
  );
}
