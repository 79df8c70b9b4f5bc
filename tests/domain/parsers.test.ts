// Property tests of the parsers: valid input round-trips, and corrupted input is parsed or rejected with a
// `DomainError`.
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import Papa from "papaparse";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { readPlainText } from "../../domain/filings/plain-text.ts";
import { parsePersona } from "../../domain/portfolio/persona.ts";
import { parseState } from "../../domain/portfolio/state-file.ts";
import { readNewsFile } from "../../providers/files/news-file.ts";
import { readPriceFile } from "../../providers/files/price-file.ts";
import { buildPriceFile, SEEDED } from "../support/fixtures.ts";
import { buildPersonaYaml } from "../support/rest.ts";

const TODAY = "2025-03-14";
const tickerArbitrary = fc.constantFrom("ACME", "ON", "NO", "BRK-B", "TRUE");
const textArbitrary = fc
  .string({ unit: fc.constantFrom(..."ab é,;:\"'#-{}[]&*|\t".split("")), maxLength: 30 })
  .map((text) => `A${text}z`);
const amountArbitrary = fc.integer({ min: 100, max: 1e9 }).map((amount) => (amount / 100).toFixed(2));

test("a persona's prompt, amount and tickers round-trip through YAML", async () => {
  const property = fc.property(
    textArbitrary,
    amountArbitrary,
    fc.uniqueArray(tickerArbitrary),
    (prompt, amount, watchlist) => {
      const yaml = buildPersonaYaml({ strategy_prompt: prompt, initial_amount: Number(amount), watchlist });
      expect(parsePersona("p.yaml", yaml).persona).toMatchObject({
        strategy: prompt,
        initialAmount: amount,
        watchlist,
      });
    },
  );
  await fc.assert(property, SEEDED);
});

test("news round-trips through CSV with any delimiter, JSON and JSON lines", async () => {
  const instantArbitrary = fc
    .integer({ min: 0, max: 9_000 })
    .map((day) => new Date(Date.UTC(2000, 0, day, 14, 30)).toISOString());
  const property = fc.property(
    fc.array(fc.record({ ticker: tickerArbitrary, date: instantArbitrary, title: textArbitrary }), { minLength: 1 }),
    (items) => {
      const encodings = [
        ...[",", ";", "\t"].map((delimiter) => Papa.unparse(items, { delimiter })),
        JSON.stringify(items),
        items.map((item) => JSON.stringify(item)).join("\n"),
      ];
      const articles = items.map((item) => ({
        ticker: item.ticker,
        at: item.date,
        title: toSingleLine(item.title, 300),
        publisher: "",
      }));
      for (const content of encodings) expect(readNewsFile({ name: "news", content }).articles).toEqual(articles);
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test("a state file's amounts round-trip to the cent", async () => {
  const property = fc.property(
    amountArbitrary,
    tickerArbitrary,
    amountArbitrary,
    textArbitrary,
    (cash, ticker, cost, name) => {
      const holdings = [{ ticker, name: `${name} NaN`, quantity: 3, avg_price: Number(cost) }];
      expect(parseState(JSON.stringify({ cash: Number(cash), holdings }), TODAY)).toMatchObject({
        cash,
        lots: [{ ticker, price: cost, name: toSingleLine(`${name} NaN`, 120) }],
      });
    },
  );
  await fc.assert(property, SEEDED);
});

const STATE = JSON.stringify({
  cash: 100.5,
  last_execution: "2025-03-01T10:00:00",
  holdings: [{ ticker: "ACME", quantity: 3, avg_price: 10.25, stop_loss_price: 9 }],
  trades: [{ timestamp: "2025-02-03", ticker: "ACME", action: "BUY", quantity: 3, price: 10.25, fee: 1 }],
});

test.each([
  [
    "persona",
    buildPersonaYaml({ watchlist: ["ACME"], schedule: { cron: "0 10 * * 1" }, debate_config: { rounds: 2 } }),
    (text) => parsePersona("p.yaml", text),
  ],
  ["state", STATE, (text) => parseState(text, TODAY)],
  [
    "news",
    "ticker,date,title\nACME,2024-03-13 10:30 +01:00,Up\nBOLT,1710340200,Down",
    (content) => readNewsFile({ name: "n", content }),
  ],
  [
    "price",
    buildPriceFile({ "2025-03-13": 99, "2025-03-14": 100 }),
    (content) => [...readPriceFile("ACME.csv", content, {})],
  ],
  [
    "plain 10-K",
    "BALANCE SHEETS\n(In millions)\n  2024   2023\nCash   $ 1,200   $ (900)\nTotal assets\n5,000\n4,100\n",
    readPlainText,
  ],
])(
  "a corrupted %s file is parsed or rejected with a DomainError, and some are parsed",
  async (_, original, parseText) => {
    expect(parseText(original)).toBeTruthy();
    const insertionArbitrary = fc.constantFrom(
      "",
      "\n",
      '"',
      ",",
      "-",
      ":",
      "0",
      "99999",
      "e400",
      "[",
      "*a",
      "\0",
      "null",
      ".",
    );
    const editsArbitrary = fc.array(fc.tuple(fc.nat(original.length), fc.nat(4), insertionArbitrary), { maxLength: 3 });
    let parsedCount = 0;
    const property = fc.property(editsArbitrary, (edits) => {
      const content = edits.reduce(
        (text, [offset, length, insertion]) => text.slice(0, offset) + insertion + text.slice(offset + length),
        original,
      );
      try {
        parseText(content);
        if (content !== original) parsedCount++;
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 1_500 });
    expect(parsedCount).toBeGreaterThan(20);
  },
);
