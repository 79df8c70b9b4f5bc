// Tests of parsing price files.
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import Papa from "papaparse";
import { addDays } from "../../domain/core/dates.ts";
import { mergeImport } from "../../domain/market/merge.ts";
import { readPriceFile } from "../../providers/files/price-file.ts";
import { readDataText } from "../support/data.ts";
import { describeWithData, SEEDED } from "../support/fixtures.ts";

const STANDARD_CSV =
  "Date,Open,High,Low,Close,Volume\n2024-01-12,1200.5,1210,1190,1205.25,1500000\n2024-01-16,1206,1220,1201,1219.75,155660000\n";
const parseFile = (content, options = {}, name = "ACME.csv") => [...readPriceFile(name, content, options)];
const parseBars = (...args) => parseFile(...args)[0].series.bars;

test("a standard CSV file is parsed into bars", () => {
  expect(parseFile(STANDARD_CSV)).toMatchObject([
    {
      series: {
        ticker: "ACME",
        bars: [{ date: "2024-01-12", open: 1200.5, high: 1210, low: 1190, close: 1205.25, volume: 1_500_000 }, {}],
      },
      notes: ["No split column, so prices are used as given."],
    },
  ]);
});

test.each([
  [
    "semicolons, decimal commas and day-first dates",
    "Datum;Eröffnung;Hoch;Tief;Schluss;Volumen\n12.01.2024;1.200,5;1.210;1.190;1.205,25;1.500.000\n16.01.2024;1206;1220;1201;1219,75;155.66M",
  ],
  [
    "dollars, thousands, suffixes, newest first",
    '\ufeff"Date","Price","Open","High","Low","Vol."\r\n"01/16/2024","$1,219.75","$1,206","1,220","1,201","155.66M"\r\n"01/12/2024","$1,205.25","1,200.50","1,210","1,190","1.5M"',
  ],
  [
    "a title, empty rows and a footer",
    `My prices\nExported today\n\n${STANDARD_CSV.replaceAll("\n", "\n,,,,,\n")}Source: a website`,
  ],
  ["tabs, padding and capitals", STANDARD_CSV.toUpperCase().replaceAll(",", " \t ")],
  ["timestamps with time zones", STANDARD_CSV.replace(/-(12|16),/g, "-$1 00:00:00-05:00,")],
  [
    "midnights at one offset all year",
    STANDARD_CSV.replace("-12,", "-12 00:00:00-05:00,").replace("-16,", "-15 23:00:00-05:00,"),
  ],
  ["month names", STANDARD_CSV.replace("2024-01-12", '"Jan 12, 2024"').replace("2024-01-16", "16-Jan-24")],
  ["compact and spreadsheet dates", STANDARD_CSV.replace("2024-01-12", "20240112").replace("2024-01-16", "45307")],
  ["a null row, and a repeated header and row", `${STANDARD_CSV}2024-01-15,null,null,null,null,null\n${STANDARD_CSV}`],
  [
    "yfinance's three header rows",
    STANDARD_CSV.replace(/.*\n/, "Price,Open,High,Low,Close,Volume\nTicker,ACME,ACME,ACME,ACME,ACME\nDate,,,,,\n"),
  ],
])("%s give the same bars", (_, content) => {
  expect(parseBars(content)).toEqual(parseBars(STANDARD_CSV));
});

test("prices round-trip through any delimiter, decimal mark and date order", async () => {
  const centsArbitrary = fc.array(fc.integer({ min: 1, max: 999_999_999 }), { minLength: 13, maxLength: 20 });
  await fc.assert(
    fc.property(
      centsArbitrary,
      fc.constantFrom(",", ";", "\t"),
      fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH"),
      fc.boolean(),
      (centValues, delimiter, locale, dayFirst) => {
        const rows = centValues.map((value, index) => {
          const date = dayFirst ? `${index + 1}/3/2024` : `3/${index + 1}/2024`;
          return `${date}${delimiter}"${(value / 100).toLocaleString(locale, { minimumFractionDigits: 2 })}"`;
        });
        const bars = parseBars([`Date${delimiter}Close`, ...rows].join("\n"));
        expect(bars.map(({ date, close }) => [Number(date.slice(8)), close])).toEqual(
          centValues.map((value, index) => [index + 1, value / 100]),
        );
      },
    ),
    SEEDED,
  );
});

test.each([
  [
    "Date,Close\n01/02/2024,1\n01/03/2024,2",
    'line 2: "01/02/2024" could be day-first or month-first. Set the date order to dmy or mdy',
  ],
  ["Date,Close\n13/02/2024,1\n02/14/2024,2", 'line 3: "02/14/2024" is not a date'],
  ["Date;Close\n2024-01-02;1.234", 'line 2: "1.234" could have decimals or thousands separators'],
  ["Date,Close\n2024-02-30,1", 'line 2: "2024-02-30" is not a date'],
  ["Date,Close\n2099-01-02,1", "line 2: 2099-01-02 is in the future"],
  ["Date,Close\n2024-01-02,abc", 'line 2: the close "abc" is not a number'],
  ["Date,Close,Volume\n2024-01-02,1,205.25,100", "line 2: 4 cells under a header of 3"],
  [`${STANDARD_CSV}2024-01-17,1206,1220,1201,12`, "line 4: 5 cells under a header of 6. The row may be cut off"],
  ["Date,Close\n2024-01-02 09:30,1\n2024-01-02 09:31,2", "lines 2 and 3 give different prices for 2024-01-02"],
  ["Tag,Kurs\n2024-01-02,1", "Found: Tag, Kurs. Add a header, or map the columns, as in date=COLUMN,close=COLUMN"],
  ["Date,Close,Close\n2024-01-02,1,2", "two columns are named Close"],
  ["Date,Close\n", "no prices below the header"],
  ["", "the file is empty"],
  ["PK\u0003\u0004\0\0", "save it from the spreadsheet as CSV"],
])("an ambiguous or invalid file is rejected with a specific message (%#)", (content, message) => {
  expect(() => parseFile(content)).toThrow(message);
});

test("options resolve ambiguous dates, decimal marks and columns", () => {
  const options = { dates: "dmy", decimal: "comma", columns: { date: "Tag", close: "kurs" } };
  expect(parseBars("Tag;Kurs\n01/02/2024;1.234", options)).toMatchObject([{ date: "2024-02-01", close: 1234 }]);
});

test.each(["prices.csv", "data.csv", "stooq-NVDA.csv", "HistoricalData_123.csv"])(
  "the file name %s is not used as a ticker",
  (name) => {
    expect(() => parseFile(STANDARD_CSV, {}, name)).toThrow("Set the ticker");
    expect(parseFile(STANDARD_CSV, { ticker: "NVDA" }, name)[0].series.ticker).toBe("NVDA");
  },
);

test("a file can contain several tickers, in long or wide format, and --ticker selects one", () => {
  const long = "ds,symbol,close\n2024-01-02,aaa,1\n2024-01-02,BBB,2\n2024-01-03,AAA,3";
  const wide = "Price,Close,Close\nTicker,AAA,BBB\nDate,,\n2024-01-02,1,2\n2024-01-03,3,";
  const listCloses = (...args) =>
    parseFile(...args).map(({ series }) => [series.ticker, ...series.bars.map(({ close }) => close)]);
  expect(listCloses(long)).toEqual([
    ["AAA", 1, 3],
    ["BBB", 2],
  ]);
  expect(listCloses(wide)).toEqual(listCloses(long));
  expect(listCloses(long, { ticker: "BBB" })).toEqual([["BBB", 2]]);
});

test("adjusted and as-traded files of one split give the same series", () => {
  const adjusted = parseFile("Date,Close,Dividends,Split\n2024-06-07,120,0.004,0\n2024-06-10,121,0,10:1");
  const traded = parseFile("Date,Close,Dividends,Split\n2024-06-07,1200,0.04,1\n2024-06-10,121,0,10");
  expect(adjusted[0].series).toEqual(traded[0].series);
  expect(traded[0].series.bars[0].close).toBe(1200);
});

test("a jump that resembles an unlisted split produces a warning", () => {
  expect(
    mergeImport(undefined, parseFile("Date,Close\n2024-06-07,1200\n2024-06-10,121\n2024-06-11,122")[0].series, false)
      .notes[0],
  ).toContain("-89.9% on 2024-06-10");
});

test("weekly bars are rejected", () => {
  const rows = Array.from({ length: 12 }, (_, week) => `${addDays("2024-01-08", week * 7)},${100 + week}`);
  expect(() => parseFile(["Date,Close", ...rows].join("\n"))).toThrow(/daily/);
});

test("a row timestamped 23:30 keeps its date, and epoch microseconds are parsed as dates", () => {
  const content =
    "snapped_at,price\n2025-03-03 00:00:00 UTC,10\n2025-03-04 23:30:10 UTC,11\n2025-03-05 00:00:00 UTC,12";
  const listDates = (...args) => parseBars(...args).map(({ date }) => date);
  expect(listDates(content, { columns: { date: "snapped_at" } })).toEqual(["2025-03-03", "2025-03-04", "2025-03-05"]);
  expect(listDates("date,close\n1735689600000000,10\n1735776000000000,11")).toEqual(["2025-01-01", "2025-01-02"]);
});

test("a number in the name column is not used as the company name", () => {
  expect(parseFile("date,name,close\n2025-03-03,2781,10")[0].series.name).toBeNull();
});

test("an ignored column is reported, and a header that is not UTF-8 is rejected", () => {
  expect(parseFile("Date,Close,Turnover\n2025-03-03,10,5")[0].notes.join()).toContain("Turnover");
  const header = "Datum;Er\ufffdffnung;Schluss;W\ufffdhrung\n13.03.2025;10,50;10,70;EUR";
  expect(() => parseFile(header)).toThrow("UTF-8");
});

describeWithData("real exports", () => {
  // The two Yahoo files end with no line break, and their last rows count too.
  test.each([
    ["yahoo-download-MSFT", 253, "2021-12-02", 329.49],
    ["yahoo-download-null-rows-CL=F", 276, "2020-04-20", -37.63],
    ["nasdaq-com-AAPL", 300, "2023-04-03", 166.17],
    ["yfinance-multirow-header-NVDA", 252, "2024-06-07", 120.83],
    ["stooq-NVDA", 252, "2024-06-07", 120.86],
    ["investing-com-NVDA", 252, "2024-06-07", 120.89],
    ["alphavantage-unadjusted-NVDA", 252, "2024-06-07", 1208.88],
  ])("%s has %d rows", (name, rowCount, date, close) => {
    const bars = parseBars(readDataText(`price-exports/${name}.csv`), { ticker: "T" });
    expect(bars).toHaveLength(rowCount);
    expect(bars.find((bar) => bar.date === date).close).toBeCloseTo(close, 2);
  });

  test("Investing.com's volume, Alpha Vantage's split and the long format's five tickers are parsed", () => {
    const readExport = (name) => parseFile(readDataText(`price-exports/${name}.csv`));
    expect(readExport("investing-com-NVDA")[0].series.bars.find(({ date }) => date === "2024-06-07").volume).toBe(
      412_390_000,
    );
    expect(readExport("alphavantage-unadjusted-NVDA")).toMatchObject([
      { series: { splits: [{ date: "2024-06-10", ratio: 10 }] }, notes: ["Prices are as traded, with 1 split."] },
    ]);
    expect(readExport("long-format-multi-ticker").map(({ series }) => series.bars.length)).toEqual([
      77, 77, 77, 77, 77,
    ]);
  });

  test("yfinance's adjusted history is converted to as-traded prices and dividends", () => {
    const [{ series }] = parseFile(readDataText("prices/with-actions/NVDA.csv"));
    expect(series.bars.find(({ date }) => date === "2024-06-07").close).toBeCloseTo(1208.88, 4);
    expect(series.dividends.find(({ date }) => date === "2024-03-05").amount).toBe(0.04);
  });
});

describeWithData("with no dividend column", () => {
  const listDividends = (content) => parseFile(content)[0].series.dividends;
  test.each(["AAPL", "AMZN", "BAC", "JPM"])("%s's dividends are inferred from its adjusted closes", (ticker) => {
    const withDividends = readDataText(`prices/with-actions/${ticker}.csv`);
    const withoutDividends = withDividends.replace(/,[^,\n]*(,[^,\n]*)$/gm, "$1");
    expect(withoutDividends).not.toContain("Dividends");
    expect(listDividends(withoutDividends)).toEqual(
      listDividends(withDividends).map(({ date, amount }) => ({ date, amount: expect.closeTo(amount, 2) })),
    );
  });

  test("rounding to cents does not produce false dividends", () => {
    const rounded = readDataText("prices/with-actions/BAC.csv")
      .replace(/,[^,\n]*(,[^,\n]*)$/gm, "$1")
      .replace(/\d+\.\d{3,}/g, (figure) => Number(figure).toFixed(2));
    expect(listDividends(rounded).map(({ date }) => date)).toEqual(
      listDividends(readDataText("prices/with-actions/BAC.csv")).map(({ date }) => date),
    );
  });
});

describeWithData.each([
  ["JPM", "2099"],
  ["NVDA", "2099"],
  ["XOM", "2023"],
  ["WMT", "2024"],
])("%s until %s, with no adjusted column,", (ticker, end) => {
  const readExport = (column) => {
    const { data } = Papa.parse(readDataText(`prices/with-actions/${ticker}.csv`), {
      header: true,
      skipEmptyLines: true,
    });
    const rows = data.map(({ Date, Dividends, "Stock Splits": split, ...row }) => [
      Date,
      row[column],
      Dividends,
      split,
    ]);
    return parseFile(
      Papa.unparse([["Date", "Close", "Dividends", "Stock Splits"], ...rows.filter(([date]) => date < end)]),
    )[0].series;
  };
  const computeTotalReturn = ({ bars }) =>
    bars.reduce((factor, bar) => factor * bar.payoutFactor, bars.at(-1).close / bars[0].close);

  test("counts each dividend once, whether or not its closes include them", () => {
    const [unadjusted, adjusted] = ["Close", "Adj Close"].map(
      (column) => mergeImport(undefined, readExport(column), false).series,
    );
    expect(unadjusted.dividends.length).toBeGreaterThan(8);
    expect(adjusted.dividends).toEqual([]);
    expect(computeTotalReturn(adjusted) / computeTotalReturn(unadjusted)).toBeCloseTo(1, 3);
  });

  test("repairs an earlier import that counted dividends twice", () => {
    const unadjusted = readExport("Close");
    const adjusted = readExport("Adj Close");
    const doubleCounted = {
      ...unadjusted,
      bars: adjusted.bars.map((bar, day) => ({ ...bar, payoutFactor: unadjusted.bars[day].payoutFactor })),
    };
    expect(mergeImport(doubleCounted, adjusted, false).series).toEqual({
      ...mergeImport(undefined, adjusted, false).series,
      currency: "",
    });
  });
});
