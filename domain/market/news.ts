// The schemas of news, and a word-count sentiment score.
import { z } from "zod";
import { createTextSchema } from "../core/schema.ts";
import { tickerSchema } from "./ticker.ts";

export { MAX_NEWS_BYTES } from "./import-constants.ts";

export interface Article {
  /** An ISO instant in UTC, which sorts as text. */
  at: string;
  title: string;
  publisher: string;
}

export const newsImportSchema = z
  .strictObject({
    name: createTextSchema(500),
    content: z.string().meta({ description: "CSV, a JSON array or JSON lines" }),
    ticker: tickerSchema.optional().meta({ description: "For a file with no ticker field" }),
    dates: z.enum(["dmy", "mdy"]).optional(),
  })
  .meta({ id: "NewsImport" });
export type NewsImport = z.infer<typeof newsImportSchema>;

export const newsImportedSchema = z.object({
  articles: z.number(),
  repeated: z.number().meta({ description: "Those of them that were stored already" }),
  tickers: z.number(),
  undated: z.number(),
  untitled: z.number(),
});
export type NewsImported = z.infer<typeof newsImportedSchema>;

const POSITIVE_WORDS =
  /\b(beats?|tops|surges?|soars?|jumps?|rall(y|ies)|upgrade[sd]?|raises?|record high|strong|wins?|approv(al|ed|es))\b/gi;
const NEGATIVE_WORDS =
  /\b(miss(es|ed)?|plunges?|slumps?|falls?|drops?|downgrade[sd]?|cuts?|weak|lawsuit|probe|recalls?|layoffs?|fraud|warns?)\b/gi;

/** Returns a score from -1 to 1, from the counts of positive and negative words in the headlines. */
export function scoreSentiment(articles: readonly Article[]): number {
  const text = articles.map(({ title }) => title).join("\n");
  const positiveCount = text.match(POSITIVE_WORDS)?.length ?? 0;
  const negativeCount = text.match(NEGATIVE_WORDS)?.length ?? 0;
  return positiveCount + negativeCount === 0 ? 0 : (positiveCount - negativeCount) / (positiveCount + negativeCount);
}
