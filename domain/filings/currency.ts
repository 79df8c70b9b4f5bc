// Detects the currency of a filing's statements. Most 10-Ks are in US dollars, and indicate it only with a dollar sign.
import { isTable, type Block } from "./document.ts";
import type { FoundTable } from "./find-statements.ts";
import { getHeaderRows } from "./statement.ts";

const CURRENCIES: [code: string, name: RegExp, symbol?: RegExp][] = [
  ["USD", /\b(u\.? ?s\.?|united states) (dollars?\b|\$)|\busd\b|\bus\$/i],
  ["CAD", /\bcanadian (dollars?\b|\$)|\bcad\b|\b(ca?|cdn) ?\$/i, /^\(?(CA?|Cdn)\$/],
  ["AUD", /\baustralian dollars?\b|\baud\b|\bau?\$/i, /^\(?AU?\$/],
  ["HKD", /\bhong kong dollars?\b|\bhkd\b|\bhk\$/i, /^\(?HK\$/],
  ["EUR", /\beuros?\b|\beur\b|€/i, /€/],
  ["GBP", /\b(pounds? sterling|british pounds?|gbp)\b|£/i, /£/],
  ["CHF", /\b(swiss francs?|chf)\b/i, /^\(?CHF\s*[\d(]/],
  ["CNY", /\b(renminbi|rmb|yuan|cny)\b/i, /^\(?RMB\s*[\d(]/],
  ["JPY", /\b(yen|jpy)\b|¥/i, /¥/],
  ["INR", /\b(rupees?|inr)\b|₹/i, /₹/],
];

const REPORTING_NOTE =
  /\b(?:all (?:dollar |financial )?(?:amounts|figures|information)|(?:our|these) consolidated financial statements)\b[^.]{0,60}?\b(?:is|are) (?:expressed|presented|stated|reported) in ((?:u\.s\.|[^.,;]){1,40})/i;

/** Returns the code of the first currency that `text` mentions. */
function findNamedCurrency(text: string): string | undefined {
  return CURRENCIES.map(([code, name]) => ({ code, index: text.search(name) }))
    .filter(({ index }) => index >= 0)
    .sort((first, second) => first.index - second.index)[0]?.code;
}

/**
 * Checks the statements' headings, then the symbols on their figures, then any reporting currency note. Defaults to
 * USD.
 */
export function detectCurrency(statements: readonly FoundTable[], blocks: readonly Block[]): string {
  const headings = statements.flatMap(({ caption, table }) => [...caption.slice(-3), ...getHeaderRows(table).flat()]);
  const figures = statements.flatMap(({ table }) => table.flatMap((cells) => cells.slice(1)));
  return (
    findNamedCurrency(headings.join(" ")) ??
    CURRENCIES.find(([, , symbol]) => figures.some((cell) => symbol?.test(cell)))?.[0] ??
    blocks
      .values()
      .map((block) => (isTable(block) ? undefined : findNamedCurrency(REPORTING_NOTE.exec(block.text)?.[1] ?? "")))
      .find((code) => code !== undefined) ??
    "USD"
  );
}
