import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { renderBrief, renderEvaluation } from "../../cli/filings/render.ts";
import { EXTENDED_FIGURES } from "../../domain/filings/figures.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { buildSkillEdit, answerAsAnalyst, HINT, extractTag, detectRole } from "../support/fake-analyst.ts";
import { startFakeEdgar } from "../support/fake-edgar.ts";
import { startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { createGate, waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

const COMPANIES = ["ACME", "BOLT", "CRUX", "DYNE", "EPIC", "FLUX"];
const model = "openai:gpt-6.2-sol";
const answerCorrectly = (prompt) => answerAsAnalyst(prompt, { rates: { usual: 0, hinted: 0 }, noisyJudge: false });
let edgar;
let models;
let service;

beforeAll(async () => {
  [edgar, models] = await Promise.all([
    startFakeEdgar([...COMPANIES, "EXHB", "FUND", "ONCE", "DOWN"]),
    startFakeModels(),
  ]);
  service = await startTestService({ ...edgar.env, ...models.env, COUNCIL_MODEL_ATTEMPTS: "1" });
});
afterAll(() => Promise.all([service.stop(), edgar.close(), models.close()]));
beforeEach(async () => {
  // The EDGAR client retains a block for ten minutes, and a service retains its settings, so both require a restart.
  if (edgar.blocked || service.env.COUNCIL_MODEL_ATTEMPTS !== "1")
    await restartService({ COUNCIL_MODEL_ATTEMPTS: "1" });
  edgar.blocked = false;
  edgar.inMaintenance = false;
  models.requests.length = 0;
  edgar.paths.length = 0;
  models.script = ({ prompt }) => answerCorrectly(prompt);
});

async function restartService(env) {
  await service.stop();
  service = await startTestService({ ...service.env, ...env });
}
async function waitForEnd(kind, { id }) {
  const job = await service.get(`/${kind}/${id}?waitMs=25000`);
  return job.status === "running" ? waitForEnd(kind, job) : job;
}
const runToEnd = async (kind, body) => waitForEnd(kind, await service.post(`/${kind}`, body));
const listRolePrompts = (role) =>
  models.requests.filter(({ prompt }) => detectRole(prompt) === role).map(({ prompt }) => prompt);

describe("a brief", () => {
  test("uses the latest 10-K, not its amendment, and fetches it once", async () => {
    const brief = await runToEnd("analyses", { ticker: "once" });
    expect(brief).toMatchObject({
      status: "done",
      model: "mock",
      costUsd: "0",
      filing: { ticker: "ONCE", periodEnd: "2025-12-31", filedOn: "2026-02-20" },
    });
    const [lineNumber] = brief.extraction.citations.totalRevenue;
    expect(brief.evidence).toContain(
      `L${lineNumber} Net sales | ${(brief.extraction.totalRevenue / 1e6).toLocaleString("en-US")} |`,
    );
    await runToEnd("analyses", { ticker: "ONCE" });
    expect(edgar.paths.filter((path) => path.includes("Archives"))).toHaveLength(1);
  });

  test("of an earlier year is found on an older page of the listing", async () => {
    expect((await runToEnd("analyses", { ticker: "ACME", year: 2023 })).filing.periodEnd).toBe("2023-12-31");
    expect(await runToEnd("analyses", { ticker: "ACME", year: 2015 })).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/no 10-K of ACME .* 2015/),
    });
  });

  test("reads the financial statements from Exhibit 13", async () => {
    expect((await runToEnd("analyses", { ticker: "EXHB" })).extraction.totalAssets).toMatch(/^\d+000000$/);
  });

  test("fetches the filing again after EDGAR returned a maintenance page", async () => {
    edgar.inMaintenance = true;
    expect(await runToEnd("evaluations", { tickers: ["ACME", "DOWN"] })).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("another page"),
    });
    edgar.inMaintenance = false;
    expect((await runToEnd("analyses", { ticker: "DOWN" })).status).toBe("done");
  });

  test("by a model takes three calls, and is cached unless fresh is set", async () => {
    const firstAnalysis = await runToEnd("analyses", { ticker: "BOLT", model });
    const cachedAnalysis = await runToEnd("analyses", { ticker: "BOLT", model });
    expect(firstAnalysis.costUsd).toBe("0.012");
    expect(cachedAnalysis.costUsd).toBe("0");
    expect(cachedAnalysis.brief).toEqual(firstAnalysis.brief);
    expect(models.requests).toHaveLength(3);
    await runToEnd("analyses", { ticker: "BOLT", model, fresh: true });
    expect(models.requests).toHaveLength(6);
  });

  test("that fails has no extraction, and a resume does not repeat the extractor call", async () => {
    models.script = ({ prompt }) =>
      detectRole(prompt) === "synthesizer" ? buildVendorError(500) : answerCorrectly(prompt);
    const failedAnalysis = await runToEnd("analyses", { ticker: "CRUX", model });
    expect(failedAnalysis.status).toBe("failed");
    expect(failedAnalysis.extraction).toBeUndefined();
    models.script = ({ prompt }) => answerCorrectly(prompt);
    expect((await waitForEnd("analyses", await service.post(`/jobs/${failedAnalysis.id}/resume`))).status).toBe("done");
    expect(listRolePrompts("extractor")).toHaveLength(1);
  });

  test("stops at its cap before any call", async () => {
    expect((await runToEnd("analyses", { ticker: "DYNE", model, maxCostUsd: "0.01" })).status).toBe("capped");
    expect(models.requests).toHaveLength(0);
  });
});

describe("an evaluation", () => {
  test("weights accuracy, quality and tokens, and scores a crash as zero", async () => {
    models.script = ({ prompt }) => {
      if (detectRole(prompt) !== "extractor") return { text: answerCorrectly(prompt), input: 19_000, output: 1_000 };
      if (prompt.includes("Boltware")) return "I cannot read it.";
      return {
        text: JSON.stringify({ ...JSON.parse(answerCorrectly(prompt)), totalAssets: null }),
        input: 39_000,
        output: 1_000,
      };
    };
    const { cases, overall } = await runToEnd("evaluations", { tickers: ["ACME", "BOLT"], model, judge: model });
    expect(cases.map(({ label, result }) => [label, result.crash])).toEqual([
      ["ACME 2025", null],
      ["BOLT 2025", expect.stringContaining("no usable answer")],
    ]);
    // ACME repurchased no shares, so 18 of its 19 figures have a truth.
    const expectedScore = 0.45 * (17 / 18) + 0.35 * 0.75 + 0.2 * 0.5;
    expect(cases[0].result).toMatchObject({
      score: expect.closeTo(expectedScore, 5),
      tokens: 80_000,
      misses: [{ figure: "totalAssets", got: null }],
    });
    expect(overall.score).toBeCloseTo(expectedScore / 2, 5);
    expect(listRolePrompts("judge")[0]).toContain("Net sales |");
  });

  test("skips and reports a ticker with no 10-K, and fails before any call if it is the only ticker", async () => {
    expect(await runToEnd("evaluations", { tickers: ["FUND"], model })).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("EDGAR has no 10-K of FUND"),
    });
    expect(models.requests).toEqual([]);
    const { status, skipped, cases } = await runToEnd("evaluations", { tickers: ["ACME", "FUND"], years: 1 });
    expect(status).toBe("done");
    expect(skipped.map(({ ticker }) => ticker)).toEqual(["FUND"]);
    expect(cases).toHaveLength(1);
  });

  test("fails with no overall score when every model request fails", async () => {
    models.script = () => buildVendorError(401);
    expect(await runToEnd("evaluations", { tickers: ["ACME", "BOLT"], model })).toMatchObject({
      status: "failed",
      overall: null,
    });
  });

  test("retries an unparsable judge response on resume, and does not record it as a crash", async () => {
    models.script = ({ prompt }) =>
      detectRole(prompt) === "judge" && !prompt.includes("<retry>\n2") ? "Fine." : answerCorrectly(prompt);
    const { id, status } = await runToEnd("evaluations", { tickers: ["ACME"], model, judge: model });
    expect(status).toBe("failed");
    await service.post(`/jobs/${id}/resume`, {});
    expect((await waitForEnd("evaluations", { id })).cases[0].result.crash).toBeNull();
  });

  test("cannot score a filing with no ground truth until companyfacts supplies it", async () => {
    const html = generateFiling({ ticker: "TEXT", company: "Text", year: 2025, seed: 5 }).replaceAll(
      "us-gaap:",
      "own:",
    );
    const { id } = await service.post("/filings", {
      name: "old.htm",
      content: `Accession: 0000000009-26-000001\n${html}`,
    });
    expect((await runToEnd("evaluations", { filings: [{ id }] })).reason).toMatch(/No filing can be scored/);
    const buildFact = (accn, val) => ({
      start: "2025-01-01",
      end: "2025-12-31",
      val,
      accn,
      filed: "2026-02-01",
      form: "10-K",
    });
    const companyFacts = {
      facts: {
        "us-gaap": {
          Revenues: { units: { USD: [buildFact("0000000009-27-000001", 5), buildFact("0000000009-26-000001", 7)] } },
        },
      },
    };
    await service.post("/filings/facts", { filingId: id, companyFacts });
    const [{ audit, result }] = (await runToEnd("evaluations", { filings: [{ id }] })).cases;
    expect(audit.source).toBe("companyfacts");
    expect(audit.notInEvidence).toEqual(["totalRevenue"]);
    expect(result.misses[0].expected).toBe("7");
  });
});

describe("a filing that was stored with figure set 1", () => {
  const uploadFiling = (ticker) =>
    service.post("/filings", {
      name: "a.htm",
      content: generateFiling({ ticker, company: ticker, year: 2025, seed: 2 }),
    });
  const removeExtendedKeys = (table, column, key, condition) =>
    service.dependencies.db.execute(
      `update ${table} set ${column} = jsonb_set(${column}::jsonb, '{${key}}', (${column}::jsonb -> '${key}') - '{${EXTENDED_FIGURES.join()}}'::text[])::json where ${condition}`,
    );

  test("makes its whole evaluation use that set", async () => {
    const [original, current] = await Promise.all(["OLDA", "NEWA"].map(uploadFiling));
    await removeExtendedKeys("filings", "truth", "amounts", `id = '${original.id}'`);
    const mixed = await runToEnd("evaluations", { filings: [{ id: original.id }, { id: current.id }] });
    expect(mixed).toMatchObject({ figureSet: 1, cases: [{ result: { checked: 14 } }, { result: { checked: 14 } }] });
    expect(renderEvaluation(mixed)).toContain("Scores of figure set 1 leave out");
    const evaluation = await runToEnd("evaluations", { filings: [{ id: current.id }] });
    expect(evaluation).toMatchObject({ figureSet: 2, cases: [{ result: { checked: 18, accuracy: 1 } }] });
    expect(renderEvaluation(evaluation)).not.toContain("figure set 1");
  });

  test("keeps its brief, which shows no cash flow and is not reused for a new one", async () => {
    const { id: filingId } = await uploadFiling("OLDB");
    const { id } = await runToEnd("analyses", { filingId, model });
    await removeExtendedKeys("filing_briefs", "findings", "extraction", `job_id = '${id}'`);
    expect(renderBrief(await service.get(`/analyses/${id}`))).not.toContain("Capital expenditure");
    const brief = await runToEnd("analyses", { filingId, model });
    expect(listRolePrompts("extractor")).toHaveLength(2);
    expect(renderBrief(brief)).toMatch(/Capital expenditure +\$[\d,]+ million +L\d+/);
    expect(renderBrief(brief)).toMatch(/Average diluted shares +[\d.]+ million +L\d+/);
  });
});

describe("the optimizer", () => {
  const request = { tickers: COMPANIES, years: 2, model, judge: model, budgetUsd: "10" };
  const answerWithHintEffect = (prompt) =>
    answerAsAnalyst(prompt, { rates: { usual: 0.5, hinted: 0 }, noisyJudge: false });
  const createEditScript =
    (...proposerResponses) =>
    ({ prompt }) =>
      detectRole(prompt) === "proposer"
        ? proposerResponses[extractTag(prompt, "history").match(/^\d+\./gm)?.length ?? 0](prompt)
        : answerWithHintEffect(prompt);

  test("rejects the mock model", async () => {
    expect((await service.send("POST", "/optimizations", { budgetUsd: "5" })).body.detail).toMatch(/ignores skills/);
  });

  test("finds the better skill despite an outage, repeats no answered request, and evaluates the test set last", async () => {
    const script = createEditScript(
      (prompt) => buildSkillEdit("Revenue is 12,345.", prompt),
      (prompt) => buildSkillEdit(HINT, prompt),
      (prompt) => buildSkillEdit("Be brief.", prompt, "synthesizer"),
      () => "No idea.",
    );
    const answeredPrompts = [];
    let isVendorDown = true;
    models.script = (modelRequest) =>
      isVendorDown && modelRequest.prompt.includes(HINT)
        ? buildVendorError(503)
        : (answeredPrompts.push(modelRequest.prompt), script(modelRequest));
    const failedJob = await runToEnd("optimizations", { ...request, patience: 2 });
    expect(failedJob.status).toBe("failed");
    expect(failedJob.test).toBeNull();
    expect(failedJob.experiments.map(({ status }) => status)).toEqual(["rejected", "interrupted"]);
    isVendorDown = false;
    const completedJob = await waitForEnd("optimizations", await service.post(`/jobs/${failedJob.id}/resume`));

    expect(completedJob.experiments.map(({ status }) => status)).toEqual(["rejected", "kept", "discarded", "rejected"]);
    expect(completedJob).toMatchObject({
      status: "done",
      reason: expect.stringContaining("No progress"),
      bestId: completedJob.experiments[1].versionId,
    });
    expect(completedJob.experiments[1].diff).toContain(`+${HINT}`);
    expect(completedJob.test.gain.mean).toBeGreaterThan(0.1);
    expect(new Set(answeredPrompts).size).toBe(answeredPrompts.length);
    const firstTestPromptIndex = answeredPrompts.findIndex((prompt) =>
      prompt.toUpperCase().includes(`${completedJob.companies.test[0]}WARE`),
    );
    expect(firstTestPromptIndex).toBeGreaterThan(
      answeredPrompts.findLastIndex((prompt) => detectRole(prompt) === "proposer"),
    );
    for (const prompt of listRolePrompts("proposer")) expect(prompt).not.toMatch(/\d,\d{3}|\d{5}|ware\b|whole mark/);
    expect(listRolePrompts("proposer")[0]).toMatch(/it was left null\. The true figure is on the line "/);

    expect((await service.get("/skills/active")).id).toBe(completedJob.baselineId);
    await service.post(`/skills/${completedJob.bestId}/promote`);
    expect((await runToEnd("analyses", { ticker: "ACME" })).skillsVersion).toBe(completedJob.bestId);
    expect((await service.post("/skills/rollback")).id).toBe(completedJob.baselineId);
    expect((await service.send("POST", "/skills/rollback")).status).toBe(409);
    await expect(service.dependencies.db.execute("update skill_versions set note = ''")).rejects.toMatchObject({
      cause: { message: "A version never changes" },
    });
  });

  test("reports the budget that one experiment requires, and reserves enough for the test set", async () => {
    models.script = createEditScript((prompt) => buildSkillEdit(HINT, prompt));
    const cappedJob = await runToEnd("optimizations", { ...request, budgetUsd: "0.3" });
    const [, requiredUsd] = /about \$([\d.]+\d)/.exec(cappedJob.reason);
    expect(cappedJob.status).toBe("capped");
    expect(listRolePrompts("proposer")).toEqual([]);
    const completedJob = await waitForEnd(
      "optimizations",
      await service.post(`/jobs/${cappedJob.id}/resume`, { maxCostUsd: requiredUsd }),
    );
    expect(completedJob).toMatchObject({
      status: "done",
      reason: expect.stringContaining("budget"),
      experiments: [{ status: "kept" }],
      test: { filings: 2 },
    });
    expect(Number(completedJob.costUsd)).toBeLessThanOrEqual(Number(requiredUsd));
  });

  test("continues after a restart, and can be cancelled", async () => {
    const gate = createGate();
    const script = createEditScript(
      (prompt) => buildSkillEdit(HINT, prompt),
      () => gate.opened.then(() => "No idea."),
    );
    models.script = script;
    const { id } = await service.post("/optimizations", request);
    await waitUntil(() => listRolePrompts("proposer").length === 1);
    await restartService({ COUNCIL_MODEL_ATTEMPTS: "2" });
    await waitUntil(() => listRolePrompts("proposer").length === 2);
    expect((await service.post(`/jobs/${id}/cancel`)).status).toBe("cancelled");
    expect((await service.get(`/optimizations/${id}`)).experiments).toMatchObject([{ status: "kept" }]);
    // `service.stop` waits for the in-flight request of a cancelled job.
    gate.open();
  });
});

test("when EDGAR blocks requests, only one is sent, and the failure reason names EDGAR", async () => {
  edgar.blocked = true;
  expect((await runToEnd("analyses", { ticker: "ACME" })).reason).toMatch(/EDGAR is refusing requests/);
  expect(edgar.paths).toHaveLength(1);
});
