// The shadow account, which executes every valid proposal line unedited, to measure the agent without the reviewer.
import type { IsoDate } from "../core/dates.ts";
import { minDecimal, toQuantity, type Price } from "../core/money.ts";
import { getUpcomingSession } from "../market/calendar.ts";
import { convertPrice, type CurrencyConversion } from "../market/currency.ts";
import { getExchangeCalendar } from "../market/exchange-calendars.ts";
import type { FillPolicy } from "../market/market.ts";
import { computeAffordableShares, sumShares, buildTradePosting, type AccountBalance, type Posting } from "./ledger.ts";
import { findFillSession, executeOrders } from "./orders.ts";
import type { ProposalLine, TradingRules } from "./proposal.ts";
import { sortSellsFirst } from "./rules.ts";

export interface ShadowOrder {
  cause: string;
  line: ProposalLine;
  rules: TradingRules;
  date: IsoDate;
  /**
   * True if the line was proposed while its market was closed or halted. It then fills at the next open, like an
   * approval.
   */
  atOpen: boolean;
}

export function buildShadowOrders(
  { id, lines, rules, createdAt }: { id: string; lines: ProposalLine[]; rules: TradingRules; createdAt: Date },
  fillPolicy: FillPolicy,
): ShadowOrder[] {
  let lastSellFillAt: Date | undefined;
  return sortSellsFirst(lines).flatMap((line) => {
    if (line.problems.length > 0 || line.pricedOn === null) return [];
    const calendar = getExchangeCalendar(line.ticker);
    // A buy fills after the sells that fund it.
    const session =
      line.action === "BUY" && lastSellFillAt
        ? getUpcomingSession(lastSellFillAt, calendar)
        : findFillSession(createdAt, { now: createdAt, fillPolicy }, calendar);
    if (line.action === "SELL" && session && session.opensAt > (lastSellFillAt ?? createdAt))
      lastSellFillAt = session.opensAt;
    const fillTiming = {
      date: session?.date ?? line.pricedOn,
      atOpen: session !== undefined || line.isHalted === true,
    };
    return [
      {
        cause: `${id}/${line.line}`,
        line: { ...line, reasoning: "", exitConditions: undefined },
        rules,
        ...fillTiming,
      },
    ];
  });
}

/**
 * The line was sized for the owner's account, so its quantity is first limited to the shadow's own cash and shares. It
 * is then executed as if it had been approved at its proposed price.
 */
export function fillShadowOrder(
  balance: AccountBalance,
  { cause: idempotencyKey, line, rules, atOpen, date }: ShadowOrder,
  fill: CurrencyConversion & { date: IsoDate; price: Price },
): Posting | undefined {
  const maxQuantity =
    line.action === "BUY"
      ? computeAffordableShares(balance.cash, convertPrice(fill.price, fill), rules)
      : sumShares(balance.lots, line.ticker);
  const order = {
    ...line,
    rules,
    quantity: toQuantity(minDecimal(line.quantity, maxQuantity)),
    checkedPrice: line.price as Price,
    approvedPrice: line.price as Price,
    pricedOn: line.pricedOn ?? date,
  };
  const trade = executeOrders(balance, [order], () => ({ ...fill, atOpen }), [])[0]?.[1].trade;
  return trade && buildTradePosting(idempotencyKey, trade);
}
