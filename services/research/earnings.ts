// Implements `get_earnings`: release dates from EDGAR and, in a live context, Yahoo's consensus.
import type { FilingToolInput } from "../../agents/research/filing-tools.ts";
import { HOUR_MS, type IsoDate } from "../../domain/core/dates.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import { formatSignedPercent } from "../../domain/core/text.ts";
import type { EarningsForecast, EarningsOutlook } from "../../domain/market/research.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import { isEarningsRelease } from "../../domain/research/filing-entry.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import { fetchEarningsOutlook } from "../../providers/yahoo/research.ts";
import type { ResearchContext } from "./context.ts";
import { createFigureRecorder, type FigureRecorder } from "./figure-recorder.ts";
import { createNoFilingError, findFilings } from "./filing-listing.ts";
import { loadCachedValue } from "./source-cache.ts";

const MAX_QUARTERS = 4;
/** One more than a year's, so that the next date can be estimated from the same quarter of last year. */
const MAX_RELEASES = 5;
const OUTLOOK_CACHE = { kind: "earnings-outlook", source: "Yahoo", lifetimeMs: HOUR_MS };

function describeNextReport({ earnings }: EarningsOutlook, today: IsoDate): string {
  const dates = earnings?.dates ?? [];
  if (!dates.some((date) => date >= today)) return "Next report: no date is known.";
  return `Next report: ${dates.join(" to ")}${dates.length > 1 ? " (estimated)" : ""}.`;
}

function describeForecast(forecast: EarningsForecast, ticker: string, { recordFigure }: FigureRecorder): string {
  const { span, periodEnd, epsEstimate, revenueEstimate, earlierEstimates, revisions } = forecast;
  const origin = { ticker, span, date: periodEnd };
  const consensus = `EPS ${recordFigure("epsEstimate", epsEstimate, origin)}, revenue ${recordFigure("revenueEstimate", revenueEstimate, origin)}`;
  const trend = earlierEstimates.map(
    (estimate) => `${recordFigure("epsEstimate", estimate.epsEstimate, origin)} ${estimate.daysAgo}d ago`,
  );
  return [
    `Estimate for the ${span} to ${periodEnd}: ${consensus}`,
    trend.length > 0 && `EPS was ${trend.join(", ")}`,
    revisions && `${revisions.up} raised and ${revisions.down} cut in 30d`,
  ]
    .filter(Boolean)
    .join("; ");
}

function describeForecasts(
  { forecasts, earnings }: EarningsOutlook,
  ticker: string,
  recorder: FigureRecorder,
): string[] {
  if (forecasts?.length)
    return forecasts.slice(0, MAX_QUARTERS).map((item) => describeForecast(item, ticker, recorder));
  const origin = { ticker, span: "quarter" } as const;
  const eps = recorder.recordFigure("epsEstimate", earnings?.epsEstimate ?? null, origin);
  const revenue = recorder.recordFigure("revenueEstimate", earnings?.revenueEstimate ?? null, origin);
  return [`Estimate for the next report: EPS ${eps}, revenue ${revenue}`];
}

function describeResults({ results }: EarningsOutlook, ticker: string, { recordFigure }: FigureRecorder): string[] {
  if (!results?.length) return ["Past quarters against estimates: unknown."];
  return results.slice(0, MAX_QUARTERS).map(({ periodEnd, epsActual, epsEstimate, epsSurprise }) => {
    const origin = { ticker, span: "quarter", date: periodEnd } as const;
    return `Quarter to ${periodEnd}: EPS ${recordFigure("epsDiluted", epsActual, origin)} against ${recordFigure("epsEstimate", epsEstimate, origin)} expected, surprise ${recordFigure("epsSurprise", epsSurprise, origin)}`;
  });
}

function describeShortInterest(
  { shortInterest }: EarningsOutlook,
  ticker: string,
  { recordFigure }: FigureRecorder,
): string {
  if (!shortInterest) return "Short interest: unknown.";
  const { date, shareOfFloat, daysToCover, monthlyChange } = shortInterest;
  const origin = { ticker, ...(date && { date }) };
  const change = monthlyChange === null ? "" : `, shares short ${formatSignedPercent(monthlyChange)} in a month`;
  return `Short interest${date ? ` on ${date}` : ""}: ${recordFigure("shortInterest", shareOfFloat, origin)} of the float, days to cover ${recordFigure("daysToCover", daysToCover, origin)}${change}.`;
}

function describeRatings({ ratings }: EarningsOutlook): string {
  if (!ratings) return "Ratings: unknown.";
  const { strongBuy, buy, hold, sell, strongSell } = ratings;
  return `Ratings: ${strongBuy} strong buy, ${buy} buy, ${hold} hold, ${sell} sell, ${strongSell} strong sell.`;
}

async function describeOutlook(context: ResearchContext, callYahoo: CallYahoo, ticker: string): Promise<ToolOutput> {
  const outlook = await loadCachedValue(context, OUTLOOK_CACHE, ticker, () => fetchEarningsOutlook(callYahoo, ticker));
  if (!outlook.isCompany) throw new DomainError("not-found", `${ticker} is not a company, so it has no earnings.`);
  const recorder = createFigureRecorder();
  const currency = outlook.earnings?.currency;
  const lines = [
    `${ticker} from Yahoo${currency ? `, in ${currency}` : ""}. EPS is as analysts define it, and may exclude one-offs.`,
    describeNextReport(outlook, context.date),
    ...describeForecasts(outlook, ticker, recorder),
    ...describeResults(outlook, ticker, recorder),
    describeShortInterest(outlook, ticker, recorder),
    describeRatings(outlook),
  ];
  return { text: lines.join("\n"), facts: recorder.facts };
}

async function describeReleaseDates(context: ResearchContext, ticker: string): Promise<ToolOutput> {
  const releases = await findFilings(context, ticker, { isMatch: isEarningsRelease, count: MAX_RELEASES });
  if (releases.length === 0) throw createNoFilingError(context, ticker, "8-K with item 2.02 (results)");
  const dates = releases.map(({ filedOn, accession }) => `${filedOn} (${accession})`);
  return { text: `${ticker} filed results (8-K item 2.02) on ${dates.join(", ")}.` };
}

export async function describeEarnings(
  { ticker }: FilingToolInput<"get_earnings">,
  context: ResearchContext,
): Promise<ToolOutput> {
  if (!context.callYahoo) {
    const { text } = await describeReleaseDates(context, ticker);
    return { text: `${text}\nEstimates, short interest and ratings are not available for ${context.date}.` };
  }
  const lookups = [describeOutlook(context, context.callYahoo, ticker)];
  if (context.edgar) lookups.push(describeReleaseDates(context, ticker));
  const parts = await Promise.all(lookups.map(catchDomainError));
  const text = parts.map((part) => (part instanceof DomainError ? part.message : part.text)).join("\n");
  if (parts.every((part) => part instanceof DomainError)) throw new DomainError("unavailable", text);
  return { text, facts: parts.flatMap((part) => (part instanceof DomainError ? [] : (part.facts ?? []))) };
}
