// Tests of parsing news files in CSV, JSON and JSON lines.
import { expect, test } from "@jest/globals";
import { readNewsFile } from "../../providers/files/news-file.ts";

const parseFile = (content, options) => readNewsFile({ name: "news", content, ...options });
const ARTICLE = { ticker: "ACME", at: "2024-03-13T14:30:00.000Z", title: "Up, up", publisher: "Wire" };

test.each([
  'Ticker,Published At,Headline,Source\nacme,2024-03-13T14:30:00Z,"Up, up",Wire\nACME,,No date,Wire',
  "My news\n\nsymbol;date;title;publisher\r\nACME;13.03.2024 15:30 +01:00;Up, up;Wire\r\n;;;\r\nACME;n/a;No date;Wire",
  "stock\tdate\theadline\tsource\nACME\t3/13/2024 10:30 AM\tUp, up\tWire\nACME\t\tNo date\t",
  'ticker,date,time,title,source\nACME,2024-03-13,10:30,"Up, up",Wire\n# A note, of ours\nACME,,10:00,No date,Wire',
  'ticker,date,title,source\nACME,45364.4375,"Up, up",Wire\nACME,,No date,Wire',
  'ticker,date,time,tz,title,source\nACME,2024-03-13,14:30,UTC,"Up, up",Wire\nACME,N/A,10:00,UTC,No date,Wire',
  '[{"related":"ACME","datetime":1710340200,"time":"07:30","headline":"Up, up","source":"Wire"},{"related":"ACME","datetime":0,"headline":"No date"}]',
  '{"tickers":["ACME"],"time_published":"20240313T103000","title":"Up, up","source":"Wire"}\n{"title":"No date"}',
])("common news formats produce the same article (%#)", (content) => {
  expect(parseFile(content)).toEqual({ articles: [ARTICLE], undated: 1, untitled: 0 });
});

test.each([
  ["date,timezone,title\n2024-03-14 14:30,-07:00,A", "2024-03-14T21:30"],
  ["date,time,timezone,title\n2024-03-14,14:30,America/Los_Angeles,A", "2024-03-14T21:30"],
  ["date,time,timezone,title\n2024-03-14,14:30 ET,ET,A", "2024-03-14T18:30"],
  ["date,time,title\n#2024-03-13,10:00,Struck out\n2024-03-14,14:30 CET,A", "2024-03-15T04:00"],
  ["title,date\n# A note, by me\nA,2024-03-14", "2024-03-15T04:00"],
  ["source,date,title\n#markets,2024-03-14,A", "2024-03-15T04:00"],
  ["#,date,title\n1,2024-03-14,A", "2024-03-15T04:00"],
])("%j is parsed as one article published at %s", (content, at) => {
  expect(parseFile(content, { ticker: "ACME" }).articles).toMatchObject([{ title: "A", at: `${at}:00.000Z` }]);
});

test("a headline may begin with #, and an item with no headline is counted as untitled", () => {
  expect(parseFile("title,date\n# 1 stock falls,2024-03-13\n,2024-03-14", { ticker: "ACME" })).toMatchObject({
    articles: [{ title: "# 1 stock falls" }],
    untitled: 1,
  });
});

test.each(["2024-03-13", "1710288000000"])(
  "an article dated %s with no time is timestamped at the next New York midnight",
  (day) => {
    expect(parseFile(`date,title\n${day},A`, { ticker: "ACME" }).articles[0].at).toBe("2024-03-14T04:00:00.000Z");
  },
);

test.each([
  ["date,title\n2024-03-13,A", "set the ticker"],
  ["ticker,date,title\nA,01/02/2024,A", "day-first or month-first"],
  ["ticker,date,title\nA,soon,A", '"soon" is not a date'],
  ["ticker,date,title\nA,2024-03-13 10:00 IST,A", "time zone is not an offset"],
  ["ticker,date,title\nA,2024-03-13,Up, up", "needs quotes"],
  ["a,b\n1,2", "no header with a headline"],
  [" \n", "the file is empty"],
  ["[{", "not valid JSON"],
])("an ambiguous or invalid news file is rejected with a specific message (%#)", (content, message) => {
  expect(() => parseFile(content)).toThrow(message);
});

test.each([
  'Date,Article_title,Stock_symbol,Publisher\n2024-03-13 14:30:00 UTC,"Up, up",ACME,Wire',
  '[{"title": "Up, up", "publisher": "Wire", "providerPublishTime": 1710340200, "relatedTickers": ["ACME"]}]',
  '[{"content": {"title": "Up, up", "pubDate": "2024-03-13T14:30:00Z", "provider": {"displayName": "Wire"}}}]',
  'Headlines,Time,Source\n"Up, up",2024-03-13T14:30:00Z,Wire',
])("the layouts of public news exports are parsed (%#)", (content) => {
  expect(parseFile(content, { ticker: "ACME" }).articles).toEqual([ARTICLE]);
});
