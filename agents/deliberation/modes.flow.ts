// The turn order of the Simple, Debate and Research modes.
import type { Flow, Mode, Role } from "../../domain/deliberation/deliberation.ts";
import { awaitAllSettledOrThrow } from "./await-all.flow.ts";

export const runSimpleFlow: Flow = async (runTurn) => {
  const role = "agent";
  return { role, step: await runTurn({ step: "decide", role, sees: [], search: true }) };
};

export const runDebateFlow: Flow = async (runTurn, { rounds, includeNeutral }) => {
  const debaterRoles: Role[] = includeNeutral ? ["bull", "bear", "neutral"] : ["bull", "bear"];
  const completedSteps: string[] = [];
  for (let round = 1; round <= rounds; round++) {
    const visibleSteps = completedSteps.slice(-debaterRoles.length);
    const turns = debaterRoles.map((role) =>
      runTurn({ step: `round-${round}/${role}`, role, sees: visibleSteps, search: round === 1 }),
    );
    completedSteps.push(...(await awaitAllSettledOrThrow(turns)));
  }
  const role = "moderator";
  return { role, step: await runTurn({ step: role, role, sees: completedSteps }) };
};

export const runResearchFlow: Flow = async (runTurn, { sections }) => {
  const reportSteps = await awaitAllSettledOrThrow([
    runTurn({ step: "research/scout", role: "scout", sees: [], search: true }),
    ...sections.map((section) => runTurn({ step: `research/${section}`, role: "specialist", sees: [], section })),
  ]);
  const analysisStep = await runTurn({ step: "analyze", role: "analyst", sees: reportSteps });
  const role = "decider";
  return { role, step: await runTurn({ step: "decide", role, sees: [analysisStep] }) };
};

export const FLOWS: Record<Mode, Flow> = { simple: runSimpleFlow, debate: runDebateFlow, research: runResearchFlow };
