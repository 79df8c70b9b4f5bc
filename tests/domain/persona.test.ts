// Tests of parsing and validating persona files.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { listModelsByRole, parsePersona, derivePortfolioId } from "../../domain/portfolio/persona.ts";

const PERSONA_YAML = `name: "Growth"
strategy_prompt: |
  Buy growth.
  Sell decay.
initial_amount: 10000.0
num_initial_trades: 3
trades_per_run: 2
run_frequency: weekly  # daily/weekly/monthly
llm_provider: openai
llm_model: gpt-5.2
`;
const parseSource = (source) => parsePersona("growth.yaml", source).persona;

test("a FinTradeAgent file loads unchanged, with its defaults", () => {
  expect(parseSource(PERSONA_YAML)).toMatchObject({
    name: "Growth",
    strategy: "Buy growth.\nSell decay.",
    initialAmount: "10000.00",
    initialTrades: 3,
    tradesPerRun: 2,
    model: "openai:gpt-5.2",
    mode: "research",
    debate: { rounds: 2, includeNeutral: true },
    feeRate: "0.01",
    maxSlippage: "0.03",
    maxCostPerRunUsd: "5",
  });
});

test("langgraph is an alias of research, and YAML 1.1 booleans and null are parsed", () => {
  const persona = parseSource(
    `${PERSONA_YAML}agent_mode: langgraph\nllm_reasoning: null\ndebate_config:\n  rounds: 3\n  include_neutral: no`,
  );
  expect(persona).toMatchObject({
    mode: "research",
    reasoning: undefined,
    debate: { rounds: 3, includeNeutral: false },
  });
});

test("auto_apply_trades produces a note that trades still require approval", () => {
  expect(parsePersona("a.yaml", `${PERSONA_YAML}auto_apply_trades: true`).notes).toEqual([
    expect.stringContaining("without an approval"),
  ]);
});

test.each(["$10,000", "10_000", "10,000.00", '"10000"', "1e4"])("the amount %s is parsed as 10000.00", (amount) => {
  expect(parseSource(PERSONA_YAML.replace("10000.0", () => amount)).initialAmount).toBe("10000.00");
});

test("tickers that resemble booleans or numbers are parsed as tickers", () => {
  expect(parseSource(`${PERSONA_YAML}watchlist: [on, NO, y, 0700.HK, brk.b, ON]`).watchlist).toEqual([
    "ON",
    "NO",
    "Y",
    "0700.HK",
    "BRK-B",
  ]);
  expect(parseSource(`${PERSONA_YAML}watchlist: aapl, msft`).watchlist).toEqual(["AAPL", "MSFT"]);
});

test("letter case and line endings do not matter", () => {
  const mixedCase = PERSONA_YAML.replace("llm_provider: openai", "LLM-Provider: OpenAI").replaceAll("\n", "\r\n");
  expect(parseSource(mixedCase)).toEqual(parseSource(PERSONA_YAML));
});

test("code fences and non-breaking spaces in pasted text are ignored", () => {
  expect(
    parseSource(`\`\`\`yaml\n${PERSONA_YAML.replaceAll(": ", ":\u00a0").replaceAll("\n  ", "\n\u00a0\u00a0")}\`\`\`\n`),
  ).toEqual(parseSource(PERSONA_YAML));
});

test("a role's model overrides the debaters' model, which overrides the persona's", () => {
  const persona = parseSource(`${PERSONA_YAML}role_models:\n  bear: mock\n  debaters: ollama:qwen3:8b`);
  expect(Object.fromEntries(listModelsByRole(persona, "debate"))).toEqual({
    bull: "ollama:qwen3:8b",
    bear: "mock",
    neutral: "ollama:qwen3:8b",
    moderator: "openai:gpt-5.2",
  });
});

test.each([
  [`${PERSONA_YAML}wachlist: [A]`, "growth.yaml:11: wachlist: unknown key. Did you mean watchlist?"],
  [
    `${PERSONA_YAML}debate_config:\n  round: 2`,
    "growth.yaml:12: debate_config.round: unknown key. Did you mean rounds?",
  ],
  [`${PERSONA_YAML}agent_mode: debat`, "growth.yaml:11: agent_mode: must be one of simple, debate, research"],
  [`${PERSONA_YAML}fee_rate: 1`, "growth.yaml:11: fee_rate: must be a number from 0 to 0.1"],
  [`${PERSONA_YAML}fee_rate: 0,01`, "Write decimals with a point"],
  [`${PERSONA_YAML}watchlist:\n  - AAPL\n  - Apple Inc`, "growth.yaml:13: watchlist.1: must be a ticker"],
  [`${PERSONA_YAML}name: Again`, "growth.yaml:11: not valid YAML"],
  [`${PERSONA_YAML}Name: Again`, "is given twice"],
  [`${PERSONA_YAML}ollama_base_url: http://me:secret@host`, "must not contain a user name or password"],
  [PERSONA_YAML.replace("10000.0", "10000,50"), "growth.yaml:5: initial_amount: must be a number"],
  [PERSONA_YAML.replace("10000.0", "10.000"), "growth.yaml:5: initial_amount:"],
  [PERSONA_YAML.replace("llm_model: gpt-5.2", ""), "llm_model: is required with llm_provider openai"],
  ["", "growth.yaml:1: name: is required"],
  ["- a list", "must be a block"],
  [PERSONA_YAML.replace("Growth", "Caf\ufffd"), "Save it as UTF-8"],
  [`a: ${"[".repeat(5_000)}`, "nested over"],
  ["x".repeat(300_000), "longer than the limit"],
  [`a: &a [x, x]\nb: &b [${"*a, ".repeat(9)}]\nc: &c [${"*b, ".repeat(9)}]\nd: [${"*c, ".repeat(9)}]`, "alias"],
])("an invalid file is rejected with its name, line and field (%#)", (source, message) => {
  expect(() => parseSource(source)).toThrow(message);
});

test("a misspelt key does not hide the other errors", () => {
  expect(() => parseSource(`${PERSONA_YAML}wachlist: [A]\nfee_rate: 9`)).toThrow(/fee_rate[^]*wachlist/);
});

test("the id is the file's stem", () => {
  expect(["dir/My Growth (2).YAML", "C:\\p\\a_b.yml"].map(derivePortfolioId)).toEqual(["My Growth (2)", "a_b"]);
  expect(() => derivePortfolioId("a?b.yaml")).toThrow("the file's name is the portfolio's id");
});

test("the example personas load", () => {
  const names = readdirSync("config/personas").map(
    (file) => parseSource(readFileSync(`config/personas/${file}`, "utf8")).name,
  );
  expect(names).toEqual([
    "Earnings beat-and-raise",
    "Insider buying",
    "Merger arbitrage",
    "Quality at a fair price",
    "Short squeeze",
  ]);
});

test("a file with 25,000 unknown keys is rejected by the key limit", () => {
  expect(() =>
    parseSource(PERSONA_YAML + Array.from({ length: 25_000 }, (_, index) => `k${index}: 1\n`).join("")),
  ).toThrow("limit of 2000 keys");
});

test("dashes in a prompt do not count as nesting, and deep nesting is rejected without a stack overflow", () => {
  expect(parseSource(PERSONA_YAML.replace("Sell decay.", "- ".repeat(22) + "Sell.")).strategy).toContain("- - - Sell.");
  expect(() => parseSource(`${PERSONA_YAML}watchlist:\n  ${"- ".repeat(5_000)}A`)).toThrow("nested over 20 deep");
});
