// The commands that list and show portfolios and their reflection.
import type { PortfolioView } from "../../domain/portfolio/view.ts";
import { formatMoney } from "../../domain/core/money.ts";
import { toSingleLine, formatPercent, formatSignedPercent } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { Holding } from "../../domain/portfolio/valuation.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import {
  formatAmount,
  formatGrouped,
  joinParagraphs,
  quoteShellWord,
  renderTable,
  wrapText,
  type Output,
} from "../output.ts";
import { renderOrders } from "../review/render.ts";
import { describeSchedule, renderOccurrences } from "./schedules.ts";

export async function listPortfolios({ archived }: { archived?: boolean }): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios.$get({ query: archived ? { archived: "true" } : {} }));
  const rows = data.map((portfolio) => {
    const hasStalePrices =
      portfolio.upkeepProblem !== null || portfolio.holdings.some(({ priceProblem }) => priceProblem !== null);
    const amounts = [portfolio.cash, portfolio.value].map((amount) => formatAmount(amount, portfolio.currency));
    const remark = portfolio.archived ? "archived" : hasStalePrices ? "some prices are old" : "";
    return [
      portfolio.id,
      toSingleLine(portfolio.name, 32),
      portfolio.mode,
      formatModelLabel(portfolio.model),
      portfolio.holdings.length,
      ...amounts,
      formatSignedPercent(portfolio.returnFraction),
      remark,
    ];
  });
  const renderText = (): string =>
    rows.length === 0
      ? "No portfolios yet. Add one with `council portfolio add FILE`."
      : renderTable(["Id", "Name", "Mode", "Model", ">Holdings", ">Cash", ">Value", ">Return", ""], rows);
  return { data, text: renderText };
}

/** Returns the holding's row, followed by one row per lot if the lots have different stops or targets. */
function buildHoldingRows(holding: Holding): (string | null)[][] {
  const { ticker, quantity, averageCost, price, currency, value, gain, gainFraction, lots } = holding;
  const hasDistinctLevels = new Set(lots.map((lot) => `${lot.stopLossPrice} ${lot.takeProfitPrice}`)).size > 1;
  const levels = hasDistinctLevels ? ["", ""] : [holding.stopLossPrice, holding.takeProfitPrice];
  return [
    [
      currency ? `${ticker} (${currency})` : ticker,
      ...[quantity, averageCost, price, value, gain].map(formatGrouped),
      formatSignedPercent(gainFraction),
      ...levels,
    ],
    ...(hasDistinctLevels ? lots : []).map((lot) => [
      `  ${lot.boughtOn}`,
      formatGrouped(lot.quantity),
      "",
      "",
      "",
      "",
      "",
      lot.stopLossPrice,
      lot.takeProfitPrice,
    ]),
  ];
}

export function renderPortfolio(portfolio: PortfolioView): string {
  const { id, name, personaVersion, mode, model, returnFraction, holdings, currency, upkeepProblem } = portfolio;
  const [value, start, cash] = [portfolio.value, portfolio.startingAmount, portfolio.cash].map((amount) =>
    formatAmount(amount, currency),
  );
  const unconfirmed = holdings
    .filter(({ lots }) => lots.some(({ confirmed }) => !confirmed))
    .map(({ ticker }) => ticker);
  return joinParagraphs(
    `${name} (${id}, version ${personaVersion}${portfolio.archived ? ", archived" : ""}): ${mode} mode, on ${formatModelLabel(model)}\n` +
      `Value ${value} (${formatSignedPercent(returnFraction)} on ${start}), of which cash ${cash}`,
    holdings.length === 0
      ? "No holdings."
      : renderTable(
          ["Ticker", ">Shares", ">Avg cost", ">Price", ">Value", ">Gain", ">%", ">Stop", ">Target"],
          holdings.flatMap(buildHoldingRows),
        ),
    upkeepProblem && wrapText(upkeepProblem),
    ...holdings.map(
      ({ ticker, priceProblem, pricedOn }) =>
        priceProblem && wrapText(`${ticker} is at its last known price, from ${pricedOn}: ${priceProblem}.`),
    ),
    holdings.some(({ priceProblem }) => priceProblem && !priceProblem.includes("held for review")) &&
      "After a takeover or a change of ticker, use `council portfolio close` or `council portfolio rename`.",
    unconfirmed.length > 0 &&
      `${wrapText(`The imported stops and targets of ${unconfirmed.join(", ")} are not in force. To confirm them:`)}\ncouncil portfolio confirm-stops ${quoteShellWord(id)}`,
  );
}

export async function showPortfolio(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios[":id"].$get(toIdParameter(id)));
  const { openOrders, schedule, slots } = data;
  const renderText = (): string =>
    joinParagraphs(
      renderPortfolio(data),
      openOrders.length > 0 && `Open orders\n${renderOrders(openOrders)}`,
      schedule && wrapText(describeSchedule(schedule)),
      slots.length > 0 && renderOccurrences(slots),
    );
  return { data, text: renderText };
}

export async function showReflection(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).portfolios[":id"].reflection.$get(toIdParameter(id)));
  const formatAverage = (amount: string | null, days: number | null): string | null =>
    amount && `${formatMoney(amount, data.currency)}, held ${days?.toFixed(1)} days`;
  const formatClosedTrade = (trade: typeof data.best): string | null =>
    trade && `${trade.ticker} ${formatMoney(trade.profit, data.currency)}: ${toSingleLine(trade.buyReasoning, 70)}`;
  const rows = [
    [
      "Closed trades",
      `${data.closedTrades} (${data.wins} won, ${data.losses} lost, ${data.biases.quickTrades} in under a week)`,
    ],
    ["Win rate", data.winRate === null ? null : formatPercent(data.winRate)],
    ["Realized P/L", `${formatMoney(data.realizedProfit, data.currency)} after fees`],
    ["Average gain", formatAverage(data.averageGain, data.winnerDays)],
    ["Average loss", formatAverage(data.averageLoss, data.loserDays)],
    ...(data.closedTrades > 1
      ? [
          ["Best", formatClosedTrade(data.best)],
          ["Worst", formatClosedTrade(data.worst)],
        ]
      : []),
  ];
  const remarks = [
    ...data.warnings.map((warning) => wrapText(warning, "Warning: ")),
    ...data.insights.map((insight) => wrapText(insight)),
  ];
  return { data, text: () => joinParagraphs(renderTable([], rows), remarks.join("\n")) };
}
