// Imports a news file.
import type { Db } from "../../db/database.ts";
import { saveArticles } from "../../db/market/news.ts";
import { assertWithinSize } from "../../domain/core/size.ts";
import { MAX_NEWS_BYTES, type NewsImport, type NewsImported } from "../../domain/market/news.ts";
import { readNewsFile } from "../../providers/files/news-file.ts";
import { toImportError } from "./import-error.ts";

export async function importNews(db: Db, request: NewsImport): Promise<NewsImported> {
  assertWithinSize(request.name, [request.content], MAX_NEWS_BYTES);
  try {
    const { articles, ...droppedCounts } = readNewsFile(request);
    const duplicateCount = articles.length - (await saveArticles(db, articles));
    return {
      articles: articles.length,
      repeated: duplicateCount,
      tickers: new Set(articles.map(({ ticker }) => ticker)).size,
      ...droppedCounts,
    };
  } catch (error) {
    throw toImportError(request.name, error);
  }
}
