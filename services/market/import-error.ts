// The error of a failed file import.
import { DomainError } from "../../domain/core/errors.ts";

const NOTHING_IMPORTED = "Nothing was imported.";

/** Adds `fileName` to a `DomainError`. Any other error is returned unchanged. */
export function toImportError(fileName: string, error: unknown): unknown {
  if (!(error instanceof DomainError)) return error;
  const { kind, message, advice } = error;
  const cause = `${fileName}: ${message}`;
  // Clients attach advice to the last reason.
  return new DomainError(kind, advice ? [NOTHING_IMPORTED, cause] : [cause, NOTHING_IMPORTED], advice);
}
