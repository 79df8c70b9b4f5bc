// Tests of holding and repairing invalid bars, splits and dividends.
import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { getConversion } from "../../domain/market/currency.ts";
import { mergeDownload, mergeImport } from "../../domain/market/merge.ts";
import { adjustBarsForSplits, listHeldIssues } from "../../domain/market/series.ts";
import { computeTechnicals } from "../../domain/market/technicals.ts";
import { decideIssues, validateSeries } from "../../domain/market/validation/validate.ts";
import { readPriceFile } from "../../providers/files/price-file.ts";
import { getDataPath, readDataText } from "../support/data.ts";
import { describeWithData } from "../support/fixtures.ts";
import { buildWeekFile, WEEK } from "../support/replay.ts";

const readSeries = (content, options = {}) => [...readPriceFile("ACME.csv", content, options)][0].series;
const importSeries = (content, options?) => mergeImport(undefined, readSeries(content, options), false).series;
const listHeldDates = (series) => listHeldIssues(series).map(({ date }) => date);

test.each([
  ["a close above its own high", { Close: 130, High: 101, Low: 99, Open: 100 }],
  ["a low above its high", { Close: 100, High: 95, Low: 105 }],
  ["a negative low", { Close: 100, Low: -1 }],
  ["an open ten times too high", { Close: 100, Open: 1_000, High: 1_000 }],
  ["a spike that reverts at the next open", 310],
])("%s is held", (_, bar) => {
  const series = importSeries(buildWeekFile([100, 101, bar, 100, 99]));
  expect(listHeldDates(series)).toEqual([WEEK[2]]);
  expect(series.bars).toHaveLength(4);
});

test("a bar on a day when its exchange was closed is held", () => {
  expect(listHeldDates(importSeries("Date,Close\n2025-04-17,100\n2025-04-18,93\n2025-04-21,101"))).toEqual([
    "2025-04-18",
  ]);
});

test("a download that contradicts the stored copy is held, and the stored bar stays in use", () => {
  const stored = importSeries(buildWeekFile([100, 101, 102]));
  const merged = mergeDownload(
    stored,
    { ...readSeries(buildWeekFile([100, 80, 102, 103])), currency: "USD" },
    undefined,
  );
  expect(listHeldDates(merged)).toEqual([WEEK[1]]);
  expect(merged.bars.map(({ close }) => close)).toEqual([100, 101, 102, 103]);
});

test("new bars in another unit are held, even when they outnumber the stored ones", () => {
  const stored = importSeries(buildWeekFile([600, 601]));
  const { series } = mergeImport(stored, readSeries(buildWeekFile([null, null, 6, 6.01, 6.02])), false);
  expect(series.bars.map(({ close }) => close)).toEqual([600, 601]);
});

test("a download at a different price level, with no listed split, adds no bar", () => {
  const stored = importSeries(buildWeekFile([100, 102, 104]));
  const merged = mergeDownload(
    stored,
    { ...readSeries(buildWeekFile([50, 51, 52, 52.5])), currency: "USD" },
    undefined,
  );
  expect(listHeldDates(merged)).toEqual([WEEK[0]]);
  expect(merged.bars.map(({ close }) => close)).toEqual([100, 102, 104]);
});

test.each([0.5, 20])("a split of %d that the price contradicts is held with the bars after it", (ratio) => {
  const series = validateSeries({
    ...readSeries(buildWeekFile([100, 100, 50, 50])),
    currency: "USD",
    splits: [{ date: WEEK[2], ratio }],
  });
  expect(series.splits).toEqual([]);
  expect(series.bars).toHaveLength(2);
  expect(decideIssues(series, WEEK[2], "accepted")).toMatchObject({ splits: [{ ratio }], bars: { length: 4 } });
});

test("a dividend whose bar was held counts once in the total return after that bar is accepted", () => {
  const series = importSeries(buildWeekFile([100, 100, { Close: 97, Low: 1, Dividends: 3 }, 97, 97]));
  const { bars } = decideIssues(series, WEEK[2], "accepted");
  expect(bars.reduce((total, { payoutFactor }) => total * payoutFactor, 97)).toBeCloseTo(100, 6);
});

test("adjacent opposite unit errors are both repaired, and a two-day halving that reverses is held", () => {
  expect(importSeries(buildWeekFile([100, 1, 10_000, 100, 100])).bars.map(({ close }) => close)).toEqual(
    Array(5).fill(100),
  );
  expect(listHeldDates(importSeries(buildWeekFile([100, 50, 50, 100, 100])))).toEqual([WEEK[1], WEEK[2]]);
});

test("a collapse of 99% on heavy volume is not a unit error", () => {
  const collapse = [1, 1.1, 0.9].map((Close) => ({ Close, Volume: 50_000 }));
  expect(importSeries(buildWeekFile([100, 100, ...collapse])).issues).toEqual([]);
});

test("a Kuwaiti listing is quoted in thousandths of a dinar", () => {
  expect(getConversion("KWF", "KWD")).toEqual({ scale: "0.001", pairs: [] });
});

describeWithData("real data errors from Yahoo", () => {
  function importSample(name) {
    const ticker = name.replace(/-1d.*/, "").replace("-", ".");
    return importSeries(readDataText(`bad-prices/${name}.csv`), {
      ticker,
      ...(ticker.endsWith(".L") && { currency: "GBp" }),
    });
  }

  test.each([
    "4063-T-1d-bad-stock-split",
    "CNE-L-1d-bad-stock-split",
    "LA-V-1d-bad-stock-split",
    "AET-L-1d-100x-error",
    "ABDP-L-1d-bad-div",
    "TEM-L-1d-bad-div",
  ])("%s is repaired to match its published correction", (name) => {
    const series = importSample(name);
    const expected = importSample(`${name}-fixed`);
    const listMismatches = (field, getValue) =>
      series[field].filter(
        (record, index) => !(Math.abs(getValue(record) / getValue(expected[field][index]) - 1) < 0.01),
      );
    expect(series.issues.length).toBeGreaterThan(0);
    expect(expected.issues).toEqual([]);
    expect(series.bars).toHaveLength(expected.bars.length);
    expect(series.dividends).toHaveLength(expected.dividends.length);
    expect(listMismatches("bars", ({ close }) => close)).toEqual([]);
    expect(listMismatches("dividends", ({ amount }) => amount)).toEqual([]);
  });

  test.each(["CALM-1d-no-bad-divs", "KMR-L-1d-no-bad-divs"])("%s has no issues", (name) => {
    expect(importSample(name).issues).toEqual([]);
  });
});

describeWithData("valid real prices", () => {
  const importDirectory = (directory) =>
    readdirSync(getDataPath(directory))
      .filter((name) => name.endsWith(".csv"))
      .map((name) => importSeries(readDataText(`${directory}/${name}`), { ticker: name.slice(0, -4) }));

  test("fewer than 1 bar in 10,000 is held, and the forecast band contains 95% of the closes 20 days later", () => {
    const plainSeries = importDirectory("prices");
    const allSeries = [...plainSeries, ...importDirectory("prices/with-actions")];
    expect(allSeries.flatMap(listHeldIssues).length).toBeLessThan(
      allSeries.flatMap(({ bars }) => bars).length / 10_000,
    );

    const totals = { windowCount: 0, hitCount: 0, error: 0, noChangeError: 0 };
    for (const series of plainSeries.filter(({ ticker }) => !ticker.startsWith("^"))) {
      const bars = adjustBarsForSplits("9999", series.bars, series.splits);
      for (let index = 60; index + 20 < bars.length; index += 20) {
        const { price, low, high } = computeTechnicals(bars.slice(index - 60, index + 1)).forecast;
        const { close } = bars[index + 20];
        totals.windowCount++;
        totals.hitCount += Number(close >= low && close <= high);
        totals.error += Math.abs(price / close - 1);
        totals.noChangeError += Math.abs(bars[index].close / close - 1);
      }
    }
    expect(totals.hitCount / totals.windowCount).toBeCloseTo(0.95, 1.7);
    expect(totals.error / totals.noChangeError).toBeLessThan(1.005);
  });
});
