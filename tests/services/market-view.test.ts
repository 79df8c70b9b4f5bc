import { afterAll, beforeAll, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { migrateDatabase, openDatabase } from "../../db/database.ts";
import { writeCache } from "../../db/market/cache.ts";
import { priceSeries, articles, priceYears } from "../../db/schema/market.ts";
import { createMarketView } from "../../services/market/view.ts";
import { SEEDED } from "../support/fixtures.ts";
import { createIsolatedServers } from "../support/service.ts";

const DAYS = ["2025-03-03", "2025-03-04", "2025-03-05", "2025-03-06", "2025-03-07"];
let database;

beforeAll(async () => {
  const { DATABASE_URL } = await createIsolatedServers();
  await migrateDatabase(DATABASE_URL);
  database = openDatabase(DATABASE_URL, () => undefined);
});
afterAll(() => database.close());

/** One day's records. A filing, or an article published after the close, is available only from the next day. */
const dayRecords = fc.record({
  close: fc.integer({ min: 95, max: 105 }),
  hasSplit: fc.boolean(),
  dividend: fc.integer({ min: 0, max: 2 }),
  articleHour: fc.constantFrom("15", "23"),
  revenue: fc.nat(),
});
const weekRecords = fc.array(dayRecords, { minLength: DAYS.length, maxLength: DAYS.length });

async function readView(week, date) {
  const { db } = database;
  const days = week.map((day, index) => ({ ...day, date: DAYS[index] }));
  await db.execute("truncate price_series, price_years, articles, market_cache");
  await db.insert(priceSeries).values({
    source: "files",
    ticker: "ACME",
    currency: "USD",
    splits: days.flatMap((day) => (day.hasSplit ? { date: day.date, ratio: 2 } : [])),
    dividends: days.flatMap((day) => (day.dividend ? { date: day.date, amount: day.dividend } : [])),
    issues: [],
    coveredFrom: DAYS[0],
    storedAt: new Date(),
  });
  const bars = days.map((day) => [day.date.slice(5), day.close, day.close, day.close, day.close, 1]);
  await db.insert(priceYears).values({ source: "files", ticker: "ACME", year: 2025, bars });
  const news = days.map((day) => ({ at: `${day.date}T${day.articleHour}:00:00.000Z`, title: `At ${day.close}` }));
  await db.insert(articles).values(news.map((article) => ({ ...article, ticker: "ACME", publisher: "" })));
  await writeCache(
    db,
    "statements",
    [["ACME", days.map((day) => ({ filed: day.date, value: day.revenue }))]],
    new Date(),
  );
  const view = createMarketView(db, "files", date);
  return {
    series: (await view.loadHistory(["ACME"], DAYS[0])).get("ACME"),
    splits: (await view.loadSplits(["ACME"], "2025-01-01")).get("ACME"),
    news: await view.loadNews("ACME", DAYS[0]),
    figures: await view.loadFiledFigures("ACME", new Date(0)),
  };
}

test("a view contains all data available at its date's close, and is unaffected by later data", async () => {
  const property = fc.asyncProperty(
    weekRecords,
    weekRecords,
    fc.nat(DAYS.length - 2),
    async (week, otherWeek, index) => {
      const view = await readView(week, DAYS[index]);
      expect({ bars: view.series.bars.length, news: view.news.length, figures: view.figures.length }).toEqual({
        bars: index + 1,
        news: week[index].articleHour === "15" ? index + 1 : index,
        figures: index,
      });
      expect(view.splits).toHaveLength(week.slice(0, index + 1).filter(({ hasSplit }) => hasSplit).length);
      expect(await readView([...week.slice(0, index + 1), ...otherWeek.slice(index + 1)], DAYS[index])).toEqual(view);
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 20 });
});
