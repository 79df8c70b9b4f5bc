// `npm run test:live`: a few free, read-only calls to the real services. It is never part of CI.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createModelCatalog } from "../../config/models.ts";
import { loadSettings } from "../../config/settings.ts";
import { addDays, toUtcDate } from "../../domain/core/dates.ts";
import { CHAT_VENDORS, CHAT_VENDOR_NAMES } from "../../domain/llm/chat-vendors.ts";
import { connectFinnhub } from "../../providers/finnhub.ts";
import { fetchFredReading } from "../../providers/fred.ts";
import { connectEdgar } from "../../providers/sec.ts";
import { connectYahoo } from "../../providers/yahoo/client.ts";
import { fetchQuotes, fetchSeries } from "../../providers/yahoo/prices.ts";
import { fetchCompanyFacts, fetchHeadlines } from "../../providers/yahoo/research.ts";
import { createProviders } from "../../workers/dependencies.ts";

const settings = loadSettings(process.env, process.cwd());
const today = toUtcDate(new Date());
const skipUnlessSet = (name: keyof typeof settings) => ({ skip: settings[name] === undefined && `${name} is not set` });
const offline = { skip: settings.COUNCIL_MARKET === "files" && "COUNCIL_MARKET is files" };

for (const [vendor, id, key] of [
  ["openai", "gpt-6.2-sol", "OPENAI_API_KEY"],
  ["anthropic", "claude-sonnet-5-6", "ANTHROPIC_API_KEY"],
] as const) {
  await test(`${vendor} takes the key and has ${id}`, skipUnlessSet(key), async () => {
    const model = createModelCatalog(settings, () => new Date()).resolve(`${vendor}:${id}`, {
      maxOutputTokens: 256,
      maxSearches: 0,
    });
    await assert.doesNotReject(createProviders(settings)[vendor].probe(model, AbortSignal.timeout(30_000)));
  });
}

for (const vendor of CHAT_VENDOR_NAMES) {
  await test(
    `${vendor} accepts the key and lists its models`,
    skipUnlessSet(CHAT_VENDORS[vendor].keyName),
    async () => {
      assert.ok((await createProviders(settings)[vendor].listModels(AbortSignal.timeout(30_000))).length > 0);
    },
  );
}

await test("Yahoo has a quote, bars, company facts and headlines", offline, async () => {
  const call = connectYahoo(settings.COUNCIL_YAHOO_URL);
  assert.ok(Number((await fetchQuotes(call, ["AAPL"]))[0]?.price) > 0);
  assert.ok((await fetchSeries(call, "AAPL", addDays(today, -30), new Date())).bars.length > 10);
  assert.ok((await fetchCompanyFacts(call, "AAPL")).ratings);
  assert.ok((await fetchHeadlines(call, "AAPL")).length > 0);
});

await test("FRED has the 2-year yield", offline, async () => {
  assert.ok((await fetchFredReading(settings.COUNCIL_FRED_URL, "DGS2", today)).level > 0);
});

await test("EDGAR lists a company's filings", skipUnlessSet("SEC_USER_AGENT"), async () => {
  const edgar = connectEdgar(settings.SEC_USER_AGENT, settings.COUNCIL_SEC_URL, () => sleep(200));
  assert.ok((await edgar.fetchRecentFilings("AAPL")).length > 0);
  assert.ok((await edgar.fetchTickerFacts("AAPL")).length > 0);
});

await test("Finnhub has last week's news", skipUnlessSet("FINNHUB_API_KEY"), async () => {
  const fetchNews = connectFinnhub(settings.FINNHUB_API_KEY, settings.COUNCIL_FINNHUB_URL, () => sleep(0));
  assert.ok((await fetchNews("AAPL", addDays(today, -7), today)).length > 0);
});
