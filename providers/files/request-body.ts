// Parses the body of an upload on a worker thread.
import type { z } from "zod";
import { DomainError } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";

export function parseBody<Request>(body: ArrayBuffer, schema: z.ZodType<Request>, example: string): Request {
  let json: unknown;
  try {
    json = JSON.parse(Buffer.from(body).toString());
  } catch {
    throw new DomainError("invalid", `The body must be JSON, as in ${example}.`);
  }
  const request = schema.safeParse(json);
  if (!request.success) throw new DomainError("invalid", describeIssues(request.error));
  return request.data;
}
