// A model for the 10-K pipeline whose accuracy depends on its skill's text, with a judge that is only noise.
import { createMockAnalysis, createMockExtraction, createMockSynthesis } from "../../agents/filings/mock.ts";
import { hashText } from "../../domain/core/hash.ts";
import { createUniformSampler } from "../../domain/core/random.ts";
import type { Evidence } from "../../domain/filings/evidence.ts";
import { REPORTED_FIGURES } from "../../domain/filings/figures.ts";

/** A skill that says this makes fewer mistakes. */
export const HINT = "Check the column's year twice.";
/** The share of figures that are misread. The difference is worth five points of score. */
const ERROR_RATES = { usual: 0.25, hinted: 0.155 };

const KINDS = {
  Income: "income",
  Balance: "balance",
  Cash: "cashFlow",
  Segments: "segments",
  Business: "business",
  Risk: "risks",
};

export function extractTag(prompt: string, tag: string): string {
  return prompt.split(`<${tag}>\n`)[1]?.split(`\n</${tag}>`)[0] ?? "";
}

function parseEvidence(prompt: string): Evidence {
  return extractTag(prompt, "evidence")
    .split("\n\n")
    .map((section) => {
      const [title = "", ...lines] = section.split("\n");
      return {
        kind: (KINDS[title.split(" ")[1] as keyof typeof KINDS] ?? "discussion") as Evidence[number]["kind"],
        title,
        scale: title.includes("millions") ? 1e6 : null,
        firstLine: parseInt(lines[0]?.slice(1) ?? ""),
        lines: lines.map((line) => line.replace(/^L\d+ /, "")),
      };
    });
}

export function detectRole(prompt: string): "proposer" | "judge" | "synthesizer" | "analyst" | "extractor" {
  const roles = { history: "proposer", work: "judge", analysis: "synthesizer", extraction: "analyst" } as const;
  return Object.entries(roles).find(([tag]) => prompt.includes(`<${tag}>`))?.[1] ?? "extractor";
}

/** The same prompt and seed give the same answer. Any other prompt draws its noise afresh. */
export function answerAsAnalyst(prompt: string, { seed = 1, rates = ERROR_RATES, noisyJudge = true } = {}): string {
  const draw = createUniformSampler(parseInt(hashText(`${seed} ${prompt}`).slice(0, 7), 16));
  const parseTag = (tag: string) => JSON.parse(extractTag(prompt, tag));
  const drawMark = (): number => (noisyJudge ? 3 + Math.floor(draw() * 3) : 4);
  const role = detectRole(prompt);
  if (role === "judge")
    return JSON.stringify({
      critique: "It will do.",
      citation: drawMark(),
      balance: drawMark(),
      consistency: drawMark(),
    });
  if (role === "synthesizer") return JSON.stringify(createMockSynthesis(parseTag("extraction"), parseTag("analysis")));
  if (role === "analyst") return JSON.stringify(createMockAnalysis(parseEvidence(prompt), parseTag("extraction")));
  const claims = createMockExtraction(parseEvidence(prompt));
  const rate = prompt.includes(HINT) ? rates.hinted : rates.usual;
  for (const figure of REPORTED_FIGURES) if (draw() < rate) claims[figure] = null;
  return JSON.stringify(claims);
}

/** A proposer's answer that adds a sentence to a skill. */
export function buildSkillEdit(sentence: string, prompt: string, skill = "extractor"): string {
  return JSON.stringify({
    hypothesis: "A new rule helps.",
    skill,
    text: `${extractTag(prompt, skill)}\n\n${sentence}`,
  });
}
