// Words the advice of a server's error as a command.
import type { Advice } from "../domain/core/errors.ts";
import { quoteShellWord } from "./output.ts";

const ADVICE_TEXT: Record<Advice["code"], (id: string) => string> = {
  "list-runs": () => "`council runs` lists them.",
  "list-proposals": () => "`council proposals` lists the pending ones.",
  "list-kalshi-proposals": () => "`council kalshi proposals` lists them.",
  "list-backtests": () => "`council backtest list` lists them.",
  "list-filing-jobs": () => "`council filing list` lists them.",
  "list-optimizations": () => "`council optimize list` lists them.",
  "list-skills": () => "`council skills list` lists them.",
  "list-prices": () => "`council prices list` shows the imported tickers.",
  "import-prices": () => "Run `council prices import PATH`.",
  "add-portfolio": () => "Add one with `council portfolio add FILE`.",
  "restore-portfolio": (id) => `\`council portfolio restore ${id}\` brings it back.`,
  "cancel-run": (id) => `Wait for it, or run \`council cancel ${id}\`.`,
  "set-option": (field) =>
    `The option is --${field.replace(/Usd$/, "").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}.`,
  "set-up-model": () => "Enter its key on the dashboard's System page, or in the home's .env.",
  "reject-proposal": (id) => `To turn down a pending proposal, run \`council reject ${id}\`.`,
};

/** Appends the advice to the last reason. It ignores a code that only a newer server knows. */
export function appendAdvice(reasons: string[], advice: { code: string; id?: string } | undefined): string[] {
  if (!advice || !Object.hasOwn(ADVICE_TEXT, advice.code)) return reasons;
  const text = ADVICE_TEXT[advice.code as Advice["code"]](quoteShellWord(advice.id ?? "ID"));
  return reasons.with(-1, `${reasons.at(-1)} ${text}`);
}
