import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { applyChanges, mergeIntervals } from "../../domain/research/membership.ts";
import { readUniverseFile } from "../../providers/files/universe-file.ts";

const formatIntervals = (intervals) =>
  intervals.map(({ ticker, startDate, endDate }) => `${ticker} ${startDate ?? ""}..${endDate ?? ""}`).sort();

describe("dated files", () => {
  test.each([
    "ticker,start_date,end_date\nAAA,2020-01-15,2021-03-02\nBRK.B,2020-01-15,\nAAA,2022-06-09,\n",
    "\ufeffMembers\r\n\r\nSymbol;Start Date;End Date\r\naaa;15.01.2020;02.03.2021\r\n;;\r\nbrk/b;15.01.2020;n/a\r\nAAA;09.06.2022;\r\n",
    "From\tTo\tTicker\nJan 15, 2020\t2 Mar 2021\tAAA\n1/15/2020\tpresent\tBRK B\n6/9/2022\t\tAAA\nSource: an index vendor\n",
    'date,tickers\n2022-06-09,"AAA,BRK.B"\n2020-01-15,"AAA, BRK.B"\n2021-03-02,BRK.B\n',
    "date,tickers\n2020-01-15,AAA,BRK.B\n2021-03-02,BRK.B\n2022-06-09,AAA BRK.B\n",
    "date,ticker\n2020-01-15,AAA\n2020-01-15,BRK.B\n2021-03-02,BRK.B\n2022-06-09,AAA\n2022-06-09,BRK.B\n",
  ])("%j", (content) => {
    expect(formatIntervals(readUniverseFile(content).intervals)).toEqual([
      "AAA 2020-01-15..2021-03-02",
      "AAA 2022-06-09..",
      "BRK-B 2020-01-15..",
    ]);
  });

  test("the date order can be given", () => {
    const { intervals } = readUniverseFile("ticker,start,end\nAAA,01/02/2020,", "dmy");
    expect(formatIntervals(intervals)).toEqual(["AAA 2020-02-01.."]);
  });
});

describe("lists", () => {
  test.each([
    "NA\nBRK.B\nVOD.L\n",
    "# Core holdings\nna, brk.b; vod.l  # London\n\nNA",
    "NA BRK.B VOD.L",
    "My watchlist\nTicker\nNA\nBRK-B\nVOD.L",
    'Holdings\nName,Symbol,Date added\nNano,NA,2020-01-02\n"Berkshire, Inc.",BRK.B,\nCash,-,\nVodafone,VOD.L,1999\nTotal,,',
  ])("%j", (content) => {
    const { format, intervals } = readUniverseFile(content);
    expect([format, ...formatIntervals(intervals)]).toEqual(["list", "BRK-B ..", "NA ..", "VOD.L .."]);
  });
});

test.each([
  ["", "it has no tickers"],
  ["ticker,start_date,end_date\n", "it has no tickers"],
  ["PK\0\0", "not UTF-8 text"],
  ["My watchlist\nAAA", 'line 1: "My watchlist" is not a ticker'],
  ["AAA\nBBB,Apple", 'line 2: "Apple" looks like a name'],
  ["AAA,2020-01-02,", 'line 1: "2020-01-02" is not a ticker'],
  ["ticker,start_date,finish\nAAA,2020-01-02,", 'line 1: the header has no "end_date" column'],
  ["date,add,gone\n2020-01-02,AAA,BBB", 'line 1: the header has no "remove" column'],
  ["date,ticker,action\n2020-01-02,AAA,add", 'line 1: changes need the header "date,add,remove"'],
  ["ticker,start,end\n\nAAA,2020-02-30,", 'line 3: "2020-02-30" is not a date'],
  ["ticker,start,end\nAAA,2020-01-02,soon", 'line 2: "soon" is not a date'],
  ["ticker,start,end\n,2020-01-02,", "line 2: the ticker is missing"],
  ["ticker,start,end\nAAA,2020-01-02,2019-01-02", "line 2: the end date 2019-01-02 of AAA is before"],
  ["ticker,start,end\nAAA,01/02/2020,", '"01/02/2020" could be day-first or month-first'],
  ["date,add,remove\n2020-01-02,AAA,BBB,CCC", "line 2: 4 cells under a header of 3"],
  ["date,tickers\n2020-01-02,", "line 2: the row has no ticker"],
])("%j is refused", (content, message) => {
  expect(() => readUniverseFile(content)).toThrow(message);
});

test("changes are idempotent, and hold on their dates", async () => {
  const tickers = fc.constantFrom("A", "B");
  const dates = fc.integer({ min: 1, max: 6 }).map((day) => `2020-01-0${day}`);
  const intervals = fc
    .tuple(tickers, dates, dates, fc.boolean())
    .map(([ticker, a, b, isOpen]) => ({ ticker, startDate: a < b ? a : b, endDate: isOpen ? null : a < b ? b : a }));
  const changes = fc.uniqueArray(fc.record({ ticker: tickers, date: dates, isMember: fc.boolean() }), {
    selector: ({ ticker, date }) => ticker + date,
  });
  await fc.assert(
    fc.property(fc.array(intervals), changes, (base, changeList) => {
      const result = applyChanges(mergeIntervals(base), changeList);
      expect(formatIntervals(applyChanges(result, changeList))).toEqual(formatIntervals(result));
      for (const { ticker, date, isMember } of changeList) {
        const matches = result.filter(
          (row) => row.ticker === ticker && row.startDate <= date && (row.endDate === null || date < row.endDate),
        );
        expect(matches).toHaveLength(isMember ? 1 : 0);
      }
    }),
    { seed: 1 },
  );
});
