// Words the validation errors of a request for a person. zod's default messages name types and operators.
import type { z } from "zod";
import { describeIssues } from "../domain/core/schema.ts";

const DEFAULT_MESSAGE_PATTERN = /^(Too (big|small)|Invalid )/;
const TYPE_NAMES: Record<string, string> = {
  number: "a number",
  int: "a whole number",
  string: "text",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};
const UNIT_NAMES: Record<string, string> = { string: "characters", array: "items" };

function describeBound(issue: z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig): string {
  const isMinimum = issue.code === "too_small";
  const limit = isMinimum ? issue.minimum : issue.maximum;
  const unit = UNIT_NAMES[issue.origin];
  if (unit && isMinimum && limit === 1) return "must not be empty";
  const relation = issue.inclusive === false ? (isMinimum ? "above" : "below") : isMinimum ? "at least" : "at most";
  return unit
    ? `must have ${relation} ${limit.toLocaleString("en-US")} ${unit}`
    : `must be ${relation} ${limit.toLocaleString("en-US")}`;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  if (!DEFAULT_MESSAGE_PATTERN.test(issue.message)) return issue.message;
  if (issue.code === "too_small" || issue.code === "too_big") return describeBound(issue);
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code !== "invalid_type") return "is not valid";
  return issue.message.endsWith("received undefined")
    ? "is required"
    : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
}

/** Each reason starts with the path of its field, by which the dashboard shows it at that field. */
export function describeRequestIssues({ issues }: z.core.$ZodError): string[] {
  return describeIssues({ issues: issues.map((issue) => ({ ...issue, message: describeIssue(issue) })) });
}
