// Converts what a reviewer typed on a line to the edit that the server takes.
import type { ProposalLine } from "../../domain/portfolio/proposal.ts";
import type { LineEdit } from "../../domain/review/decision.ts";
import { toDecimalText } from "../kit/form.tsx";

export const NUMBER_FIELD_LABELS = { quantity: "Quantity", stopLossPrice: "Stop", takeProfitPrice: "Target" };
export type NumberField = keyof typeof NUMBER_FIELD_LABELS;

interface ParsedLineEdit {
  /** Omits the invalid fields. */
  request: LineEdit;
  errors: Partial<Record<NumberField, string>>;
  isValid: boolean;
}

/** The fields of a skipped line are neither validated nor sent. */
export function parseLineEdit(proposed: ProposalLine, edit: LineEdit | undefined): ParsedLineEdit {
  const { line } = proposed;
  if (edit?.skip) return { request: { line, skip: true }, errors: {}, isValid: true };
  const request: LineEdit = { line, ticker: edit?.ticker, confirm: edit?.confirm };
  const errors: ParsedLineEdit["errors"] = {};
  for (const field of Object.keys(NUMBER_FIELD_LABELS) as NumberField[]) {
    const text = edit?.[field];
    if (text === undefined || (text.trim() === "" && proposed[field] === null)) continue;
    const decimal = (toDecimalText(text) ?? "").replace(/^\./, "0.").replace(/\.$/, "");
    if (/^\d+(\.\d+)?$/.test(decimal) && Number(decimal) > 0) request[field] = decimal;
    else errors[field] = "Enter a number above zero, such as 12.5.";
  }
  return { request, errors, isValid: Object.keys(errors).length === 0 };
}

/** Replaces the request's paths in the message of `error` by labels. A request has one edit for each line, in order. */
export function describeEditError(error: Error | null): string | undefined {
  const labels: Record<string, string> = { ...NUMBER_FIELD_LABELS, ticker: "Ticker" };
  return error?.message
    .replace(
      /^lines\.(\d+)\.(\w+):/gm,
      (_, index: string, field: string) => `${labels[field] ?? "Edit"} of line ${Number(index) + 1}:`,
    )
    .replace(/^(reason|comment):/gm, "Your $1:");
}
