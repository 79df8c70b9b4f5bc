// One input past each documented limit.
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PAGE_HEADER } from "../../domain/core/page.ts";
import type { CliFixture } from "./cli.ts";
import { buildPersonaYaml } from "./rest.ts";

/** The heap of the server and of each command. Most of these inputs would not fit in it. */
export const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=256" };

const generateTickers = (count: number): string[] => Array.from({ length: count }, (_, index) => `T${index}`);
const getErrorDetail = async (user: CliFixture, path: string, body: object): Promise<string> =>
  (await user.rest().send("POST", path, body)).body.detail;
const submitPersona = (user: CliFixture, yaml: string): Promise<string> =>
  getErrorDetail(user, "/portfolios", { id: "big", yaml });

async function requestSession(user: CliFixture, token: string): Promise<string> {
  const options = { method: "POST", headers: { [PAGE_HEADER]: "1" }, body: JSON.stringify({ token }) };
  return (await fetch(`${user.rest().url}/session`, options)).text();
}

const ALIAS_BOMB = Array.from({ length: 30 }, (_, level) =>
  level === 0
    ? "a0: &a0 [x, x]"
    : `a${level}: &a${level} [${Array(9)
        .fill(`*a${level - 1}`)
        .join(", ")}]`,
).join("\n");

/** An input past each limit, and the refusal that it gets. */
export const PAST_LIMITS: [what: string, attempt: (user: CliFixture) => Promise<string>, refusal: RegExp][] = [
  [
    "a request's body",
    (user) => getErrorDetail(user, "/backtests", { tickers: ["x".repeat(1_100_000)] }),
    /limit of 1,000,000 bytes/,
  ],
  [
    "a YAML file's size",
    (user) => submitPersona(user, buildPersonaYaml({ strategy_prompt: "x".repeat(300_000) })),
    /limit of 256000/,
  ],
  [
    "a news file of 21 MB",
    (user) => getErrorDetail(user, "/news", { name: "news.csv", content: "x".repeat(21e6) }),
    /20 MB|20,000,000/,
  ],
  ["YAML aliases", (user) => submitPersona(user, ALIAS_BOMB), /alias/],
  ["YAML nesting", (user) => submitPersona(user, `a: ${"[".repeat(100_000)}`), /nested over 20/],
  [
    "a price file of 2 GB",
    async (user) => {
      truncateSync(join(user.directory, user.write("HUGE.csv", "Date,Close\n")), 2e9);
      return (await user.council(["prices", "import", "HUGE.csv"])).stderr;
    },
    /limited to 200 MB/,
  ],
  [
    "a filing that unpacks to 2 GB",
    async (user) => {
      const bomb = Buffer.concat(Array(2_000).fill(gzipSync(Buffer.alloc(1e6, " "))));
      return (await user.council(["filing", "analyze", user.write("bomb.htm.gz", bomb)])).stderr;
    },
    /limit/,
  ],
  [
    "a grid of 18 million cells",
    (user) =>
      getErrorDetail(user, "/backtests", {
        tickers: generateTickers(1_000),
        start: "1975-01-01",
        end: "2025-01-01",
        step: 1,
      }),
    /cells/,
  ],
  [
    "sign-in attempts",
    async (user) => {
      for (const guess of generateTickers(10)) await requestSession(user, guess);
      return requestSession(user, user.rest().token);
    },
    /Too many wrong tokens/,
  ],
];
