// Reads a list that the server searches and pages.
import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import type { ResponseBody } from "../../api/app.ts";
import { useRead, type JsonResponse } from "../client.ts";
import type { Watch } from "../live.ts";
import { useDebouncedValue } from "./components.tsx";
import type { ServerList } from "./table.tsx";

/** The most items that one request returns. */
const MAX_PAGE_SIZE = 1_000;

export interface ListQuery {
  limit: number;
  offset: number;
  search?: string;
}

/** The loaded rows are read again as a whole after a change, so a new row cannot shift a page boundary. */
export function useServerList<Reply extends JsonResponse>(
  key: unknown[],
  fetchPage: (query: ListQuery) => Promise<Reply>,
  { watch, pageSize = 10 }: { watch: Watch; pageSize?: number },
): { query: UseQueryResult<ResponseBody<Reply>>; server: ServerList } {
  const [search, setSearch] = useState("");
  const [rowCount, setRowCount] = useState(pageSize);
  const words = useDebouncedValue(search.trim());

  async function fetchRows(): Promise<JsonResponse> {
    const rows: unknown[] = [];
    for (let isFull = true; isFull && rows.length <= rowCount;) {
      const limit = Math.min(MAX_PAGE_SIZE, rowCount + 1 - rows.length);
      const page = (await (
        await fetchPage({ limit, offset: rows.length, ...(words && { search: words }) })
      ).json()) as unknown[];
      rows.push(...page);
      isFull = page.length === limit;
    }
    return { json: () => Promise.resolve(rows) };
  }

  // One row more than is shown tells whether there are others.
  const query = useRead([...key, words, rowCount], fetchRows, { watch, steady: true }) as UseQueryResult<unknown[]>;
  const loadMore = (query.data?.length ?? 0) > rowCount ? () => setRowCount(rowCount * 3) : undefined;
  return {
    query: { ...query, data: query.data?.slice(0, rowCount) } as UseQueryResult<ResponseBody<Reply>>,
    server: { search, setSearch, loadMore },
  };
}
