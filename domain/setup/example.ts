// Adapts an example persona to a model and to the available prices.
import { parseDocument } from "yaml";
import { z } from "zod";
import { MODES } from "../deliberation/deliberation.ts";
import { MOCK } from "../llm/label.ts";
import { splitModelName } from "../llm/model.ts";

const MAX_SUBSTITUTE_TICKERS = 12;
const MIN_WATCHLIST_TICKERS = 3;

export interface ExampleFile {
  /** The stem of the file's name. */
  id: string;
  yaml: string;
}

export const examplesSchema = z
  .object({
    needsPrices: z.boolean().meta({ description: "The server uses imported prices, and none is current" }),
    examples: z.array(
      z.object({
        id: z.string(),
        portfolioId: z.string().meta({ description: "An id that no portfolio has yet" }),
        name: z.string(),
        summary: z.string(),
        mode: z.enum(MODES),
        initialAmount: z.string(),
        watchlist: z.array(z.string()),
        isWatchlistChanged: z.boolean(),
        yaml: z.string(),
      }),
    ),
  })
  .meta({ id: "PersonaExamples" });
export type Examples = z.infer<typeof examplesSchema>;

/** Keeps the tickers of `watchlist` that are in `pricedTickers`. If too few remain, it adds other priced tickers. */
export function selectPricedWatchlist(watchlist: readonly string[], pricedTickers: readonly string[]): string[] {
  const keptTickers = watchlist.filter((ticker) => pricedTickers.includes(ticker));
  if (keptTickers.length >= MIN_WATCHLIST_TICKERS) return keptTickers;
  return [...new Set([...keptTickers, ...pricedTickers])].slice(0, MAX_SUBSTITUTE_TICKERS);
}

/** Returns `yaml` with `model` in every role, and with `watchlist`. */
export function adaptExample(yaml: string, model: string, watchlist: readonly string[]): string {
  const document = parseDocument(yaml);
  const { provider, id } = splitModelName(model);
  document.set("llm_provider", provider);
  if (model === MOCK) document.delete("llm_model");
  else document.set("llm_model", id);
  document.delete("role_models");
  if (watchlist.length > 0) document.set("watchlist", document.createNode(watchlist, { flow: true }));
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
