// Tests of split adjustment, import merging and technical indicators.
import { expect, test } from "@jest/globals";
import { addDays } from "../../domain/core/dates.ts";
import { mergeImport } from "../../domain/market/merge.ts";
import { rebuildTradedPrices, adjustBarsForSplits } from "../../domain/market/series.ts";
import { computeTechnicals } from "../../domain/market/technicals.ts";

const getDay = (offset) => addDays("2025-03-03", offset);
const buildBar = (offset, close, overrides = {}) => ({
  date: getDay(offset),
  open: close,
  high: close,
  low: close,
  close,
  volume: 100,
  payoutFactor: 1,
  adjustedClose: null,
  ...overrides,
});
const buildSeries = (firstOffset, closes, splits = []) => ({
  ticker: "A",
  name: null,
  currency: "USD",
  splits,
  dividends: [],
  bars: closes.map((close, index) => buildBar(firstOffset + index, close)),
});
const listCloses = ({ bars }) => bars.map(({ close }) => close);

test("as-traded prices are rebuilt from later splits, and can be split-adjusted to any date", () => {
  const vendorRecords = {
    bars: [buildBar(0, 120.888), buildBar(1, 121)],
    splits: [{ date: getDay(1), ratio: 10 }],
    dividends: [{ date: getDay(0), amount: 0.004 }],
  };
  const traded = rebuildTradedPrices(vendorRecords, "split-adjusted");
  expect(traded).toMatchObject({
    bars: [{ close: 1208.88, volume: 10 }, { close: 121 }],
    dividends: [{ amount: 0.04 }],
  });
  expect(adjustBarsForSplits(getDay(1), traded.bars, traded.splits)[0].close).toBe(120.888);
  expect(adjustBarsForSplits(getDay(0), traded.bars, traded.splits)[0].close).toBe(1208.88);
});

test("a dividend and an adjusted close give the same total return", () => {
  const fromEvent = rebuildTradedPrices(
    { bars: [buildBar(0, 100), buildBar(1, 98)], splits: [], dividends: [{ date: getDay(1), amount: 2 }] },
    "as-traded",
  );
  const adjusted = [buildBar(0, 100, { adjustedClose: 49 }), buildBar(1, 98, { adjustedClose: 49 })];
  expect(fromEvent.bars[1].payoutFactor).toBeCloseTo(100 / 98, 9);
  expect(rebuildTradedPrices({ bars: adjusted, splits: [], dividends: [] }, "as-traded").bars).toEqual(fromEvent.bars);
});

test("a file that agrees to the cent extends the stored bars", () => {
  expect(listCloses(mergeImport(buildSeries(0, [10, 11.004]), buildSeries(1, [11, 12]), false).series)).toEqual([
    10, 11, 12,
  ]);
});

test("a conflicting file is rejected, and with --replace overwrites only its own dates", () => {
  const stored = buildSeries(0, [10, 110, 12]);
  const incoming = buildSeries(1, [11]);
  expect(() => mergeImport(stored, incoming, false)).toThrow(
    "on 2025-03-04 the stored close is 110 and the new one 11. Allow the import to replace",
  );
  expect(listCloses(mergeImport(stored, incoming, true).series)).toEqual([10, 11, 12]);
});

test("stored bars at a different price level are dropped by --replace, and reported without it", () => {
  const stored = buildSeries(0, [1000, 1010, 1020]);
  const incoming = buildSeries(1, [101, 102, 103]);
  expect(() => mergeImport(stored, incoming, false)).toThrow("drop 1 stored bar");
  expect(listCloses(mergeImport(stored, incoming, true).series)).toEqual([101, 102, 103]);
});

test("replacing as-traded bars with adjusted ones drops the split that no longer applies", () => {
  const stored = buildSeries(0, [1000, 101], [{ date: getDay(1), ratio: 10 }]);
  expect(mergeImport(stored, buildSeries(0, [100, 101]), true).series.splits).toEqual([]);
});

test("a forecast starts from the last close, and extrapolates 5% of the trend", () => {
  const technicals = computeTechnicals(Array.from({ length: 80 }, (_, index) => buildBar(index, 100 * 1.01 ** index)));
  expect(technicals.change5).toBeCloseTo(1.01 ** 5 - 1, 9);
  expect(technicals.change30).toBeCloseTo(1.01 ** 30 - 1, 9);
  expect(technicals).toMatchObject({ rsi14: 100, volumeRatio: 1, range: { low: 100, since: getDay(0) } });
  expect(technicals.forecast.price).toBeCloseTo(100 * 1.01 ** 80, 6);
  expect(technicals.forecast.low).toBeLessThan(100 * 1.01 ** 79);
});

test("a constant price has no RSI", () => {
  expect(computeTechnicals(Array.from({ length: 80 }, (_, index) => buildBar(index, 100))).rsi14).toBeNull();
});

test("an indicator with insufficient history is null, not zero", () => {
  expect(computeTechnicals([buildBar(0, 10), buildBar(1, 11)])).toMatchObject({
    change5: null,
    rsi14: null,
    average20: null,
    forecast: null,
  });
});

test("a file with no currency keeps the stored one, and another currency needs --replace", () => {
  const stored = { ...buildSeries(0, [243]), currency: "GBp" };
  const next = buildSeries(1, [244]);
  expect(mergeImport(stored, { ...next, currency: "" }, false).series.currency).toBe("GBp");
  expect(() => mergeImport(stored, next, false)).toThrow("stored in GBp, and the file is in USD");
});

test("a dividend on an added file's first date is applied, and a split-sized jump there is reported", () => {
  const withDividend = { ...buildSeries(1, [98]), dividends: [{ date: getDay(1), amount: 2 }] };
  expect(mergeImport(buildSeries(0, [100]), withDividend, false).series.bars[1].payoutFactor * 98).toBeCloseTo(100);
  expect(mergeImport(buildSeries(0, [100]), buildSeries(1, [10, 10]), false).notes).toEqual([
    expect.stringContaining("-90.0%"),
  ]);
  const unconfirmed = mergeImport(buildSeries(0, [100]), buildSeries(1, [10]), false).series;
  expect(listCloses(unconfirmed)).toEqual([100]);
  expect(mergeImport(unconfirmed, buildSeries(2, [10]), false).splitWarning).toContain("-90.0%");
});
