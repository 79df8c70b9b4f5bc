// Parses and builds state files in FinTradeAgent's JSON format, which is also the portfolio export format.
import Big from "big.js";
import JSON5 from "json5";
import { z } from "zod";
import { findEarliestDate, type IsoDate } from "../core/dates.ts";
import { getErrorMessage, DomainError } from "../core/errors.ts";
import { toCash, decimalSchema, toPrice, toQuantity, sumDecimals, type Cash, type Price } from "../core/money.ts";
import { describeIssues } from "../core/schema.ts";
import { assertWithinSize } from "../core/size.ts";
import { toSingleLine } from "../core/text.ts";
import { toNewYorkDate, getSession, getLatestTradingDay } from "../market/calendar.ts";
import { pickCurrencyConversion, currencyCodeSchema } from "../market/currency.ts";
import { tickerSchema } from "../market/ticker.ts";
import { getExchangeCalendar } from "../market/exchange-calendars.ts";
import { listClosedTrades } from "./closed-trades.ts";
import { applyEntry, EMPTY_BALANCE, isTrade, type Entry, type Lot, type Posting, type Trade } from "./ledger.ts";
import { MAX_STATE_BYTES } from "./limits.ts";
import { restateTrades } from "./restated-trades.ts";

const MAX_HOLDINGS = 2_000;
const MAX_TRADES = 100_000;

// Python's floats carry rounding error, such as 1.4210854715202004e-14.
const numberSchema = z.preprocess(
  (value) => (typeof value === "number" && Number.isFinite(value) ? Big(value).round(10).toFixed() : value),
  z.string("must be a number").trim().pipe(decimalSchema),
);

/** Python writes NaN for a missing value. */
function allowMissing<Value>(schema: z.ZodType<Value>): z.ZodType<Value | null | undefined> {
  return z.preprocess((value) => (Number.isNaN(value) ? null : value), schema.nullish()).optional();
}
const nonNegativeSchema = numberSchema.refine((value) => !value.startsWith("-"), "must not be negative");
const exitPriceSchema = allowMissing(nonNegativeSchema).transform((value) =>
  value && Big(value).gt(0) ? toPrice(value) : null,
);
const createTruncatedTextSchema = (maxChars: number): z.ZodType<string> =>
  allowMissing(z.string()).transform((value) => toSingleLine(value?.slice(0, 2 * maxChars) ?? "", maxChars));

/** A time with no zone is UTC, and a bare date is that day in New York. */
const timestampSchema = z
  .string()
  .trim()
  .transform((text, context) => {
    try {
      const zonedText = /^\d{4}-\d\d-\d\d$/.test(text)
        ? `${text}T12:00Z`
        : /(Z|[+-]\d\d:?\d\d)$/i.test(text)
          ? text
          : `${text}Z`;
      return new Date(Temporal.Instant.from(zonedText).epochMilliseconds);
    } catch {
      context.addIssue({ code: "custom", message: "must be a time, such as 2025-03-14T15:30:00" });
      return z.NEVER;
    }
  });

function createListingSchema<Shape extends z.ZodRawShape>(shape: Shape) {
  const listingShape = {
    ticker: tickerSchema,
    name: createTruncatedTextSchema(120),
    currency: currencyCodeSchema.optional(),
    rate: nonNegativeSchema.optional(),
  };
  return z.preprocess(
    (item) =>
      typeof item === "object" && item !== null && "isin" in item
        ? { ...item, ticker: ("ticker" in item && item.ticker) || item.isin }
        : item,
    z.object({ ...listingShape, ...shape }),
  );
}

const stateSchema = z.object({
  cash: numberSchema,
  initial_investment: allowMissing(nonNegativeSchema),
  last_execution: allowMissing(timestampSchema),
  /** Present only in Trade Council's exports. */
  other_entries: z.array(z.unknown()).optional().catch(undefined),
  currency: currencyCodeSchema.optional(),
  holdings: z
    .array(
      createListingSchema({
        quantity: nonNegativeSchema,
        avg_price: nonNegativeSchema,
        stop_loss_price: exitPriceSchema,
        take_profit_price: exitPriceSchema,
      }),
    )

    .nullable(),
  trades: z
    .array(
      createListingSchema({
        timestamp: timestampSchema,
        action: z
          .string()
          .trim()
          .toUpperCase()
          .pipe(z.enum(["BUY", "SELL"])),
        quantity: nonNegativeSchema,
        price: nonNegativeSchema,
        fee: allowMissing(nonNegativeSchema),
        reasoning: createTruncatedTextSchema(20_000),
        realized_pnl: allowMissing(numberSchema),
      }),
    )

    .nullish(),
});

export interface State {
  cash: Cash;
  startingAmount: Cash | undefined;
  currency: string | undefined;
  writtenOn: IsoDate;
  lots: Lot[];
  trades: Trade[];
}

type StateFile = z.infer<typeof stateSchema>;

const sizeSchema = z.object({
  holdings: z.array(z.unknown()).max(MAX_HOLDINGS, `must have at most ${MAX_HOLDINGS} items`).nullish(),
  trades: z.array(z.unknown()).max(MAX_TRADES, `must have at most ${MAX_TRADES} items`).nullish(),
});

function parseFields<Fields>(schema: z.ZodType<Fields>, value: unknown): Fields {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new DomainError(
    "invalid",
    describeIssues(parsed.error).map((issue) => `The state file: ${issue}`),
  );
}

/** Parses `source`, a state file's content, and enforces the limits on its size and item counts. */
export function parseState(source: string, today: IsoDate): State {
  assertWithinSize("The state file", [source], MAX_STATE_BYTES);
  let value: unknown;
  try {
    // JSON5 reads the NaN that Python writes, and a byte-order mark.
    value = JSON5.parse(source);
  } catch (error) {
    throw new DomainError(
      "invalid",
      `The state file is not JSON: ${toSingleLine(getErrorMessage(error).replace("JSON5: ", ""), 200)}`,
    );
  }
  parseFields(sizeSchema, value);
  return buildState(value, today);
}

/** Sorts by timestamp. Ties retain the file's order, which is reversed if the file lists the newest trade first. */
function sortOldestFirst(trades: NonNullable<StateFile["trades"]>): NonNullable<StateFile["trades"]> {
  const spanMs = Number(trades.at(-1)?.timestamp) - Number(trades[0]?.timestamp);
  const isNewestFirst = spanMs < 0 || (spanMs === 0 && trades[0]?.action === "SELL" && trades.at(-1)?.action === "BUY");
  return (isNewestFirst ? trades.toReversed() : [...trades]).sort(
    (first, second) => first.timestamp.getTime() - second.timestamp.getTime(),
  );
}

/** `value` is a parsed state file, or what `buildStateFile` returns. */
export function buildState(value: unknown, today: IsoDate): State {
  const file = parseFields(stateSchema, value);
  const listedTrades = sortOldestFirst(file.trades ?? []).map((trade): Trade => {
    const { action: kind, ticker, timestamp, reasoning, realized_pnl: profit } = trade;
    const imported = { at: timestamp.toISOString(), realizedProfit: profit ? toCash(profit) : null };
    const amounts = { quantity: toQuantity(trade.quantity), price: toPrice(trade.price), fee: toCash(trade.fee ?? 0) };
    const exitPrices = { stopLossPrice: null, takeProfitPrice: null };
    const listing = { ticker, name: trade.name || ticker, ...pickCurrencyConversion(trade) };
    return { kind, date: toNewYorkDate(timestamp), ...listing, ...amounts, ...exitPrices, reasoning, imported };
  });
  const trades = restateTrades(listedTrades, file.other_entries ?? []);
  const lastRunDates = file.last_execution ? [toNewYorkDate(file.last_execution)] : [];
  const writtenOn = [...lastRunDates, ...trades.slice(-1).map(({ date }) => date)].sort().at(-1) ?? today;

  const lastBuyDateByTicker = new Map(
    trades.filter(({ kind }) => kind === "BUY").map(({ ticker, date }) => [ticker, date]),
  );
  const tradesByTicker = Map.groupBy(trades, ({ ticker }) => ticker);
  const holdingsByTicker = Map.groupBy(file.holdings ?? [], ({ ticker }) => ticker);
  /**
   * FinTradeAgent does not apply splits. A holding that equals the sum of its trades is split-adjusted through its last
   * trade.
   */
  const getShareCountDate = (ticker: string): IsoDate => {
    if (file.other_entries) return writtenOn;
    const tickerTrades = tradesByTicker.get(ticker) ?? [];
    const netTradedShares = sumDecimals(
      tickerTrades.map((trade) => Big(trade.quantity).times(trade.kind === "BUY" ? 1 : -1)),
    );
    return netTradedShares.eq(sumDecimals((holdingsByTicker.get(ticker) ?? []).map((position) => position.quantity)))
      ? (tickerTrades.at(-1)?.date ?? writtenOn)
      : writtenOn;
  };
  const shareCountDateByTicker = new Map(
    [...holdingsByTicker.keys()].map((ticker) => [ticker, getShareCountDate(ticker)]),
  );
  const lots = (file.holdings ?? [])
    .filter((holding) => Big(holding.quantity).gt(0))
    .map((holding, index): Lot => {
      const { ticker, stop_loss_price: stopLossPrice, take_profit_price: takeProfitPrice, avg_price: cost } = holding;
      const splitAdjustedThrough = getLatestTradingDay(
        findEarliestDate(today, shareCountDateByTicker.get(ticker)),
        getExchangeCalendar(ticker),
      );
      const boughtOn = findEarliestDate(splitAdjustedThrough, lastBuyDateByTicker.get(ticker));
      // The average price is not rounded, because that would change the cost of a large holding by cents.
      const unitPrice = Big(toPrice(cost)).eq(cost) ? toPrice(cost) : (cost as Price);
      const position = { quantity: toQuantity(holding.quantity), price: unitPrice, ...pickCurrencyConversion(holding) };
      const exitOrdersActiveFrom =
        (stopLossPrice ?? takeProfitPrice) ? null : ({ date: today, from: "close" } as const);
      const name = holding.name || ticker;
      return {
        id: `import/${index + 1}`,
        ticker,
        name,
        boughtOn,
        importedOn: today,
        levelOn: splitAdjustedThrough,
        ...position,
        stopLossPrice,
        takeProfitPrice,
        watched: exitOrdersActiveFrom,
      };
    });
  const startingAmount =
    file.initial_investment && Big(file.initial_investment).gt(0) ? toCash(file.initial_investment) : undefined;
  return { cash: toCash(file.cash), startingAmount, currency: file.currency, writtenOn, lots, trades };
}

/**
 * The postings after the opening deposit. They set cash and holdings to the file's values, regardless of the sum of its
 * trades.
 */
export function buildImportPostings(state: State, deposit: Cash, today: IsoDate): Posting[] {
  const entry = {
    kind: "IMPORT",
    date: today,
    amount: toCash(Big(state.cash).minus(deposit)),
    lots: state.lots,
    reasoning: toSingleLine(
      `Sets cash to ${state.cash}, and holds ${state.lots.map((lot) => `${lot.quantity} ${lot.ticker}`).join(", ") || "nothing"}.`,
      400,
    ),
  } as const;
  return [
    ...state.trades.map((trade, index) => ({ cause: `imported/${index + 1}`, entry: trade })),
    { cause: "import", entry },
  ];
}

/** A holding is listed once for each lot, so that each keeps its own stop and target. */
export function buildStateFile(
  entries: readonly Entry[],
  metadata: { startingAmount: Cash; currency: string; today: IsoDate },
): Record<string, unknown> {
  const balance = entries.reduce(applyEntry, EMPTY_BALANCE);
  const closedTradesBySell = Map.groupBy(listClosedTrades(entries), ({ sell }) => sell);
  const getRealizedProfit = (trade: Trade): Cash | null =>
    trade.imported
      ? trade.imported.realizedProfit
      : trade.kind === "SELL"
        ? toCash(sumDecimals((closedTradesBySell.get(trade) ?? []).map(({ profit }) => profit)))
        : null;
  return {
    cash: balance.cash,
    currency: metadata.currency,
    initial_investment: metadata.startingAmount,
    last_execution: getSession(metadata.today).closesAt.toISOString(),
    holdings: balance.lots.map((lot) => ({
      ticker: lot.ticker,
      name: lot.name,
      quantity: lot.quantity,
      avg_price: lot.price,
      ...pickCurrencyConversion(lot),
      stop_loss_price: lot.stopLossPrice,
      take_profit_price: lot.takeProfitPrice,
    })),
    trades: entries.filter(isTrade).map((trade) => ({
      timestamp: trade.imported?.at ?? trade.date,
      ticker: trade.ticker,
      name: trade.name,
      action: trade.kind,
      quantity: trade.quantity,
      price: trade.price,
      ...pickCurrencyConversion(trade),
      fee: trade.fee,
      reasoning: trade.reasoning,
      realized_pnl: getRealizedProfit(trade),
    })),
    other_entries: entries.filter((entry) => !isTrade(entry) && entry.kind !== "RESTORE"),
  };
}
