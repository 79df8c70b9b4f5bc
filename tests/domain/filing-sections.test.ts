import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { buildDocumentUrl, createFormMatcher, normalizeForm } from "../../domain/research/filing-entry.ts";
import { findSection } from "../../domain/research/filing-items.ts";
import { buildPassages, MAX_PASSAGE_CHARS, paginatePassages, rankPassages } from "../../domain/research/passages.ts";
import { splitFiling } from "../../domain/research/split-filing.ts";
import { getDataPath } from "../support/data.ts";
import { buildHtml } from "../support/fake-filing-sources.ts";
import { describeWithData, SEEDED } from "../support/fixtures.ts";

const buildProse = (marker, count = 10) => `The ${marker} text continues for one more sentence. `.repeat(count);
const readSection = (sections, request) => findSection(sections, request)?.passages.join("\n");

test("a table of contents, a cross-reference and a repeated heading do not start a section", () => {
  const headings = [
    "Item 1. Business",
    "Item 1A. Risk Factors",
    "Item 7. Management’s Discussion",
    "Item 8. Financials",
  ];
  const sections = splitFiling(
    buildHtml(
      ...headings,
      buildProse("preamble"),
      [headings[0], buildProse("business"), headings[1], buildProse("risk"), "12", "Table of Contents"],
      [headings[2], buildProse("overview"), "Item 1A. Risk Factors lists more.", buildProse("liquidity", 200)],
      [`${headings[2]} (continued)`, buildProse("outlook", 50), headings[3], buildProse("statement", 60)],
    ),
    "10-K",
  );
  const listMarkers = ({ passages }) => [...new Set(passages.join(" ").match(/\w+(?= text)/g))].join();
  expect(sections.map((section) => [section.id, listMarkers(section)])).toEqual([
    ["cover", "preamble"],
    ["1", "business"],
    ["1A", "risk"],
    ["7", "overview,liquidity,outlook"],
    ["8", "statement"],
  ]);
  expect(readSection(sections, "1A")).toMatch(/sentence\.$/);
});

test("an item that refers to an appendix includes the appendix", () => {
  const sections = splitFiling(
    buildHtml(
      ["Item 7. Management's Discussion and Analysis", "See page 46.", "Item 15. Exhibits", buildProse("exhibit")],
      ["Management's discussion and analysis", buildProse("appendix")],
    ),
    "10-K",
  );
  expect(readSection(sections, "MD&A")).toMatch(/See page 46[^]*appendix text/);
  expect(readSection(sections, "15")).not.toContain("appendix");
});

test.each([
  ["Item 1", "statement"],
  ["financials", "statement"],
  ["2", "discussion"],
  ["md&a", "discussion"],
  ["Management's Discussion and Analysis", "discussion"],
  ["Part II, Item 1", "lawsuit"],
  ["II-1", "lawsuit"],
  ["legal", "lawsuit"],
  ["item_1a", "risk"],
  ["Item 1A. Risk Factors", "risk"],
  ["risk_factors", "risk"],
  ["part ii item 2", "buyback"],
  ["business", undefined],
  ["?", undefined],
])("the section %s of a 10-Q is the %s text", (request, expectedMarker) => {
  const sections = splitFiling(
    buildHtml(
      ["PART I — FINANCIAL INFORMATION", "Item 1. Condensed Financial Statements", buildProse("statement")],
      ["Item 2. Management’s Discussion and Analysis", buildProse("discussion"), "PART II — OTHER INFORMATION"],
      ["Item 1. Legal Proceedings", buildProse("lawsuit"), "ITEM 1A — RISK FACTORS", buildProse("risk")],
      ["Item 2. Unregistered Sales of Equity Securities", buildProse("buyback")],
    ),
    "10-Q",
  );
  expect(readSection(sections, request)?.match(/\w+(?= text)/)[0]).toBe(expectedMarker);
});

test("pages are bounded, and together contain all of the text in order", async () => {
  const paragraph = fc
    .tuple(fc.stringMatching(/^[a-z][a-z .\n]{0,20}$/), fc.integer({ min: 1, max: 400 }))
    .map(([text, count]) => text.repeat(count));
  const removeSpaces = (texts) => texts.join("").replace(/\s/g, "");
  await fc.assert(
    fc.property(fc.array(paragraph), (paragraphs) => {
      const pages = paginatePassages(buildPassages(paragraphs));
      expect(pages.flat().filter(({ length }) => length > MAX_PASSAGE_CHARS)).toEqual([]);
      expect(pages.filter((page) => page.join("\n").length > 5_000)).toEqual([]);
      expect(removeSpaces(pages.flat())).toBe(removeSpaces(paragraphs));
    }),
    SEEDED,
  );
});

test("a phrase outranks its scattered words, inflections match, and a query is not a pattern", () => {
  const passages = ["Our concern is going well.", "There is doubt about a going concern.", "A tariff applies.", "Aid."];
  expect(rankPassages(passages, "going concern")).toEqual([1, 0]);
  expect(rankPassages(passages, "the Tariffs")).toEqual([2]);
  expect(rankPassages(passages, "AI (.*")).toEqual([]);
});

test.each([
  ["form 10k", ["10-K", "10-K/A", "10-K405"]],
  ["4", ["4", "4/A"]],
  ["424b", ["424B2", "424B5"]],
  ["s1", ["S-1"]],
  ["SC 13D", ["SC 13D", "SCHEDULE 13D/A"]],
])("the form %s matches %j", (request, expectedForms) => {
  const forms = ["10-K", "10-K/A", "10-K405", "4", "4/A", "424B2", "424B5", "S-1", "S-11", "SC 13D", "SCHEDULE 13D/A"];
  expect(forms.filter(createFormMatcher(normalizeForm(request)))).toEqual(expectedForms);
});

test.each(["../main.htm", "a/main.htm", "main.htm?x=1", ""])("the file name %j gives no URL", (fileName) => {
  expect(() => buildDocumentUrl({ cik: 1, accession: "0000000001-25-000001" }, fileName)).toThrow("file name");
});

describeWithData("recorded filings", () => {
  const splitRecording = (path, form) =>
    splitFiling(gunzipSync(readFileSync(getDataPath(`sec/${path}.gz`))).toString(), form);

  test.each([
    "AAPL-10-K-2024-11-01.htm",
    "AAPL-10-K-2025-10-31.txt",
    "AMZN-10-K-2025-02-07.htm",
    "JPM-10-K-2026-02-13.txt",
    "META-10-K-2025-01-30.htm",
    "MSFT-10-K-2025-07-30.txt",
    "NVDA-10-K-2025-02-26.htm",
    "TSLA-10-K-2025-01-30.htm",
    "WMT-10-K-2025-03-14.htm",
  ])("the main sections of %s start at their headings, and are not stubs", (name) => {
    const sections = splitRecording(`10-k/${name}`, "10-K");
    for (const [request, heading] of [
      ["business", /^item 1\.\s?business/i],
      ["risk factors", /^item 1a\.\s?risk factors/i],
      ["MD&A", /^item 7\.\s?management/i],
      ["financial statements", /^item 8\.\s?financial statements/i],
    ]) {
      const text = readSection(sections, request);
      expect(text.slice(0, 60)).toMatch(heading);
      expect(text.length).toBeGreaterThan(12_000);
    }
  });

  test.each([
    ["Buckle", ["cover", "2.02", "9.01"]],
    ["Oracle", ["cover", "5.07"]],
  ])("the 8-K of %s has the items %j", (company, expectedIds) => {
    expect(splitRecording(`forms/8-K-${company}.htm`, "8-K").map(({ id }) => id)).toEqual(expectedIds);
  });
});
