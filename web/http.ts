// The typed REST client.
import { hc } from "hono/client";
import type { Api } from "../api/app.ts";
import type { Problem } from "../api/problems.ts";
import { PAGE_HEADER } from "../domain/core/page.ts";

export class ApiError extends Error {
  /** 0 if no response arrived. */
  readonly status: number;
  readonly reasons: string[];
  readonly advice: Problem["advice"];

  constructor(status: number, reasons: string[], advice?: Problem["advice"]) {
    super(reasons.join("\n"));
    this.status = status;
    this.reasons = reasons;
    this.advice = advice;
  }
}

export async function sendRequest(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  headers.set(PAGE_HEADER, "1");
  const response = await fetch(input, { ...init, headers }).catch(() => {
    throw new ApiError(0, ["The server does not answer."]);
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as Partial<Problem>;
  throw new ApiError(response.status, problem.reasons ?? [`The server answered ${response.status}.`], problem.advice);
}

export const api = hc<Api>("/", { fetch: sendRequest }).api;

export function toIdParameter(id: string): { param: { id: string } } {
  return { param: { id: encodeURIComponent(id) } };
}

/** `randomUUID` exists only on HTTPS and localhost. */
export function createIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
