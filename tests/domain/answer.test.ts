// Tests of parsing JSON and sources from a model's response.
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { tradesQuestion } from "../../agents/portfolio/question.ts";
import { parseJson, normalizeSources } from "../../domain/llm/answer.ts";
import { buildDecision } from "../support/fake-models.ts";
import { SEEDED } from "../support/fixtures.ts";

const ANSWER = buildDecision({ ticker: "ACME", reasoning: 'Braces } and "quotes" {' });
const parseSource = (text) => parseJson({ text }, tradesQuestion.answer);

test.each([
  ["bare", ANSWER],
  ["in a code fence", `\`\`\`json\n${ANSWER}\n\`\`\``],
  ["between prose", `I thought {hard} about it.\n${ANSWER}\nGood luck {really}.`],
  ["after a draft in its reasoning", `<think>${buildDecision()}</think>${ANSWER}`],
])("JSON %s is parsed", (_, text) => {
  expect(parseSource(text).value.trades).toMatchObject([{ ticker: "ACME", quantity: "10" }]);
});

test("every truncated response is rejected, even after a complete example with no trades", async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 2, max: ANSWER.length - 1 }), (length) => {
      expect(parseSource(`Like ${buildDecision()}: ${ANSWER.slice(0, length)}`).parseError).toBe("its JSON is cut off");
    }),
    SEEDED,
  );
});

test.each([
  " ",
  "I recommend holding.",
  '{"summary": "No list of trades"}',
  buildDecision({ ticker: "A", action: "MAYBE" }),
])("%s is a parse error, not a decision with no trades", (text) => {
  expect(parseSource(text)).toEqual({ parseError: expect.any(String) });
});

test("sources are limited to web URLs and deduplicated, keeping a nonempty title", () => {
  const sources = [
    { url: "javascript:alert(1)", title: "x" },
    { url: "https://a.example/", title: "" },
    { url: "https://a.example", title: "A\u001b[2J" },
  ];
  expect(normalizeSources(sources)).toEqual([{ url: "https://a.example/", title: "A[2J" }]);
});

test("a quoted buy is not used in place of a malformed hold", () => {
  expect(parseSource(`{"summary": "Hold", "trades": [],} The bull proposed ${ANSWER}`).parseError).toContain(
    "several different answers",
  );
});
