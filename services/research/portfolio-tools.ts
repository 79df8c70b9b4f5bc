// The research tools on the agent's own portfolio: its record, position sizes, and a trial of the rule check.
import Big from "big.js";
import { formatTradeLine } from "../../agents/portfolio/record.ts";
import type { PORTFOLIO_TOOLS } from "../../agents/research/portfolio-tools.ts";
import { loadEntries } from "../../db/portfolio/ledger.ts";
import { loadPortfolio, type Portfolio } from "../../db/portfolio/portfolios.ts";
import { listOpenOrders } from "../../db/review/orders.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatMoney, sumDecimals, toPrice, toQuantity } from "../../domain/core/money.ts";
import { formatCount, formatPercent } from "../../domain/core/text.ts";
import { convertPrice } from "../../domain/market/currency.ts";
import { buildProposalLines, computeAvailableBalance, validateQuote } from "../../domain/portfolio/checks.ts";
import { listClosedTrades } from "../../domain/portfolio/closed-trades.ts";
import { isTrade, sumShares } from "../../domain/portfolio/ledger.ts";
import { getRunRules } from "../../domain/portfolio/persona.ts";
import { computePositionSize } from "../../domain/portfolio/position-size.ts";
import type { TradingRules } from "../../domain/portfolio/proposal.ts";
import type { AvailableBalance } from "../../domain/portfolio/rules.ts";
import { computePricedBalance, listTickers } from "../../domain/portfolio/valuation.ts";
import type { Fact } from "../../domain/research/fact.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import type { ResearchContext } from "./context.ts";
import type { ToolHandlers } from "./tool.ts";

const MAX_LISTED_TRADES = 12;

export interface PortfolioToolContext extends ResearchContext {
  /** Null in a backtest, and in an analysis without a portfolio. */
  portfolioId: string | null;
}

const isAvailable = ({ portfolioId }: PortfolioToolContext): boolean => portfolioId !== null;

async function loadAccount({
  db,
  portfolioId,
}: PortfolioToolContext): Promise<{ portfolio: Portfolio; available: AvailableBalance; rules: TradingRules }> {
  const id = portfolioId as string;
  const [portfolio, openOrders] = await Promise.all([loadPortfolio(db, id), listOpenOrders(db, id)]);
  return {
    portfolio,
    available: computeAvailableBalance(portfolio, openOrders),
    rules: getRunRules(portfolio.persona, portfolio),
  };
}

export const PORTFOLIO_TOOL_HANDLERS: ToolHandlers<typeof PORTFOLIO_TOOLS, PortfolioToolContext> = {
  get_portfolio_record: {
    isAvailable,
    async run({ ticker }, { db, portfolioId, date }) {
      const id = portfolioId as string;
      const [{ persona }, allEntries] = await Promise.all([loadPortfolio(db, id), loadEntries(db, id)]);
      const entries = allEntries.filter((entry) => entry.date <= date);
      const isRequested = (item: { ticker: string }): boolean => ticker === undefined || item.ticker === ticker;
      const trades = entries.filter(isTrade).filter(isRequested);
      if (trades.length === 0) return { text: `You have not traded${ticker === undefined ? "" : ` ${ticker}`}.` };
      const closedTrades = listClosedTrades(entries).filter(isRequested);
      const profit = formatMoney(sumDecimals(closedTrades.map((trade) => trade.profit)), persona.currency);
      const winCount = closedTrades.filter((trade) => Big(trade.profit).gt(0)).length;
      const summary = `${formatCount(trades.length, "trade")}. Of ${closedTrades.length} closed, ${winCount} won. Realized P/L after fees: ${profit}. Newest first:`;
      const lines = trades
        .slice(-MAX_LISTED_TRADES)
        .toReversed()
        .map((trade) => formatTradeLine(trade, Infinity));
      return { text: [summary, ...lines].join("\n") };
    },
  },

  size_position: {
    isAvailable,
    async run({ ticker, ...limits }, context) {
      const { portfolio, available, rules } = await loadAccount(context);
      const quotes = await convertMarketCurrency(context.market, rules.currency).getQuotes(
        listTickers([...portfolio.lots, { ticker }]),
      );
      const quote = quotes(ticker).value;
      const priceProblem = validateQuote(
        ticker,
        quote ? { value: quote } : { missing: `there is none by ${context.date}` },
      );
      if (!quote || priceProblem !== undefined) throw new DomainError("invalid", priceProblem as string);
      const { value } = computePricedBalance(portfolio, quotes);
      const size = computePositionSize(
        { quote, value, cash: available.cash, heldShares: sumShares(portfolio.lots, ticker), rules },
        limits,
      );
      const formatCash = (amount: Big | string): string => formatMoney(amount, rules.currency);
      const lossText = size.lossAtStop ? ` The loss at the stop is ${formatCash(size.lossAtStop)} with both fees.` : "";
      const facts: Fact[] = [
        { ticker, metric: "price", value: Number(quote.price), date: quote.date },
        { ticker, metric: "quantity", value: Number(size.quantity) },
        { ticker, metric: "amount", value: convertPrice(quote.price, quote).times(size.quantity).toNumber() },
        { ticker, metric: "weight", value: size.weightAfter },
      ];
      return {
        text: `Buy at most ${size.quantity} ${ticker} at ${quote.price}, limited by ${size.limitedBy}. It costs ${formatCash(size.cost)} with the fee, and the holding's weight is then ${formatPercent(size.weightAfter)}.${lossText}`,
        facts,
      };
    },
  },

  check_trades: {
    isAvailable,
    async run({ trades }, context) {
      const { available, rules } = await loadAccount(context);
      const quotes = await convertMarketCurrency(context.market, rules.currency).getQuotes(listTickers(trades));
      const requests = trades.map(
        ({ ticker, action, quantity, stopLossPrice: stop, takeProfitPrice: target }, index) => {
          const exitPrices = {
            stopLossPrice: stop ? toPrice(stop) : null,
            takeProfitPrice: target ? toPrice(target) : null,
          };
          const lookup = quotes(ticker);
          return {
            request: {
              line: index + 1,
              ticker,
              name: "",
              action,
              quantity: toQuantity(quantity),
              reasoning: "",
              ...exitPrices,
            },
            quote: lookup.value || context.isLive ? lookup : { missing: `there is none by ${context.date}` },
            nameCheck: "unverified" as const,
          };
        },
      );
      const lines = buildProposalLines(requests, available, rules).map(
        ({ line, action, quantity, ticker, price, amount, fee, problems }) => {
          const pricing = amount === null ? "" : ` at ${price} = ${amount} ${rules.currency}, fee ${fee}`;
          return `${line}. ${action} ${quantity} ${ticker}${pricing}: ${problems.length > 0 ? `fails. ${problems.join(" ")}` : "passes."}`;
        },
      );
      return { text: lines.join("\n") };
    },
  },
};
