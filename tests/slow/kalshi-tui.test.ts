// End-to-end tests of the Kalshi terminal UI, run in tmux.
import { expect, test } from "@jest/globals";
import { createCliFixture } from "../support/cli.ts";
import { listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { startFakeModels } from "../support/fake-models.ts";
import { startTestService } from "../support/service.ts";
import { hasTmux, openTui } from "../support/tmux.ts";

(hasTmux ? test : test.skip)(
  "a restart during a streamed answer restores the transcript, and an approval creates the position",
  async () => {
    const [kalshi, models] = await Promise.all([startFakeKalshi(), startFakeModels()]);
    const service = await startTestService({ ...kalshi.env, ...models.env, KALSHI_MODEL: "openai:gpt-6.2-sol" });
    const cli = createCliFixture({ COUNCIL_URL: service.url, COUNCIL_TOKEN: service.token });
    const legs = listMispriced(kalshi);
    kalshi.titles.set(legs[0].market.slice(0, -2), "Cup\u001b[2J\u001b]0;owned\u0007\r\u009b31m\u202e final");
    const streamRelease = Promise.withResolvers();
    const answers = [
      {
        text: "Three bids add up to more than a dollar.",
        pace: async (word) => word === "more " && streamRelease.promise,
        calls: [{ name: "recommend_trade", input: { thesis: "Too dear.", probability: 0.6, legs } }],
      },
      "It is yours to decide.",
    ];
    models.script = () => answers.shift();
    let tui = openTui(cli, 80, 24);
    try {
      expect(await tui.shows("run `council kalshi collect`")).not.toContain("KALSHI_MODEL");
      await tui.say("What about the cup?");
      expect(await tui.shows("Three bids add up to")).not.toContain("a dollar");
      tui.close();
      streamRelease.resolve();

      tui = openTui(cli, 80, 24);
      expect(await tui.shows("This turn cost $0.008")).toMatch(
        /You: What about the cup\?\nThree bids add up to more than a dollar\.\n +recommend_trade .*\n.*\nIt is yours to decide/,
      );
      tui.press("Tab", "Tab");
      expect(await tui.shows("a approve")).toContain("BUY 20 NO  Cup[2J]0;owned31m final: Outcome");
      expect(tui.title()).not.toContain("owned");
      tui.press("a");
      await tui.shows("on paper trading? (y/n)");
      tui.press("y");
      await tui.shows("It is resting");
      kalshi.trade(legs[2].market, 28, 20);
      await tui.shows("20 filled at 0.50");
      tui.press("4");
      expect(await tui.shows("at risk")).toMatch(new RegExp(`${legs[2].market} +NO +20 +\\$14\\.80`));
    } finally {
      tui.close();
      await Promise.all([service.stop(), kalshi.close(), models.close(), cli.leave()]);
    }
  },
);

(hasTmux ? test : test.skip)("batched keystrokes are all applied, and pasted text keeps its line breaks", async () => {
  const service = await startTestService({ KALSHI_TRADING: "invented" });
  const cli = createCliFixture({ COUNCIL_URL: service.url, COUNCIL_TOKEN: service.token });
  const tui = openTui(cli, 80, 24);
  try {
    await tui.shows("Is anything mispriced?");
    tui.press("abc", "BSpace", "d");
    await tui.shows("> abd\n");
    tui.press("efg", "BSpace", "BSpace", "BSpace", " word", "C-w", "z", "C-a", "x", "Right", "y");
    await tui.shows("> xaybd z\n");
    tui.press("C-e");
    tui.press("C-u");
    await tui.shows("\n>\n");
    tui.paste("-- sum\nselect 4000 -- and\n+ 321 as n");
    tui.press("Enter");
    await tui.shows("n\n4321\nThis turn cost");
    tui.press("select 1", "Enter", "second", "Enter");
    await tui.shows("You: select 1\n");
    await tui.shows("second");
  } finally {
    tui.close();
    await Promise.all([service.stop(), cli.leave()]);
  }
});

(hasTmux ? test : test.skip)(
  "a small terminal shows the full confirmation prompt while the server is unreachable",
  async () => {
    const service = await startTestService({ KALSHI_TRADING: "invented" });
    const cli = createCliFixture({ COUNCIL_URL: service.url, COUNCIL_TOKEN: service.token });
    await cli.json("kalshi", "ask", "Is anything mispriced?");
    const tui = openTui(cli, 40, 10);
    let stopped;
    try {
      await tui.shows("This turn cost");
      tui.press("Tab", "Tab");
      await tui.shows("a approve");
      await (stopped = service.stop());
      await tui.shows(service.url);
      tui.press("a");
      expect(await tui.shows("(y/n)")).toMatch(/invented\s+markets/);
    } finally {
      tui.close();
      await Promise.all([stopped ?? service.stop(), cli.leave()]);
    }
  },
);
