// Sends model requests within the budget, stores every response, and reuses stored responses for repeated requests.
import pLimit, { type LimitFunction } from "p-limit";
import pRetry from "p-retry";
import type { Prompts } from "../agents/deliberation/turn.ts";
import type { ModelClient } from "../agents/llm/model-client.ts";
import type { ModelClientFactory } from "../agents/llm/generate-object.ts";
import type { Changes } from "../db/changes.ts";
import type { Db } from "../db/database.ts";
import { getJobBudget, type JobRow } from "../db/jobs.ts";
import {
  reserveCall,
  settleCall,
  markAbandonedCallsLost,
  markStepCallsLost,
  type Reservation,
  type CallSettlement,
} from "../db/llm/budget.ts";
import { listAttempts, markUnusable } from "../db/llm/calls.ts";
import { getErrorMessage, CapExceededError } from "../domain/core/errors.ts";
import { stripControlCharacters } from "../domain/core/text.ts";
import type { Budget } from "../domain/deliberation/deliberation.ts";
import { normalizeSources } from "../domain/llm/answer.ts";
import { computeCostBound, computeCost } from "../domain/llm/cost.ts";
import {
  ModelError,
  formatStoredPrompt,
  splitModelName,
  normalizeCost,
  normalizeUsage,
  type Model,
  type ModelProvider,
  type ModelRequest,
  type Provider,
  type Reply,
} from "../domain/llm/model.ts";
import { getBudgetMonth } from "../domain/llm/spend.ts";

const RESERVATION_WAIT_MS = 2_000;
const STORE_ATTEMPTS = 60;

/** Long enough for an overloaded vendor to recover, because a failed run wastes its billed responses. */
const FIRST_BACKOFF_MS = 2_000;
const MAX_BACKOFF_MS = 60_000;

export interface LlmDependencies {
  db: Db;
  changes: Changes;
  now: () => Date;
  providers: Record<Provider, ModelProvider>;
  prompts: Prompts;
  monthlyBudgetUsd: string;
  /** The maximum number of attempts per model call. */
  modelAttempts: number;
  /** Aborted on service shutdown. */
  shutdownSignal: AbortSignal;
}

/**
 * Identifies the origin of model calls. Stored responses are keyed by `deliberationId`, `step` and the request's part.
 */
export interface Caller {
  deliberationId: string;
  step: string;
  role: string;
  portfolioId: string | null;
  budget: Budget;
  model: Model;
}

function getProvider({ providers }: LlmDependencies, model: Model): ModelProvider {
  return providers[splitModelName(model.name).provider];
}

export function canSearchWithJson(dependencies: LlmDependencies, model: Model): boolean {
  return getProvider(dependencies, model).search === "always";
}

const queues = new Map<string, LimitFunction>();

/** Runs `call` in a per-`scope` queue of this worker, so that at most `concurrency` calls poll for a reservation. */
async function runWithConcurrencyLimit<Result>(
  { scope, concurrency }: Budget,
  call: () => Promise<Result>,
): Promise<Result> {
  if (concurrency === undefined) return call();
  const queue = queues.get(scope) ?? pLimit(concurrency);
  queues.set(scope, queue);
  return queue(async () => {
    try {
      return await call();
    } finally {
      if (queue.activeCount + queue.pendingCount === 1) queues.delete(scope);
    }
  });
}

/**
 * Parses `raw`. A body that is not in the vendor's format throws a `ModelError`, and is not treated as a model answer
 * to repair.
 */
function readReply(provider: ModelProvider, model: Model, raw: unknown): Reply {
  try {
    const reply = provider.read(raw);
    return {
      ...reply,
      text: stripControlCharacters(reply.text),
      usage: normalizeUsage(reply.usage),
      costUsd: normalizeCost(reply.costUsd),
    };
  } catch {
    const message = `The response from ${model.name} is not in the vendor's format. Check the base URL and any proxy.`;
    throw new ModelError(message, { possiblyBilled: true });
  }
}

function computeFailureCost(error: unknown, { rates }: Model, reservedUsd: string): CallSettlement {
  if (!(error instanceof ModelError)) return { status: "failed", costUsd: "0" };
  const usage = normalizeUsage(error.usage);
  if (usage) return { status: "failed", costUsd: computeCost(usage, rates).toFixed(), ...usage };
  return error.possiblyBilled ? { status: "lost", costUsd: reservedUsd } : { status: "failed", costUsd: "0" };
}

/**
 * Creates the client through which all model calls are made. It reuses stored responses, reserves each call's maximum
 * cost, and records its actual cost.
 */
export async function createModelClient(
  dependencies: LlmDependencies,
  caller: Caller,
  signal: AbortSignal,
): Promise<ModelClient> {
  const { db, changes, now, prompts, monthlyBudgetUsd, modelAttempts } = dependencies;
  const { budget, model, ...identity } = caller;
  const provider = getProvider(dependencies, model);
  const previousAttempts = await listAttempts(db, caller.deliberationId, caller.step);
  if (previousAttempts.some(({ status }) => status === "reserved"))
    await markStepCallsLost(db, caller.deliberationId, caller.step);

  /** Returns the call's id, or undefined if another worker has stored an answer since `previousAttempts` was read. */
  async function reserveBudget(part: string, request: ModelRequest, reservedUsd: string): Promise<number | undefined> {
    const knownAnswerCount = previousAttempts.filter(
      (attempt) => attempt.part === part && attempt.status === "answered",
    ).length;
    const call = { ...identity, part, model: model.name, reservedUsd, prompt: formatStoredPrompt(request) };
    const tryReserve = (): Promise<Reservation> => {
      signal.throwIfAborted();
      return reserveCall(db, { ...call, month: getBudgetMonth(now()) }, budget, monthlyBudgetUsd, knownAnswerCount);
    };
    for (;;) {
      const reservation = await changes.watch(
        [{ table: "spending" }, { table: "model_calls", id: budget.scope }],
        RESERVATION_WAIT_MS,
        tryReserve,
        (result) => !("waiting" in result),
      );
      if ("callId" in reservation) return reservation.callId;
      if ("answered" in reservation) return undefined;
      if ("capped" in reservation) throw new CapExceededError(reservation.capped);
      await markAbandonedCallsLost(db);
    }
  }

  /**
   * Calls `settleCall` up to `STORE_ATTEMPTS` times, 1 s apart, so that a database restart does not lose a billed
   * response.
   */
  function storeCallResult(callId: number, settlement: CallSettlement): Promise<void> {
    const options = { retries: STORE_ATTEMPTS - 1, minTimeout: 1_000, factor: 1 };
    return pRetry(() => settleCall(db, callId, settlement), {
      ...options,
      shouldRetry: () => !dependencies.shutdownSignal.aborted,
    });
  }

  /** Returns undefined if the request is not retried. `attemptCount` counts the attempts before the one that failed. */
  function computeRetryDelayMs(error: unknown, attemptCount: number): number | undefined {
    if (!(error instanceof ModelError) || !error.retryable || attemptCount + 1 >= modelAttempts) return undefined;
    return error.retryAfterMs ?? Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 3 ** attemptCount);
  }

  async function sendModelRequest(
    part: string,
    request: ModelRequest,
    attemptCount: number,
  ): Promise<{ reply: Reply; raw: unknown }> {
    const reservedUsd = computeCostBound(request).toFixed();
    const callId = await reserveBudget(part, request, reservedUsd);
    if (callId === undefined) {
      const attempts = await listAttempts(db, caller.deliberationId, caller.step);
      const raw = attempts.findLast((attempt) => attempt.part === part && attempt.status === "answered")?.raw;
      return { raw, reply: readReply(provider, model, raw) };
    }
    const startTimeMs = performance.now();
    const measureLatency = (): { latencyMs: number } => ({ latencyMs: Math.round(performance.now() - startTimeMs) });
    // A request in flight is billed anyway, so a cancellation lets it finish. Only a streamed dialogue is aborted,
    // because its user has interrupted it.
    const { raw, reply } = await provider
      .send(request, request.dialogue?.onText ? signal : dependencies.shutdownSignal)
      .then((response) => ({ raw: response, reply: readReply(provider, model, response) }))
      .catch(async (error: unknown) => {
        const retryDelayMs = computeRetryDelayMs(error, attemptCount);
        await storeCallResult(callId, {
          ...computeFailureCost(error, model, reservedUsd),
          error: getErrorMessage(error),
          retryAt: retryDelayMs === undefined ? null : new Date(Date.now() + retryDelayMs),
          ...measureLatency(),
        });
        throw error;
      });
    // If the vendor reports neither cost nor usage, the call is billed at its reservation.
    const costUsd = reply.costUsd ?? (reply.usage ? computeCost(reply.usage, model.rates).toFixed() : reservedUsd);
    const answer = {
      raw,
      text: reply.text,
      sources: normalizeSources(reply.sources),
      error: reply.parseError ? stripControlCharacters(reply.parseError) : null,
    };
    await storeCallResult(callId, { status: "answered", costUsd, ...answer, ...reply.usage, ...measureLatency() });
    return { reply, raw };
  }

  return {
    prompts,
    supportsSearchWithJson: canSearchWithJson(dependencies, model),
    supportsToolsWithJson: provider.enforcesFormatWithTools,
    discard: (part) => markUnusable(db, caller.deliberationId, caller.step, part),
    async call(part, request) {
      const partAttempts = previousAttempts.filter((attempt) => attempt.part === part);
      const isSinceLastResume = ({ startedAt }: { startedAt: Date }): boolean =>
        startedAt.toISOString() >= (budget.since ?? "");
      const stored = partAttempts.findLast(
        (call) => call.status === "answered" && (!call.isUnusable || isSinceLastResume(call)),
      );
      if (stored) return { reply: readReply(provider, model, stored.raw), raw: stored.raw };
      // Count the stored attempts, so that `modelAttempts` also applies across workflow restarts.
      const attemptCount = partAttempts.filter(isSinceLastResume).length;
      if (attemptCount >= modelAttempts)
        throw new ModelError(`${model.name} gave no answer in ${modelAttempts} attempts.`);
      return runWithConcurrencyLimit(budget, () => sendModelRequest(part, request, attemptCount)).catch(
        (error: unknown) => {
          if (!(error instanceof ModelError) || !error.retryable) throw error;
          const retryAfterMs = computeRetryDelayMs(error, attemptCount);
          if (retryAfterMs === undefined)
            throw new ModelError(`${error.message} (attempt ${modelAttempts} of ${modelAttempts})`);
          throw new ModelError(error.message, { retryable: true, retryAfterMs });
        },
      );
    },
  };
}

/** Creates model clients that bill the job. Within one `subject`, an answered request is not sent again. */
export function createModelClientFactory(
  dependencies: LlmDependencies,
  job: JobRow,
  subject: string,
  model: Model,
  signal: AbortSignal,
): ModelClientFactory {
  const caller = { deliberationId: `${job.id}/${subject}`, portfolioId: null, budget: getJobBudget(job), model };
  return {
    model,
    prompts: dependencies.prompts,
    createClient: (role, key) => createModelClient(dependencies, { ...caller, role, step: `${role}/${key}` }, signal),
  };
}
