// Validates and runs the analyst's tool calls.
import { z } from "zod";
import {
  TRUNCATION_NOTICE,
  MAX_OUTPUT_CHARS,
  MAX_SQL_OUTPUT_ROWS,
  TOOLS,
  type ToolInput,
  type ToolName,
} from "../../agents/prediction/tools.ts";
import { loadConversation } from "../../db/prediction/conversations.ts";
import {
  listKnowledgeVersions,
  listScripts,
  saveKnowledge,
  saveScript,
  type ScriptRow,
} from "../../db/prediction/notes.ts";
import { loadKalshiProposalViews, listKalshiProposals } from "../../db/prediction/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";
import { formatSuggestion } from "../../domain/core/text.ts";
import {
  computePosterior,
  computeCalibration,
  computeKellyStake,
  simulateBets,
} from "../../domain/prediction/arithmetic.ts";
import { USER } from "../../domain/prediction/conversation.ts";
import { MAX_ROWS } from "../../domain/prediction/data.ts";
import { computeFee, DEFAULT_FEES } from "../../domain/prediction/fees.ts";
import { listOffers, getBestQuotes, type FeeRule } from "../../domain/prediction/market.ts";
import { describeSkippedMarkets } from "../../domain/prediction/gaps.ts";
import { sumLegCosts } from "../../domain/prediction/pricing.ts";
import type { Leg } from "../../domain/prediction/proposal.ts";
import { readAccount, readScorecard } from "./account.ts";
import { fetchListing } from "./listings.ts";
import type { PredictionDependencies } from "./dependencies.ts";
import { createKalshiProposal } from "./recommend.ts";
import { scanMarkets } from "./scan.ts";
import { runScript, runSql } from "./store.ts";

const OUTPUT_LIMITS = { levels: 15, proposals: 8, findings: 8, unchecked: 20 };

export interface ToolContext {
  /** The idempotency key of the tool call. */
  key: string;
  model: string;
  conversationId: string;
  signal: AbortSignal;
}

type ToolHandlers = { [Name in Exclude<ToolName, "ask_user">]: (input: ToolInput<Name>) => Promise<unknown> };

const unitIntervalSchema = z
  .union([z.number(), z.boolean(), z.string().min(1)])
  .transform(Number)
  .pipe(z.number().min(0).max(1));
const forecastsSchema = z.array(z.object({ probability: unitIntervalSchema, outcome: unitIntervalSchema }));

function parseToolInput<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (!result.success) throw new DomainError("invalid", describeIssues(result.error));
  return result.data;
}

export function parseToolArguments<Name extends ToolName>(name: Name, json: string): ToolInput<Name> {
  let input: unknown;
  try {
    input = JSON.parse(json || "{}");
  } catch {
    throw new DomainError("invalid", "Its input is not JSON.");
  }
  return parseToolInput(TOOLS[name].input as z.ZodType, input) as ToolInput<Name>;
}

const summarizeLeg = ({ market, action, side, quantity, role, price, limit, fee }: Leg): object => ({
  market,
  action,
  side,
  quantity,
  role,
  price,
  limit,
  fee,
});

function createToolHandlers(
  dependencies: PredictionDependencies,
  { key, model, conversationId, signal }: ToolContext,
): ToolHandlers {
  const { db, kalshi, now } = dependencies;
  const { source, limits } = kalshi;
  const loadFeeRule = async (market: string | undefined): Promise<FeeRule> =>
    market === undefined ? DEFAULT_FEES : (await fetchListing(source, market)).fees;
  async function loadScript(name: string): Promise<ScriptRow> {
    const scripts = await listScripts(db);
    const matchingScript = scripts.find((script) => script.name === name);
    if (!matchingScript)
      throw new DomainError(
        "not-found",
        `There is no script ${name}.${formatSuggestion(
          name,
          scripts.map((script) => script.name),
        )}`,
      );
    return matchingScript;
  }

  return {
    async get_market({ market }) {
      const { book: orderBook, title, fees, market: marketDetails } = await fetchListing(source, market);
      return { ...marketDetails, title, fees, ...getBestQuotes(orderBook) };
    },
    async get_event({ event: ticker }) {
      const [event] = (await Array.fromAsync(source.streamOpenEvents({ tickers: [ticker] }))).flat();
      if (!event) throw new DomainError("not-found", `Kalshi has no open event ${ticker}.`);
      return {
        ...event,
        markets: event.markets.map(({ ticker: market, outcome, status, yesBid, yesAsk, volume }) => ({
          market,
          outcome,
          status,
          yesBid,
          yesAsk,
          volume,
        })),
      };
    },
    async get_orderbook({ market }) {
      const orderBook = await source.fetchOrderBook(market);
      return {
        buyYes: listOffers(orderBook, "yes").slice(0, OUTPUT_LIMITS.levels),
        buyNo: listOffers(orderBook, "no").slice(0, OUTPUT_LIMITS.levels),
      };
    },
    get_trades: ({ market, limit }) => source.fetchTrades(market, { limit }),
    get_portfolio: () => readAccount(dependencies),
    async get_orders() {
      const views = await loadKalshiProposalViews(
        db,
        await listKalshiProposals(db, { limit: OUTPUT_LIMITS.proposals }),
        now(),
      );
      return views.map(({ id, status, note, createdAt, legs, orders }) => ({
        id,
        status,
        note,
        createdAt,
        ...(orders.length > 0 ? { orders } : { legs: legs.map(summarizeLeg) }),
      }));
    },
    async sql({ query }) {
      const { columns, rows, truncated } = await runSql(dependencies, query, MAX_SQL_OUTPUT_ROWS, signal);
      const output = { columns, truncated, rows: rows.map((row) => columns.map((column) => row[column])) };
      while (output.rows.length > 1 && JSON.stringify(output).length > MAX_OUTPUT_CHARS) {
        output.rows.length = Math.floor(output.rows.length * 0.9);
        output.truncated = true;
      }
      return output;
    },
    save_script: async ({ name, description, ...script }) => (
      await saveScript(db, { name, description, script }),
      { saved: name }
    ),
    read_script: ({ name }) => loadScript(name),
    run_script: async ({ name, args }) =>
      JSON.parse(await runScript(dependencies, (await loadScript(name)).script, args, signal)) as unknown,
    async fees({ price, contracts: count, market }) {
      const rule = await loadFeeRule(market);
      return {
        takerUsd: computeFee([{ price, count }], "taker", rule),
        makerUsd: computeFee([{ price, count }], "maker", rule),
      };
    },
    kelly: async ({ market, bankrollUsd = limits.totalUsd, ...bet }) =>
      computeKellyStake({ ...bet, bankrollUsd }, await loadFeeRule(market)),
    bayes: async ({ prior, evidence }) => ({ afterEach: computePosterior(prior, evidence) }),
    monte_carlo: async ({ bets, trials, seed }) => simulateBets(bets, trials, seed),
    async calibration({ query }) {
      if (query === undefined) {
        const settledRecommendations = (await readScorecard(dependencies)).recommendations.filter(
          (recommendation) => recommendation.model === model && recommendation.outcome !== null,
        );
        return computeCalibration(parseToolInput(forecastsSchema, settledRecommendations));
      }
      const { rows, truncated } = await runSql(dependencies, query, MAX_ROWS, signal);
      if (truncated) throw new DomainError("too-large", `The query gives over ${MAX_ROWS} rows. Sample it.`);
      return computeCalibration(parseToolInput(forecastsSchema, rows));
    },
    async scan_mispricings({ series, events }) {
      const { findings, unchecked, skipped, ...counts } = await scanMarkets(
        kalshi,
        { series, tickers: events },
        signal,
      );
      return {
        ...counts,
        findingCount: findings.length,
        uncheckedCount: unchecked.length,
        skipped: describeSkippedMarkets(skipped) ?? undefined,
        findings: findings.slice(0, OUTPUT_LIMITS.findings),
        unchecked: unchecked.slice(0, OUTPUT_LIMITS.unchecked),
      };
    },
    async update_knowledge({ merged, ...change }) {
      const [[current], { startedAt }] = await Promise.all([
        listKnowledgeVersions(db, { limit: 1 }),
        loadConversation(db, conversationId),
      ]);
      if (current?.author === USER && new Date(current.createdAt) > startedAt && merged !== current.version) {
        const reason = `The user has changed it since. Work your change into this text, and send merged: ${current.version}.`;
        return { saved: false, why: reason, text: current.text };
      }
      return { version: (await saveKnowledge(db, { ...change, author: model, cause: key })).version };
    },
    async recommend_trade(recommendation) {
      const { id, legs, expiresAt } = await createKalshiProposal(dependencies, key, {
        ...recommendation,
        model,
        unwinds: null,
      });
      return { filed: id, expiresAt, ...sumLegCosts(legs), legs: legs.map(summarizeLeg) };
    },
  };
}

/** Throws a `DomainError` for any input that the model could correct. */
export async function callTool(
  dependencies: PredictionDependencies,
  name: string,
  json: string,
  context: ToolContext,
): Promise<string> {
  const handlers = createToolHandlers(dependencies, context);
  if (!Object.hasOwn(handlers, name))
    throw new DomainError("not-found", `There is no tool ${name}.${formatSuggestion(name, Object.keys(TOOLS))}`);
  const toolName = name as keyof ToolHandlers;
  const output = JSON.stringify(await handlers[toolName](parseToolArguments(toolName, json) as never));
  // The model edits and saves these outputs, so they must not be truncated.
  const isReturnedWhole =
    output.length <= MAX_OUTPUT_CHARS || toolName === "read_script" || toolName === "update_knowledge";
  return isReturnedWhole ? output : output.slice(0, MAX_OUTPUT_CHARS).toWellFormed() + TRUNCATION_NOTICE;
}
