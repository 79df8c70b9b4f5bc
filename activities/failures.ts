// Converts errors to Temporal failures, which carry whether to retry.
import { ApplicationFailure } from "@temporalio/common";
import { DomainError, CapExceededError } from "../domain/core/errors.ts";
import { ModelError } from "../domain/llm/model.ts";
import { CAPPED_FAILURE_TYPE } from "../workflows/contracts.ts";

type Activity = (...args: never[]) => Promise<unknown>;

function toApplicationFailure(error: unknown): unknown {
  if (error instanceof DomainError) return ApplicationFailure.nonRetryable(error.message, error.name);
  if (error instanceof CapExceededError) return ApplicationFailure.nonRetryable(error.message, CAPPED_FAILURE_TYPE);
  if (!(error instanceof ModelError)) return error;
  const { message, name: type, retryable, retryAfterMs } = error;
  return ApplicationFailure.create({ message, type, nonRetryable: !retryable, nextRetryDelay: retryAfterMs });
}

/**
 * Wraps each activity so that it converts known errors with `toApplicationFailure`. Temporal retries any other error.
 */
export function wrapActivityErrors<Activities extends { [Name in keyof Activities]: Activity }>(
  activities: Activities,
): Activities {
  const wrapActivity =
    (activity: Activity): Activity =>
    (...args) =>
      activity(...args).catch((error: unknown) => Promise.reject(toApplicationFailure(error)));
  return Object.fromEntries(
    Object.entries<Activity>(activities).map(([name, activity]) => [name, wrapActivity(activity)]),
  ) as Activities;
}
