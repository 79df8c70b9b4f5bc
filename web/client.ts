// The hooks that read and write through the REST client.
import { keepPreviousData, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import type { ResponseBody } from "../api/app.ts";
import { api } from "./http.ts";
import type { Watch } from "./live.ts";

export const queries = new QueryClient({
  // Requests go to this server, which may well be reachable when the browser thinks itself offline.
  defaultOptions: {
    queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false, refetchOnReconnect: false },
    mutations: { networkMode: "always" },
  },
});

type Call<Reply, Args extends unknown[] = []> = (...args: Args) => Promise<Reply>;
export interface JsonResponse {
  json(): Promise<unknown>;
}

interface ReadOptions {
  /** The changes after which it is read again. Without any, it is read once for each key, and after this page's writes. */
  watch?: Watch;
  enabled?: boolean;
  /** Keeps the last answer on show while its key changes. */
  steady?: boolean;
}

export function useRead<Reply extends JsonResponse>(
  key: unknown[],
  call: Call<Reply>,
  { watch, enabled, steady }: ReadOptions = {},
): UseQueryResult<ResponseBody<Reply>> {
  return useQuery<ResponseBody<Reply>>({
    queryKey: key,
    queryFn: async () => (await (await call()).json()) as ResponseBody<Reply>,
    meta: { watch },
    enabled,
    placeholderData: steady ? (keepPreviousData as never) : undefined,
  });
}

/** Everything on show is read again afterwards. */
export function useWrite<Reply extends JsonResponse, Input = void>(
  call: Call<Reply, [Input]>,
  onSuccess?: (data: ResponseBody<Reply>) => void,
): UseMutationResult<ResponseBody<Reply>, Error, Input> {
  return useMutation({
    mutationFn: async (input: Input) => (await (await call(input)).json()) as ResponseBody<Reply>,
    onSuccess,
    onSettled: () => void queries.invalidateQueries(),
  });
}

export function useStatus() {
  return useRead(["status"], () => api.status.$get(), { watch: ["home_state", "price_series"] });
}

/** Everything that waits for a person, the oldest first. */
export function useInbox() {
  const stocks = useRead(["pending"], () => api.proposals.$get({ query: { status: "pending" } }), {
    watch: ["proposals"],
  });
  const kalshi = useRead(["kalshi proposals"], () => api.kalshi.proposals.$get({ query: { only: "active" } }), {
    watch: ["kalshi_proposals"],
  });
  const waiting = [
    ...(stocks.data ?? []).map((item) => ({
      ...item,
      from: item.portfolioId,
      trades: item.lines.map(({ action, ticker }) => `${action} ${ticker}`),
    })),
    ...(kalshi.data ?? []).map((item) => ({
      ...item,
      from: "Kalshi",
      trades: item.legs.map(({ action, side, market }) => `${action} ${side} ${market}`.toUpperCase()),
    })),
  ].filter(({ status }) => status === "pending");
  return {
    query: stocks,
    kalshiError: stocks.error ? null : kalshi.error,
    waiting: waiting.sort((a, b) => a.createdAt.localeCompare(b.createdAt)),
  };
}
