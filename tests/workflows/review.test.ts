import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { sql } from "drizzle-orm";
import { loadEntries } from "../../db/portfolio/ledger.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { fillOrders } from "../../db/review/orders.ts";
import { orders } from "../../db/schema/review.ts";
import { applyEntry, EMPTY_BALANCE } from "../../domain/portfolio/ledger.ts";
import { createProposalScript, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(models.env);
  const namesByFile = {
    "ACME.csv": "Acme Inc.",
    "BOLT.csv": "Bolt Corp.",
    "TOTDY.csv": "Toto Ltd.",
    "TTE.csv": "TotalEnergies SE",
  };
  await service.importPrices(
    Object.fromEntries(
      Object.entries(namesByFile).map(([file, name]) => [file, buildPriceFile({ "2025-03-14": 100 }, name)]),
    ),
  );
});
afterAll(() => Promise.all([service.stop(), models.close()]));

async function createProposal(trades = [{ ticker: "ACME" }], persona = {}, existingPortfolioId?) {
  models.script = createProposalScript(...trades);
  const id = existingPortfolioId ?? (await service.add(persona));
  const { proposal } = await service.run(id);
  return {
    id,
    proposal,
    sendDecision: (action, body, headers) => service.send("POST", `/proposals/${proposal.id}/${action}`, body, headers),
    sendSignal: (name, ...input) =>
      service.temporalCli("workflow", "signal", "--workflow-id", `review/${proposal.id}`, "--name", name, ...input),
    getProposal: () => service.get(`/proposals/${proposal.id}`),
    waitForCompletion: () => service.dependencies.temporal.workflow.getHandle(`review/${proposal.id}`).result(),
    getCash: async () => (await service.get(`/portfolios/${id}`)).cash,
  };
}

test("a Temporal signal requires the proposal's code, which is in no history before it is used", async () => {
  const { proposal, sendSignal, getProposal, waitForCompletion, getCash } = await createProposal();
  await sendSignal("approve");
  await sendSignal("reject", "--input", '{"code": "guess"}');
  await waitUntil(async () => (await getProposal()).refusals.length === 2);
  expect((await getProposal()).status).toBe("pending");
  expect(await getCash()).toBe("10000.00");
  for (const workflowId of [`review/${proposal.id}`, `run/${proposal.runId}`]) {
    const { stdout } = await service.temporalCli("workflow", "show", "--detailed", "--workflow-id", workflowId);
    expect(stdout).toContain(proposal.id);
    expect(stdout).not.toContain(proposal.code);
  }
  await sendSignal("approve", "--input", JSON.stringify({ code: proposal.code }));
  await waitForCompletion();
  expect(await getCash()).toBe("8990.00");
});

test("each malformed signal is rejected, and the proposal remains pending", async () => {
  const { sendSignal, getProposal, waitForCompletion, getCash } = await createProposal();
  const payloads = [
    '"yes"',
    "false",
    "[1]",
    '{"skp": [1]}',
    '{"lines": [{"line": 9}]}',
    '{"lines": [{"line": 1, "quantity": -5}]}',
    '{"\\u0000": 1}',
  ];
  const undecodableInputs = ["binary/plain", "unheard/of"].map((encoding) => [
    "--input",
    "bm90IGpzb24=",
    "--input-base64",
    "--input-meta",
    `encoding=${encoding}`,
  ]);
  const invalidInputs = [
    ...payloads.map((payload) => ["--input", payload]),
    ["--input", "{}", "--input", "{}"],
    ...undecodableInputs,
  ];
  for (const input of invalidInputs) await sendSignal("approve", ...input);
  const { temporal } = service.dependencies;
  await temporal.workflowService.signalWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowExecution: { workflowId: `review/${(await getProposal()).id}` },
    signalName: "approve",
    input: { payloads: [{ metadata: { encoding: Buffer.from("json/plain") }, data: Buffer.from("{not json") }] },
  });
  await sendSignal("aprove");
  await waitUntil(async () => (await getProposal()).refusals.length === invalidInputs.length + 1);
  expect((await getProposal()).status).toBe("pending");
  expect(await getCash()).toBe("10000.00");

  await sendSignal(
    "approve",
    "--input",
    JSON.stringify({ code: (await getProposal()).code, lines: [{ line: 1, quantity: 2 }] }),
  );
  await waitForCompletion();
  expect(await getCash()).toBe("9798.00");
});

test("20 concurrent approvals give one fill and 19 responses with status 409", async () => {
  const { id, sendDecision, getCash } = await createProposal();
  const responses = await Promise.all(Array.from({ length: 20 }, () => sendDecision("approve")));
  expect(responses.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, ...Array(19).fill(409)]);
  expect(await getCash()).toBe("8990.00");
  expect((await service.get(`/portfolios/${id}/ledger`)).map(({ kind }) => kind)).toEqual(["BUY", "DEPOSIT"]);
});

test("a repeated idempotency key returns the same receipt, and is rejected with a different request", async () => {
  const { sendDecision, getCash } = await createProposal();
  const idempotencyHeaders = { "idempotency-key": "tap-1" };
  const responses = [
    ...(await Promise.all(Array.from({ length: 5 }, () => sendDecision("approve", {}, idempotencyHeaders)))),
    await sendDecision("approve", {}, idempotencyHeaders),
  ];
  expect(responses.map(({ status, body }) => ({ status, body }))).toEqual(
    Array(6).fill({ status: 200, body: responses[0].body }),
  );
  expect((await sendDecision("approve", { reason: "Other" }, idempotencyHeaders)).status).toBe(422);
  expect((await sendDecision("reject", {}, idempotencyHeaders)).status).toBe(422);
  expect(await getCash()).toBe("8990.00");
});

test("of a concurrent approval and rejection, exactly one succeeds", async () => {
  const { sendDecision, getCash } = await createProposal();
  const [approval, rejection] = await Promise.all([sendDecision("approve"), sendDecision("reject")]);
  expect([
    { approvalStatus: 200, rejectionStatus: 409, cash: "8990.00" },
    { approvalStatus: 409, rejectionStatus: 200, cash: "10000.00" },
  ]).toContainEqual({ approvalStatus: approval.status, rejectionStatus: rejection.status, cash: await getCash() });
});

test("a line with a violation blocks approval until it is corrected, and each edit is in the next prompt", async () => {
  const trades = [{ ticker: "TOTDY", name: "TotalEnergies" }, { ticker: "ACME" }, { ticker: "BOLT" }];
  const { id, proposal, sendDecision } = await createProposal(trades);
  expect(proposal.lines[0].problems).toEqual(['TOTDY is "Toto Ltd.", not "TotalEnergies".']);
  expect(await sendDecision("approve")).toMatchObject({
    status: 422,
    body: { reasons: [expect.stringContaining("Line 1 (TOTDY)")] },
  });
  expect(
    (
      await sendDecision("approve", {
        lines: [
          { line: 1, ticker: "tte" },
          { line: 2, quantity: 500 },
        ],
      })
    ).body.detail,
  ).toContain("Not enough cash");
  expect(
    (await sendDecision("approve", { lines: [1, 2, 3].map((line) => ({ line, skip: true })) })).body.detail,
  ).toContain("Reject the proposal instead");

  const lines = [
    { line: 1, ticker: "tte" },
    { line: 2, quantity: "3" },
    { line: 3, skip: true, reason: "Too speculative" },
  ];
  expect((await sendDecision("approve", { lines })).body.orders).toMatchObject([
    { ticker: "TTE", quantity: "10" },
    { ticker: "ACME", quantity: "3" },
  ]);
  await (await createProposal(undefined, {}, id)).sendDecision("reject", { reason: "Enough Acme" });
  const { prompt } = (await service.post(`/portfolios/${id}/preview`)).steps[0];
  expect(prompt).toMatch(
    /Rejected BUY 10 ACME: "Enough Acme"[^]*Skipped BUY 10 BOLT: "Too speculative"[^]*ticker to TTE[^]*quantity to 3/,
  );
});

test("a confirmed company name is stored, and applies to other portfolios", async () => {
  const trades = [{ ticker: "BOLT", name: "Lightning Motors" }];
  expect(
    (await (await createProposal(trades)).sendDecision("approve", { lines: [{ line: 1, confirm: true }] })).status,
  ).toBe(200);
  expect((await createProposal(trades)).proposal.lines).toMatchObject([{ nameCheck: "confirmed", problems: [] }]);
  expect((await createProposal([{ ticker: "BOLT", name: "Another Firm" }])).proposal.lines[0].nameCheck).toBe(
    "mismatch",
  );
});

test("a JSON body with a form content type is still parsed, so a skipped line is not ordered", async () => {
  const { sendDecision } = await createProposal([{ ticker: "ACME" }, { ticker: "BOLT" }]);
  const formHeaders = { "content-type": "application/x-www-form-urlencoded" };
  expect((await sendDecision("approve", "skip=2", formHeaders)).status).toBe(400);
  expect((await sendDecision("approve", { skip: [2] }, formHeaders)).status).toBe(422);
  expect((await sendDecision("approve", { lines: [{ line: 2, skip: true }] }, formHeaders)).body.orders).toMatchObject([
    { ticker: "ACME" },
  ]);
});

test("the next proposal supersedes the pending one, but a failed run does not", async () => {
  const firstReview = await createProposal();
  models.script = () => buildVendorError(400);
  expect((await service.run(firstReview.id)).status).toBe("failed");
  expect((await firstReview.getProposal()).status).toBe("pending");
  const secondReview = await createProposal(undefined, {}, firstReview.id);
  await firstReview.waitForCompletion();
  expect(await firstReview.sendDecision("approve")).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining("superseded") },
  });
  expect(await service.get(`/proposals?status=pending&portfolioId=${firstReview.id}`)).toMatchObject([
    { id: secondReview.proposal.id },
  ]);
});

test("an unreviewed proposal expires", async () => {
  const { waitForCompletion, getProposal, sendDecision } = await createProposal(undefined, { proposal_hours: 0.0003 });
  await waitForCompletion();
  expect((await getProposal()).status).toBe("expired");
  expect((await sendDecision("approve")).status).toBe(409);
});

test("a sell fills before the buy that it funds, and the balance equals the replayed ledger", async () => {
  const firstReview = await createProposal([{ ticker: "ACME", quantity: 99 }]);
  await firstReview.sendDecision("approve");
  const secondReview = await createProposal(
    [
      { ticker: "BOLT", quantity: 97 },
      { ticker: "ACME", action: "SELL", quantity: 99 },
    ],
    {},
    firstReview.id,
  );
  expect((await secondReview.sendDecision("approve")).body.orders.map(({ status }) => status)).toEqual([
    "filled",
    "filled",
  ]);
  const { db } = service.dependencies;
  const replayedBalance = (await loadEntries(db, firstReview.id)).reduce(applyEntry, EMPTY_BALANCE);
  expect(await loadPortfolio(db, firstReview.id)).toMatchObject({ ...replayedBalance, cash: "5.00" });
  expect(await service.get(`/portfolios/${firstReview.id}/reflection`)).toMatchObject({
    losses: 1,
    realizedProfit: "-198.00",
  });
});

test("of two concurrent buys of 600 with 1,000 in cash, exactly one fills, even with retries", async () => {
  const { db } = service.dependencies;
  const firstReview = await createProposal([{ ticker: "ACME", quantity: 6 }], { initial_amount: 1_000, fee_rate: 0 });
  const secondReview = await createProposal([{ ticker: "BOLT", quantity: 6 }], {}, firstReview.id);
  const rows = [firstReview, secondReview].map(({ proposal: { id, lines } }) => {
    const order = {
      ...lines[0],
      checkedPrice: "100.00",
      approvedPrice: "100.00",
      rules: { feeRate: "0", maxSlippage: "0.03" },
    };
    return { proposalId: id, portfolioId: firstReview.id, line: 1, status: "queued", order, approvedAt: new Date() };
  });
  await db.insert(orders).values(rows);
  await Promise.all(
    [...rows, ...rows, ...rows].map((row) =>
      fillOrders(db, row, "2025-03-14", () => ({ price: "100.00", date: "2025-03-14" })),
    ),
  );
  const statuses = [
    (await firstReview.getProposal()).orders[0].status,
    (await secondReview.getProposal()).orders[0].status,
  ];
  expect(statuses.sort()).toEqual(["filled", "unfilled"]);
  expect(await firstReview.getCash()).toBe("400.00");
});

test.each([
  ["update ledger_entries set kind = 'SELL'", "append-only"],
  ["delete from ledger_entries", "append-only"],
  ["update portfolios set cash = -1", "cash_is_never_overdrawn"],
])("a database constraint rejects: %s", async (statement, message) => {
  await service.add();
  await expect(service.dependencies.db.execute(sql.raw(statement))).rejects.toMatchObject({
    cause: { message: expect.stringContaining(message) },
  });
});

test("replacing a line's ticker does not confirm the old company name for the new ticker", async () => {
  const { sendDecision } = await createProposal([{ ticker: "ACME", name: "Acme" }]);
  expect((await sendDecision("approve", { lines: [{ line: 1, ticker: "BOLT", confirm: true }] })).body).toMatchObject({
    orders: [{ ticker: "BOLT", status: "filled" }],
  });
  expect((await createProposal([{ ticker: "BOLT", name: "Acme" }])).proposal.lines).toMatchObject([
    { nameCheck: "mismatch" },
  ]);
});

test.each([
  [1, `${"Because. ".repeat(166)}End.`],
  [30, "Too many at once."],
])("the reason for rejecting %d lines is in the next brief, untruncated", async (lineCount, reason) => {
  const trades = Array.from({ length: lineCount }, (_, index) => ({ ticker: `LINE${index}` }));
  const { id, sendDecision } = await createProposal(trades, { num_initial_trades: 30 });
  await sendDecision("reject", { reason });
  expect((await service.post(`/portfolios/${id}/preview`)).steps[0].prompt).toContain(reason);
});

test("an import that changes a held ticker's prices by a factor of 10 is rejected", async () => {
  await service.importPrices({ "HELD.csv": buildPriceFile({ "2025-03-14": 100 }) });
  const { id, sendDecision } = await createProposal([{ ticker: "HELD" }]);
  await sendDecision("approve");
  const replacePrices = (close) =>
    service.importPrices({ "HELD.csv": buildPriceFile({ "2025-03-14": close }) }, { replace: true });
  await expect(replacePrices(1_000)).rejects.toThrow(`HELD is held by ${id}`);
  await expect(replacePrices(101)).resolves.toHaveProperty("imported");
  await expect(
    service.importPrices({ "HELD.csv": buildPriceFile({ "2025-03-17": 10, "2025-03-18": 10 }) }),
  ).rejects.toThrow(`HELD is held by ${id}. The close moves -90.1%`);
});

test("a proposal cannot be approved on a market date before its own", async () => {
  await service.importPrices({ "PAST.csv": buildPriceFile({ "2025-03-13": 50, "2025-03-14": 100 }) });
  const { proposal } = await createProposal([{ ticker: "PAST" }]);
  const earlierService = await startTestService({ ...service.env, COUNCIL_AS_OF: "2025-03-13" }, { worker: false });
  const response = await earlierService
    .send("POST", `/proposals/${proposal.id}/approve`)
    .finally(() => earlierService.stop());
  expect(response).toMatchObject({ status: 422, body: { detail: expect.stringContaining("after the market's date") } });
});
