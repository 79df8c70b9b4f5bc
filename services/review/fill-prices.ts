// Resolves each open order to a fill at a price, a wait or a cancellation.
import { addDays, DAY_MS, MINUTE_MS } from "../../domain/core/dates.ts";
import { toPrice } from "../../domain/core/money.ts";
import { getLatestSession, type Session } from "../../domain/market/calendar.ts";
import { pickCurrencyConversion } from "../../domain/market/currency.ts";
import { SPLITS_KNOWN_AFTER_MS, loadSplits } from "../../domain/market/market.ts";
import type { ByTicker, Market, MarketTime, LookupResult } from "../../domain/market/market.ts";
import { listHeldIssues, type Split } from "../../domain/market/series.ts";
import { isImplausibleMove } from "../../domain/market/validation/bars.ts";
import { getExchangeCalendar, type ExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import { validateQuote } from "../../domain/portfolio/checks.ts";
import { findFillSession, type FillDecision, type Order } from "../../domain/portfolio/orders.ts";
import { MAX_MARKET_CLOSURE_DAYS } from "../../domain/portfolio/end-of-day.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import { loadExchangeRates } from "../market/currency-conversion.ts";

const RETRY_INTERVAL_MS = MINUTE_MS / 2;
/**
 * Timeout in milliseconds, from `session.closesAt`, after which an order is cancelled if the price source still fails.
 */
const SOURCE_OUTAGE_TIMEOUT_MS = 3 * DAY_MS;

const SPLIT_SIZED_MOVE = Math.log(1.3);

export interface FillDecisions {
  getFillDecision: (order: Order) => FillDecision;
  /** The delay before the next attempt, if any order is waiting. */
  waitMs: number;
}

async function resolveLiveFills(
  market: Market,
  orders: Order[],
  { now, fillPolicy: { hasFixedPrices } }: MarketTime,
): Promise<FillDecisions["getFillDecision"]> {
  const quotes = await market.getQuotes(listTickers(orders), { fresh: true });
  return ({ ticker }) => {
    const quote = quotes(ticker).value;
    const problem = validateQuote(ticker, quotes(ticker));
    if (problem !== undefined || !quote)
      return hasFixedPrices ? { cancelReason: problem ?? "" } : { waitReason: problem ?? "" };
    if (quote.isHalted) return { waitReason: `Trading in ${ticker} is halted. The order waits until it reopens.` };
    if (!hasFixedPrices && quote.date < getLatestSession(now, getExchangeCalendar(ticker)).date)
      return { waitReason: `${ticker} has not traded yet today.` };
    return { price: quote.price, date: quote.date, ...pickCurrencyConversion(quote) };
  };
}

/**
 * Fills at the session's opening price, even retroactively. If `calendar.holidaysKnown` is false, the next open within
 * `LONGEST_CLOSURE_DAYS` is accepted.
 */
async function resolveOpeningFills(
  market: Market,
  orders: Order[],
  { date, closesAt }: Session,
  calendar: ExchangeCalendar,
  now: Date,
): Promise<FillDecisions["getFillDecision"]> {
  const tickers = listTickers(orders);
  const isSessionClosed = now >= closesAt;
  const extraDays = calendar.holidaysKnown ? 0 : MAX_MARKET_CLOSURE_DAYS;
  const isWithinDeadline = (day: string): boolean => day >= date && day <= addDays(date, extraDays);
  const quotes = await market.getQuotes(tickers, { fresh: true });
  const history = isSessionClosed ? await market.getHistory(tickers, date) : undefined;
  const quoteCurrencies = tickers.flatMap((ticker) => history?.(ticker).value?.currency ?? []);
  const rates = await loadExchangeRates(market, quoteCurrencies, orders[0]?.rules.currency ?? "", date);
  return ({ ticker }) => {
    const quote = quotes(ticker).value;
    const historyLookup = history?.(ticker);
    const bar = historyLookup?.value?.bars.find(
      (item) => isWithinDeadline(item.date) && Number(item.open) > 0 && !item.isHalted,
    );
    const isHeld = listHeldIssues(historyLookup?.value ?? {}).some(
      (issue) => issue.subject === "bar" && isWithinDeadline(issue.endDate),
    );
    const conversion = bar && rates.on(historyLookup?.value?.currency ?? "", bar.date);
    const hasSourceFailed = (historyLookup !== undefined && "failed" in historyLookup) || rates.failure !== undefined;
    if (
      quote &&
      Number(quote.open) > 0 &&
      !isHeld &&
      !quote.isHalted &&
      !quote.validationProblem &&
      (quote.date === date || (isWithinDeadline(quote.date) && !hasSourceFailed && (!bar || bar.date === quote.date)))
    )
      return { price: toPrice(quote.open ?? 0), date: quote.date, atOpen: true, ...pickCurrencyConversion(quote) };
    if (bar && conversion) return { price: toPrice(bar.open ?? 0), date: bar.date, atOpen: true, ...conversion };
    const note = `${ticker} has no opening price for ${date}.`;
    return now.getTime() <
      closesAt.getTime() + extraDays * DAY_MS + (hasSourceFailed || isHeld ? SOURCE_OUTAGE_TIMEOUT_MS : 0)
      ? { waitReason: note }
      : { cancelReason: note };
  };
}

export interface OpenOrders {
  orders: Order[];
  approvedAt: Date;
  /** The result of the end-of-day processing that has just run for the account. */
  heldSplits: ByTicker<Split[]>;
  /** If not null, the reason that all orders must wait. */
  blockReason: string | null;
}

/**
 * Overrides `decision` if the ticker split between `pricedOn` and the fill date, or if a split lookup failed. A
 * pre-split quantity must not fill at a post-split price.
 */
function checkForSplits(
  { ticker, pricedOn }: Order,
  decision: FillDecision,
  lookups: LookupResult<Split[]>[],
  isWithinTimeout: boolean,
): FillDecision | undefined {
  const fillDate = "price" in decision ? decision.date : "9999";
  const split = lookups.flatMap(({ value }) => value ?? []).find(({ date }) => date > pricedOn && date <= fillDate);
  if (split) return { cancelReason: `${ticker} split on ${split.date}, after the approval. Run the persona again.` };
  const failedLookup = lookups.find((lookup) => "failed" in lookup);
  const note = `Its splits could not be checked: ${failedLookup?.missing}.`;
  return failedLookup && (isWithinTimeout ? { waitReason: note } : { cancelReason: note });
}

function validateFillDecision(
  order: Order,
  decision: FillDecision,
  { now, fillPolicy: { hasFixedPrices } }: MarketTime,
  calendar: ExchangeCalendar,
): FillDecision {
  if (!("price" in decision)) return decision;
  if (decision.date < order.pricedOn)
    return { waitReason: `The market's date is before the approval's, ${order.pricedOn}.` };
  if (!hasFixedPrices && isImplausibleMove(Number(order.approvedPrice), Number(decision.price)))
    return {
      cancelReason: `The price of ${decision.price} contradicts the price of ${order.approvedPrice} at approval.`,
    };
  const isSplitSizedMove = Math.abs(Math.log(Number(decision.price) / Number(order.approvedPrice))) > SPLIT_SIZED_MOVE;
  const isSplitDataPending =
    !hasFixedPrices && now.getTime() < getLatestSession(now, calendar).opensAt.getTime() + SPLITS_KNOWN_AFTER_MS;
  return isSplitSizedMove && isSplitDataPending
    ? { waitReason: "The price has leapt, so it waits to see whether that was a split." }
    : decision;
}

async function resolveExchangeFills(
  market: Market,
  calendar: ExchangeCalendar,
  { orders, approvedAt, heldSplits }: OpenOrders,
  time: MarketTime,
): Promise<FillDecisions> {
  const session = findFillSession(approvedAt, time, calendar);
  if (session && time.now < session.opensAt) {
    const waitReason = `The market is closed. It fills at the open on ${session.date}.`;
    return {
      getFillDecision: () => ({ waitReason }),
      waitMs: session.opensAt.getTime() - time.now.getTime(),
    };
  }
  const [getDecision, splits] = await Promise.all([
    session ? resolveOpeningFills(market, orders, session, calendar, time.now) : resolveLiveFills(market, orders, time),
    loadSplits(
      market,
      time.date,
      orders.map(({ ticker, pricedOn }) => ({ ticker, since: pricedOn })),
    ),
  ]);
  const isWithinTimeout = !session || time.now.getTime() < session.closesAt.getTime() + SOURCE_OUTAGE_TIMEOUT_MS;
  return {
    getFillDecision: (order) =>
      checkForSplits(order, getDecision(order), [splits(order.ticker), heldSplits(order.ticker)], isWithinTimeout) ??
      validateFillDecision(order, getDecision(order), time, calendar),
    waitMs: session && time.now > session.closesAt ? 10 * RETRY_INTERVAL_MS : RETRY_INTERVAL_MS,
  };
}

/** `market` must quote in the portfolio's currency. Each order uses the calendar of its own exchange. */
export async function resolveFillPrices(
  market: Market,
  openOrders: OpenOrders,
  time: MarketTime,
): Promise<FillDecisions> {
  const { blockReason } = openOrders;
  if (blockReason !== null)
    return { getFillDecision: () => ({ waitReason: blockReason }), waitMs: 2 * RETRY_INTERVAL_MS };
  const groups = [...Map.groupBy(openOrders.orders, ({ ticker }) => getExchangeCalendar(ticker))];
  const decisionsByExchange = await Promise.all(
    groups.map(([calendar, orders]) => resolveExchangeFills(market, calendar, { ...openOrders, orders }, time)),
  );
  const byLine = new Map(
    groups.flatMap(([, orders], index) => orders.map(({ line }) => [line, decisionsByExchange[index]] as const)),
  );
  return {
    getFillDecision: (order) =>
      byLine.get(order.line)?.getFillDecision(order) ?? { waitReason: "Its market has not opened yet." },
    waitMs: Math.min(...decisionsByExchange.map(({ waitMs }) => waitMs)),
  };
}
