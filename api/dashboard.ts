// Serves the dashboard's files under a content security policy.
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { compress } from "hono/compress";

const PAGE_PATHS = [
  "/",
  "/review/*",
  "/portfolios/*",
  "/new",
  "/runs/*",
  "/backtests/*",
  "/filings/*",
  "/experiments/*",
  "/evaluations/*",
  "/kalshi/*",
  "/setup",
  "/research",
  "/tickers/*",
  "/analyses/*",
  "/prices",
  "/system",
];

/** The static files contain no user data, so they require no authentication. */
export function createDashboardRoutes(rootDirectory: string): Hono {
  const createFileHandler =
    (cacheControl: string, path?: string): MiddlewareHandler =>
    async (c, next) => {
      c.header("cache-control", cacheControl);
      return serveStatic({ root: rootDirectory, path })(c, next);
    };
  return new Hono()
    .get("/assets/*", compress(), createFileHandler("public, max-age=31536000, immutable"))
    .on("GET", PAGE_PATHS, createFileHandler("no-cache", "index.html"));
}
