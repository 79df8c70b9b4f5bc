// The expected error type, with its HTTP status, and helpers that read any error.
export const HTTP_STATUS_BY_KIND = {
  invalid: 422,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  unavailable: 503,
};
export type DomainErrorKind = keyof typeof HTTP_STATUS_BY_KIND;

/** Any other status maps to `unavailable`, because it is not caused by the request. */
export function getErrorKind(status: number): DomainErrorKind {
  return (
    (Object.keys(HTTP_STATUS_BY_KIND) as DomainErrorKind[]).find((kind) => HTTP_STATUS_BY_KIND[kind] === status) ??
    "unavailable"
  );
}

/** A suggested action for an error. Each client renders it: the CLI as a command, the dashboard as a control. */
export interface Advice {
  code:
    | "list-runs"
    | "list-proposals"
    | "list-kalshi-proposals"
    | "list-backtests"
    | "list-filing-jobs"
    | "list-optimizations"
    | "list-skills"
    | "list-prices"
    | "add-portfolio"
    | "restore-portfolio"
    | "cancel-run"
    | "reject-proposal"
    | "import-prices"
    | "set-up-model"
    | "set-option";
  /** The run, proposal or portfolio that the action applies to. For `set-option`, the name of the request's field. */
  id?: string;
}

/** An expected error whose message tells the user what to correct. Any other thrown value is a defect. */
export class DomainError extends Error {
  override readonly name = "DomainError";
  readonly kind: DomainErrorKind;
  readonly reasons: string[];
  readonly advice: Advice | undefined;

  constructor(kind: DomainErrorKind, reasons: string | string[], advice?: Advice) {
    const reasonList = typeof reasons === "string" ? [reasons] : reasons;
    super(reasonList.join("\n"));
    this.kind = kind;
    this.reasons = reasonList;
    this.advice = advice;
  }
}

/** A model call does not fit a spending cap. The work ends as `capped`, and can be resumed with a higher cap. */
export class CapExceededError extends Error {}

/** Returns `error` and its chain of causes, outermost first, up to 8 items. */
export function listErrorCauses(error: unknown): { message?: unknown; code?: unknown }[] {
  const chain: object[] = [];
  for (let cause = error; typeof cause === "object" && cause !== null && chain.length < 8;) {
    chain.push(cause);
    cause = "cause" in cause ? cause.cause : undefined;
  }
  return chain;
}

/** Joins the messages of `error` and its causes. `fetch`, for example, reports the reason only in `cause`. */
export function getErrorMessage(error: unknown): string {
  const messages = listErrorCauses(error).map((cause) => cause.message || cause.code);
  const uniqueMessages = new Set(messages.filter((message) => typeof message === "string"));
  return uniqueMessages.size > 0 ? [...uniqueMessages].join(": ") : String(error);
}

export function createKeyReuseError(): DomainError {
  return new DomainError("invalid", "This idempotency key was used before, with other content. Send a new key.");
}

/** Resolves to a `DomainError` instead of rejecting with it. Any other error is thrown. */
export function catchDomainError<Value>(promise: Promise<Value>): Promise<Value | DomainError> {
  return promise.catch((error: unknown) => (error instanceof DomainError ? error : Promise.reject(error)));
}

/** SQLSTATE class 08, the SQLSTATEs of a server shutdown or start-up, and socket error codes. */
const CONNECTION_ERROR_CODES = /^(08...|57P0[1-3]|ECONNREFUSED|ECONNRESET|EPIPE)$/;

export function isConnectionFailure(error: unknown): boolean {
  return listErrorCauses(error).some(
    ({ code, message }) =>
      CONNECTION_ERROR_CODES.test(String(code)) ||
      /^(Connection terminated|Client has encountered a connection error|timeout exceeded when trying to connect)/.test(
        String(message),
      ),
  );
}
