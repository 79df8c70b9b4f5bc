// Cookie-based sessions and sign-in links for browsers. Scripts send the bearer token instead.
import { hash } from "node:crypto";
import { createRoute } from "@hono/zod-openapi";
import { Hono, type Context, type MiddlewareHandler } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { PAGE_HEADER } from "../domain/core/page.ts";
import { LIFETIME_MS } from "../domain/core/session.ts";
import type { ApiContext } from "./context.ts";
import { readBodyAsJson } from "./guards.ts";
import { buildProblemResponse } from "./problems.ts";
import { defineJsonResponse, createRouter } from "./routing.ts";
import type { TokenGuard } from "./token.ts";

const signInSchema = z.object({ token: z.string().trim().optional(), code: z.string().optional() });

/** Cookies are not scoped by port, so the name is derived from `token` to separate two servers on one host. */
function getCookieName(token: string): string {
  return `council-${hash("sha256", `cookie ${token}`).slice(0, 6)}`;
}

/**
 * CSRF check. Another origin cannot send `PAGE_HEADER` without a CORS preflight, which is never granted. SameSite alone
 * would trust other ports.
 */
function isDashboardRequest(c: Context): boolean {
  return c.req.header(PAGE_HEADER) !== undefined && (c.req.header("sec-fetch-site") ?? "same-origin") === "same-origin";
}

/** Whether the request came with a session that is no longer valid, as after signing out. */
export async function hasSessionEnded({ token, sessions }: ApiContext, c: Context): Promise<boolean> {
  const sessionToken = isDashboardRequest(c) ? getCookie(c, getCookieName(token)) : undefined;
  return sessionToken !== undefined && !(await sessions.isValid("session", sessionToken));
}

export function requireTokenOrSession(
  { token, sessions }: ApiContext,
  { requireBearer }: TokenGuard,
): MiddlewareHandler {
  return async (c, next) => {
    const sessionToken = isDashboardRequest(c) ? getCookie(c, getCookieName(token)) : undefined;
    return sessionToken !== undefined && (await sessions.isValid("session", sessionToken))
      ? next()
      : requireBearer(c, next);
  };
}

export function createSignInRoutes({ token, sessions }: ApiContext, { checkSubmittedToken }: TokenGuard): Hono {
  const cookieName = getCookieName(token);
  return new Hono()
    .use((c, next) =>
      isDashboardRequest(c)
        ? readBodyAsJson(c, next)
        : Promise.resolve(buildProblemResponse(403, ["Sign in from the dashboard."])),
    )
    .post("/", async (c) => {
      const { token: submittedToken, code } = signInSchema.catch({}).parse(await c.req.json().catch(() => ({})));
      const errorResponse = code === undefined ? checkSubmittedToken(submittedToken ?? "") : undefined;
      if (errorResponse) return errorResponse;
      if (code !== undefined && !(await sessions.consumeToken("link", code)))
        return buildProblemResponse(401, [
          "This link was used already, or has expired. `council open` prints a new one.",
        ]);
      const secure = c.req.header("origin")?.startsWith("https:") ?? false;
      setCookie(c, cookieName, await sessions.issue("session"), {
        httpOnly: true,
        sameSite: "Strict",
        secure,
        maxAge: LIFETIME_MS.session / 1_000,
      });
      return c.body(null, 204);
    })
    .delete("/", async (c) => {
      await sessions.consumeToken("session", deleteCookie(c, cookieName) ?? "");
      return c.body(null, 204);
    });
}

const createSignInLinkRoute = createRoute({
  method: "post",
  path: "/sign-in-links",
  tags: ["System"],
  summary: "Make a link that signs one browser in, once, within 15 minutes",
  responses: {
    201: defineJsonResponse(
      z.object({ path: z.string(), publicUrl: z.string().nullable() }),
      "Put the path after the server's address",
    ),
  },
});

export function createLinkRoutes({ sessions, serverInfo: facts }: ApiContext) {
  // The code is in the URL fragment, which is not sent to servers, proxies or link previews.
  return createRouter().openapi(createSignInLinkRoute, async (c) =>
    c.json({ path: `/#code=${await sessions.issue("link")}`, publicUrl: facts.publicUrl }, 201),
  );
}
