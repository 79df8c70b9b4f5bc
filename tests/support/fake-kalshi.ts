// Kalshi's Trade API and daily files, as documented: it verifies signatures, pages, throttles, and matches orders.
import { constants, generateKeyPairSync, verify } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveOnLoopback, type Answer } from "./loopback.ts";
import type { Json } from "./rest.ts";

const ROOT = "/trade-api/v2";
export const KEY_ID = "kalshi-planted-key-id";

/** Bids as [cents, contracts]. */
type Bids = [number, number][];

export interface FakeMarket {
  ticker: string;
  event: string;
  yes: Bids;
  no: Bids;
  /** Fields of the wire format. */
  wire?: object;
  archived?: boolean;
}

export interface FakeOrder {
  id: string;
  body: Json;
  status: "resting" | "canceled" | "executed";
  fills: { cents: number; count: number; taker: boolean }[];
}

interface Call {
  method: string;
  path: string;
  body: Json;
  /** Carries the request out, and gives its answer. */
  handle: () => Answer;
}

const formatDollars = (cents: number): string => (cents / 100).toFixed(4);
const getBestBid = (bids: Bids): number =>
  Math.max(0, ...bids.filter(([, count]) => count > 0).map(([cents]) => cents));
const buildErrorResponse = (status: number, code: string, details?: string): Answer => ({
  status,
  body: { error: { code, message: code.replaceAll("_", " "), details } },
});
export const sumFills = ({ fills }: FakeOrder): number =>
  Math.round(fills.reduce((total, { count }) => total + count, 0) * 100) / 100;

function toMarketResponse({ ticker, event, yes, no, wire }: FakeMarket): object {
  return {
    ticker,
    event_ticker: event,
    yes_sub_title: `Outcome ${ticker}`,
    status: "active",
    yes_bid_dollars: formatDollars(getBestBid(yes)),
    yes_ask_dollars: formatDollars(100 - getBestBid(no)),
    last_price_dollars: "0.0000",
    volume_fp: "10.50",
    volume_24h_fp: "1.00",
    open_interest_fp: "5.00",
    close_time: "2099-01-01T00:00:00Z",
    result: "",
    rules_primary: `If ${ticker} happens, the market resolves to Yes.`,
    rules_secondary: "",
    price_ranges: [{ start: "0.0000", end: "1.0000", step: "0.0100" }],
    ...wire,
  };
}

function orderWire(order: FakeOrder): object {
  const { id, status, body } = order;
  const remaining = status === "resting" ? body.count - sumFills(order) : 0;
  return {
    order_id: id,
    client_order_id: body.client_order_id,
    ticker: body.ticker,
    status,
    book_side: body.side,
    yes_price_dollars: body.price,
    fill_count_fp: sumFills(order).toFixed(2),
    remaining_count_fp: remaining.toFixed(2),
  };
}

export async function startFakeKalshi(keyType: "rsa" | "ed25519" = "ed25519") {
  const directory = mkdtempSync(join(tmpdir(), "council-kalshi-"));
  const { publicKey, privateKey } =
    keyType === "rsa" ? generateKeyPairSync("rsa", { modulusLength: 2_048 }) : generateKeyPairSync("ed25519");
  writeFileSync(
    join(directory, "key.pem"),
    privateKey.export({ type: keyType === "rsa" ? "pkcs1" : "pkcs8", format: "pem" }),
  );

  const fake = {
    markets: [] as FakeMarket[],
    exclusive: new Set<string>(),
    titles: new Map<string, string>(),
    orders: [] as FakeOrder[],
    trades: [] as Json[],
    /** By file name. */
    daily: new Map<string, Answer>(),
    calls: [] as Omit<Call, "handle">[],
    pageSize: 2,
    /** Every so many requests get a 429. */
    throttleEvery: 0,
    /** Stands between a request and its handling. No answer drops the connection. */
    intercept: ((call) => call.handle()) as (call: Call) => Answer | undefined | Promise<Answer | undefined>,
    market: (ticker: string): FakeMarket => fake.markets.find((market) => market.ticker === ticker) as FakeMarket,
    /** Someone takes some of a resting order. */
    fill(order: FakeOrder, count: number): void {
      order.fills.push({ cents: Math.round(order.body.price * 100), count, taker: false });
      if (sumFills(order) >= Number(order.body.count)) order.status = "executed";
    },
    trade(ticker: string, cents: number, count: number, more: object = {}): void {
      fake.trades.unshift({
        ticker,
        yes_price_dollars: formatDollars(cents),
        count_fp: count.toFixed(2),
        created_time: new Date().toISOString(),
        is_block_trade: false,
        ...more,
      });
    },
  };

  function buildPage(name: string, items: object[], query: URLSearchParams): Answer {
    const from = Number(query.get("cursor") ?? 0);
    const size = Math.min(fake.pageSize, Number(query.get("limit") ?? 100));
    return {
      body: { [name]: items.slice(from, from + size), cursor: from + size < items.length ? String(from + size) : "" },
    };
  }

  function placeOrder(body: Json): Answer {
    const market = fake.market(body.ticker);
    const wellFormed =
      /^\d+\.\d\d$/.test(body.count) &&
      /^0\.\d\d00$/.test(body.price) &&
      body.self_trade_prevention_type &&
      !(body.expiration_time && body.time_in_force !== "good_till_canceled");
    if (!market || !wellFormed) return buildErrorResponse(400, "invalid_order");
    if (fake.orders.some((order) => order.body.client_order_id === body.client_order_id))
      return buildErrorResponse(409, "order_already_exists");
    const limit = Math.round(body.price * 100);
    const [against, least] = body.side === "bid" ? [market.no, 100 - limit] : [market.yes, limit];
    const crossing = against.filter(([cents, count]) => cents >= least && count > 0).sort(([a], [b]) => b - a);
    if (body.post_only && crossing.length > 0) return buildErrorResponse(400, "invalid_order", "post only cross");
    const order: FakeOrder = { id: `order-${fake.orders.length + 1}`, body, status: "resting", fills: [] };
    for (const level of crossing) {
      const count = Math.min(level[1], body.count - sumFills(order));
      level[1] -= count;
      if (count > 0) order.fills.push({ cents: body.side === "bid" ? 100 - level[0] : level[0], count, taker: true });
    }
    if (body.time_in_force === "immediate_or_cancel")
      order.status = sumFills(order) >= Number(body.count) ? "executed" : "canceled";
    fake.orders.push(order);
    return {
      status: 201,
      body: {
        order_id: order.id,
        client_order_id: body.client_order_id,
        fill_count: sumFills(order).toFixed(2),
        remaining_count: "0.00",
        ts_ms: Date.now(),
      },
    };
  }

  function listPositions(): object[] {
    return [...Map.groupBy(fake.orders, ({ body }) => body.ticker)].map(([ticker, orders]) => {
      const net = orders.reduce((total, order) => total + sumFills(order) * (order.body.side === "bid" ? 1 : -1), 0);
      const cents = orders[0]?.fills[0]?.cents ?? 0;
      return {
        ticker,
        position_fp: net.toFixed(2),
        market_exposure_dollars: formatDollars(Math.abs(net) * (net > 0 ? cents : 100 - cents)),
      };
    });
  }

  function handlePortfolioRequest(method: string, path: string, query: URLSearchParams, body: Json): Answer {
    const order = fake.orders.find(({ id }) => id === (query.get("order_id") ?? path.split("/").at(-1)));
    if (method === "POST")
      return path === "/portfolio/events/orders"
        ? placeOrder(body)
        : buildErrorResponse(410, "deprecated_v1_order_endpoint");
    if (method === "DELETE") {
      if (order?.status !== "resting" || query.get("market_ticker") !== order.body.ticker)
        return buildErrorResponse(404, "not_found");
      order.status = "canceled";
      return {
        body: { order_id: order.id, reduced_by: (order.body.count - sumFills(order)).toFixed(2), ts_ms: Date.now() },
      };
    }
    if (path === "/portfolio/balance") return { body: { balance: 123_456 } };
    if (path === "/portfolio/positions") return buildPage("market_positions", listPositions(), query);
    if (path === "/portfolio/fills") {
      const fills = order?.fills.map(({ cents, count, taker }) => ({
        order_id: order.id,
        count_fp: count.toFixed(2),
        yes_price_dollars: formatDollars(cents),
        fee_cost: taker ? "0.1100" : "0.0000",
      }));
      return buildPage("fills", fills ?? [], query);
    }
    if (path !== "/portfolio/orders")
      return order ? { body: { order: orderWire(order) } } : buildErrorResponse(404, "not_found");
    const listed = fake.orders.filter(
      (otherOrder) =>
        otherOrder.body.ticker === (query.get("ticker") ?? otherOrder.body.ticker) &&
        otherOrder.status === (query.get("status") ?? otherOrder.status),
    );
    return buildPage("orders", listed.map(orderWire), query);
  }

  function handleListingRequest(path: string, query: URLSearchParams): Answer {
    const listRequestedTickers = (ticker: string): boolean => query.get("tickers")?.split(",").includes(ticker) ?? true;
    if (path.startsWith("/series/"))
      return { body: { series: { fee_type: path.endsWith("FLAT") ? "flat" : "quadratic", fee_multiplier: 1 } } };
    if (path === "/markets/trades")
      return buildPage(
        "trades",
        fake.trades.filter(
          ({ ticker, created_time: at }) =>
            ticker === query.get("ticker") && Date.parse(at) >= Number(query.get("min_ts")) * 1_000,
        ),
        query,
      );
    if (path.endsWith("/markets"))
      return buildPage(
        "markets",
        fake.markets
          .filter(
            ({ ticker, archived = false }) =>
              listRequestedTickers(ticker) && archived === path.startsWith("/historical"),
          )
          .map(toMarketResponse),
        query,
      );
    if (path === "/events") {
      const events = [...Map.groupBy(fake.markets, ({ event }) => event)]
        .map(([ticker, own]) => ({
          event_ticker: ticker,
          series_ticker: ticker.split("-")[0],
          title: fake.titles.get(ticker) ?? `Event ${ticker}`,
          mutually_exclusive: fake.exclusive.has(ticker),
          markets: own.map(toMarketResponse) as Json[],
        }))
        .filter(
          ({ event_ticker: ticker, series_ticker: series, markets }) =>
            listRequestedTickers(ticker) &&
            series === (query.get("series_ticker") ?? series) &&
            (!query.has("status") || markets.some(({ status }) => status === "active")),
        );
      return buildPage(
        "events",
        events.map(({ markets, ...event }) => (query.has("with_nested_markets") ? { ...event, markets } : event)),
        query,
      );
    }
    const market = fake.market(path.split("/")[2] ?? "");
    const formatLevels = (bids: Bids) =>
      bids
        .filter(([, count]) => count > 0)
        .toSorted(([a], [b]) => a - b)
        .map(([cents, count]) => [formatDollars(cents), count.toFixed(2)]);
    return market
      ? { body: { orderbook_fp: { yes_dollars: formatLevels(market.yes), no_dollars: formatLevels(market.no) } } }
      : buildErrorResponse(404, "not_found");
  }

  function isSigned({ method, headers }: IncomingMessage, pathname: string): boolean {
    const [key, at, signature] = ["key", "timestamp", "signature"].map((name) =>
      String(headers[`kalshi-access-${name}`]),
    );
    const options = { key: publicKey, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
    return (
      key === KEY_ID &&
      Math.abs(Number(at) - Date.now()) < 30_000 &&
      verify(
        keyType === "rsa" ? "sha256" : null,
        Buffer.from(`${at}${method}${pathname}`),
        keyType === "rsa" ? options : publicKey,
        Buffer.from(signature ?? "", "base64"),
      )
    );
  }

  let requests = 0;
  const server = await serveOnLoopback(({ pathname, searchParams }, request, sent) => {
    const [method = "", path, body] = [request.method, pathname.replace(ROOT, ""), sent ? JSON.parse(sent) : undefined];
    if (fake.throttleEvery > 0 && ++requests % fake.throttleEvery === 0 && pathname.startsWith(ROOT))
      return { status: 429, body: { error: "too many requests" } };
    fake.calls.push({ method, path, body });
    if (!pathname.startsWith(ROOT))
      return (
        fake.daily.get(pathname.slice("/reporting/".length)) ?? { status: 403, body: "<Error>AccessDenied</Error>" }
      );
    if (path.startsWith("/portfolio") && !isSigned(request, pathname))
      return buildErrorResponse(401, "authentication_error");
    return fake.intercept({
      method,
      path,
      body,
      handle: () =>
        path.startsWith("/portfolio")
          ? handlePortfolioRequest(method, path, searchParams, body)
          : handleListingRequest(path, searchParams),
    });
  });

  const env = { KALSHI_BASE_URL: server.url + ROOT, KALSHI_DAILY_URL: `${server.url}/reporting` };
  return Object.assign(fake, {
    env,
    tradingEnv: {
      ...env,
      KALSHI_TRADING: "demo",
      KALSHI_API_KEY_ID: KEY_ID,
      KALSHI_PRIVATE_KEY_PATH: join(directory, "key.pem"),
    },
    close: () => (rmSync(directory, { recursive: true }), server.close()),
  });
}

export type FakeKalshi = Awaited<ReturnType<typeof startFakeKalshi>>;

let events = 0;

/** An exclusive event whose three YES bids add up to 1.15. Its last market is the thinnest. Returns NO legs for them. */
export function listMispriced(fake: FakeKalshi, quantity = 20) {
  const event = `CUP-${++events}`;
  fake.exclusive.add(event);
  return (
    [
      [50, 500],
      [40, 100],
      [25, 30],
    ] as Bids
  ).map(([bid, depth], index) => {
    const market = `${event}-${"ABC"[index]}`;
    fake.markets.push({
      ticker: market,
      event,
      yes: [
        [bid, depth],
        [bid - 10, 1_000],
      ],
      no: [[96 - bid, 200]],
    });
    return { market, action: "buy", side: "no", quantity };
  });
}
