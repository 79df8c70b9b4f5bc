// Converts errors to RFC 9457 problem documents.
import { STATUS_CODES } from "node:http";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { isConnectionFailure, DomainError, HTTP_STATUS_BY_KIND, type Advice } from "../domain/core/errors.ts";

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number(),
    detail: z.string(),
    reasons: z.array(z.string()),
    advice: z
      .object({ code: z.string(), id: z.string().optional() })
      .optional()
      .meta({ description: "What to do next, such as list-runs" }),
  })
  .meta({ description: "RFC 9457" });
export type Problem = z.infer<typeof problemSchema>;

export function buildProblemResponse(
  status: number,
  reasons: string[],
  headers: Record<string, string> = {},
  advice?: Advice,
): Response {
  const body: Problem = {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "",
    status,
    detail: reasons.join("\n"),
    reasons,
    advice,
  };
  return new Response(JSON.stringify(body), {
    status,
    headers: { "content-type": "application/problem+json", ...headers },
  });
}

export function toProblemResponse(error: Error, reportFault: (error: unknown) => void): Response {
  if (error instanceof DomainError)
    return buildProblemResponse(HTTP_STATUS_BY_KIND[error.kind], error.reasons, {}, error.advice);
  if (error instanceof HTTPException && error.status < 500) return buildProblemResponse(error.status, [error.message]);
  reportFault(error);
  if (isConnectionFailure(error))
    return buildProblemResponse(503, ["Postgres does not answer. It is safe to repeat the request."], {
      "retry-after": "2",
    });
  return buildProblemResponse(500, [
    "The server failed. Its log has the cause (`logs/server.log` in its home, or its terminal), and the health checks may find it.",
  ]);
}
