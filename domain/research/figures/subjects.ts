// Determines which company each figure of a sentence is about.
import { normalizeTicker } from "../../market/ticker.ts";
import type { Term } from "./terms.ts";
import type { TextRange } from "./written-figure.ts";

export interface Companies {
  /** Every ticker of the sources. */
  tickers: ReadonlySet<string>;
  /** The ticker of each tool result that is about one company. */
  tickersBySourceId: ReadonlyMap<string, string>;
}

export interface Mention extends TextRange {
  /** Undefined for a company name that matches no ticker of the sources. */
  ticker: string | undefined;
  /** It is the object of a comparison or is in parentheses, so it does not become the subject of the sentence. */
  isComparison: boolean;
  isPossessive: boolean;
  /** The word starts the sentence and only its letters match `ticker`, so it may be a common noun. */
  isDoubtful?: boolean;
}

export interface Subject {
  /** The tickers that the figure may be about, the most probable first. */
  tickers: string[];
  /** False if the figure may be about a company that is not in `tickers`. */
  isCertain: boolean;
}

const CAPITALIZED_WORD = /(?<![\w&/$-])(\$?(?:[A-Z][A-Za-z\d]{0,19}|\d{4,6})(?:[.-][A-Z]{1,3}\b)?)(['’]s)?(?![\w&/])/g;
/** Abbreviations and words that are also tickers. They count as tickers only after "$" or before "'s". */
const AMBIGUOUS_TICKER =
  /^(?:A|I|AI|IT|ALL|ON|NOW|SO|ARE|HAS|LOW|KEY|US|TTM|FY|YOY|CEO|CFO|SEC|BUY|SELL|HOLD|USD|MA|PM|AM)$/;
const NOT_A_COMPANY =
  /^(?:It|Its|That|This|The|These|There|Here|Let|What|We|Our|My|Each|Every|Both|Today|Yesterday|Management|Momentum|Quality|Profitability|Sentiment|Demand|Risk|Net|Gross|Total|Annual|Quarterly|Fiscal|Q\d|FY\d*|CEO|CFO|\w+day)$/;
const COMPANY_VERB = /^ (?:trades|has|earns|grew|reported|posted|generated)\b/;
/** The words after the subject of a clause, which may or may not be a company. */
const PREDICATE =
  /^(?:,? (?:which|whose)\b|,(?: by (?:contrast|comparison)| meanwhile| however),| (?:also |still |now |only )?(?:is|was|had|grew|spent|paid|made|lost|bought|sold|held|kept|(?:trade|earn|spend|pay|hold|keep|look|offer|grow|make|generate|post|report|return|yield|sell|sit|run|remain|convert|boast|deliver)s|carries|[a-z]{3,}ed)\b)/;
/** Large companies whose ticker cannot be derived from the letters of their name. */
const TICKERS_BY_NAME = new Map(
  Object.entries({
    Alphabet: ["GOOGL", "GOOG"],
    Google: ["GOOGL", "GOOG"],
    Berkshire: ["BRK-B", "BRK-A"],
    Boeing: ["BA"],
    Broadcom: ["AVGO"],
    Chevron: ["CVX"],
    Coca: ["KO"],
    Exxon: ["XOM"],
    ExxonMobil: ["XOM"],
    Intel: ["INTC"],
    Lilly: ["LLY"],
    Mastercard: ["MA"],
    Salesforce: ["CRM"],
    Visa: ["V"],
  }),
);
const COMPARISON_BEFORE =
  /(?:\(|\b(?:vs\.?|versus|than|unlike|like|against|compared (?:to|with)|relative to|above|below|over|beats|trails|to|of|peers?|rival) )$/i;
const CLAUSE_END = /[,;)]\s|\b(?:and|but|while|whereas|it|its)\b/i;

/** Whether the letters of `ticker` occur in `name` in order, as MSFT does in Microsoft and AAPL in Apple. */
function isAbbreviation(ticker: string, name: string): boolean {
  if (ticker[0] !== name[0]) return false;
  const letters = ticker.replace(/(.)\1/g, "$1");
  if (letters.length < 3) return false;
  let index = 0;
  for (const letter of name.toUpperCase()) if (letter === letters[index]) index++;
  return index === letters.length;
}

/** Returns the ticker of the results that `sentence` cites, if they have exactly one. */
export function findCitedTicker(sentence: string, { tickersBySourceId }: Companies): string | undefined {
  const ids = sentence.match(/\b[a-z]+\d*-\d+\b/g) ?? [];
  const [ticker, otherTicker] = new Set(ids.flatMap((id) => tickersBySourceId.get(id) ?? []));
  return otherTicker === undefined ? ticker : undefined;
}

/** A name is matched with `preferredTickers` first, then with those of tool results, and then with all others. */
export function findMentions(
  sentence: string,
  terms: readonly Term[],
  companies: Companies,
  preferredTickers: readonly (string | undefined)[],
): Mention[] {
  const researchedTickers = [...preferredTickers, ...companies.tickersBySourceId.values()].filter(
    (ticker) => ticker !== undefined,
  );
  const isKnown = (ticker: string): boolean => companies.tickers.has(ticker) || researchedTickers.includes(ticker);
  return [...sentence.matchAll(CAPITALIZED_WORD)].flatMap((match): Mention[] => {
    const [text, word = "", possessive] = match;
    const start = match.index;
    const end = start + text.length;
    if (terms.some((term) => term.start <= start && start < term.end)) return [];
    const isPossessive = possessive !== undefined;
    const isComparison = COMPARISON_BEFORE.test(sentence.slice(Math.max(0, start - 16), start));
    const mention = { start, end, isComparison, isPossessive };
    const symbol = normalizeTicker(word);
    const isUpperCase = word === word.toUpperCase();
    if (isUpperCase && isKnown(symbol)) {
      return AMBIGUOUS_TICKER.test(word) && !isPossessive ? [] : [{ ...mention, ticker: symbol }];
    }
    if (NOT_A_COMPANY.test(word) || AMBIGUOUS_TICKER.test(word) || /\d/.test(word)) return [];
    const namedTickers = TICKERS_BY_NAME.get(word);
    if (namedTickers) return [{ ...mention, ticker: namedTickers.find(isKnown) ?? namedTickers[0] }];
    const textAfter = sentence.slice(end, end + 30);
    const isCompany = isPossessive || COMPANY_VERB.test(textAfter);
    const isOwner = isCompany || PREDICATE.test(textAfter);
    const candidates = isOwner || start > 0 ? [...researchedTickers, ...companies.tickers] : researchedTickers;
    const ticker = candidates.find((candidate) => isAbbreviation(candidate, word));
    if (ticker !== undefined && (!isUpperCase || word.length > 5)) {
      const isDoubtful = start === 0 && !isCompany && !(isOwner && researchedTickers.includes(ticker));
      return [{ ...mention, ticker, isDoubtful }];
    }
    return isOwner ? [{ ...mention, ticker: isCompany && isUpperCase && word.length <= 5 ? symbol : undefined }] : [];
  });
}

/** `claimEnd` is the end of the figure, or of the term that follows it. `defaults` apply if no company is mentioned.
 * `citedTicker` resolves a name that matches no ticker. */
export function findSubject(
  sentence: string,
  mentions: readonly Mention[],
  { start, end: claimEnd }: TextRange,
  defaults: string[],
  citedTicker: string | undefined,
): Subject {
  const toSubject = ({ ticker, isDoubtful }: Mention): Subject => {
    if (ticker === undefined) return { tickers: citedTicker ? [citedTicker] : defaults, isCertain: false };
    if (isDoubtful && ticker !== citedTicker && ticker !== defaults[0])
      return { tickers: [ticker, ...defaults], isCertain: false };
    return { tickers: [ticker], isCertain: true };
  };
  // A citation of a company that the sentence does not name makes that company a possible subject.
  const citesOtherCompany =
    citedTicker !== undefined && citedTicker !== defaults[0] && !mentions.some(({ ticker }) => ticker === citedTicker);
  const defaultSubject = citesOtherCompany
    ? { tickers: [citedTicker, ...defaults], isCertain: false }
    : { tickers: defaults, isCertain: true };
  const next = mentions.find((mention) => mention.start >= claimEnd);
  if (next) {
    const gap = sentence.slice(claimEnd, next.start);
    if (/^ (?:for|at|of|in) $/.test(gap) || (gap === " (" && sentence[next.end] === ")")) return toSubject(next);
  }
  const earlier = mentions.filter((mention) => mention.end <= start);
  const main = earlier.findLast(({ isComparison }) => !isComparison);
  const mainSubject = main ? toSubject(main) : defaultSubject;
  const last = earlier.at(-1);
  if (!last?.isComparison) return mainSubject;
  const gap = sentence.slice(last.end, start);
  if (CLAUSE_END.test(gap.replace(/(?:^,| and) (?:which|whose)/g, ""))) return mainSubject;
  // "Cheaper than MSFT at 30x" can give the multiple of either company.
  const compared = toSubject(last);
  if (last.isPossessive || !/^ (?:at|with|on)\b/.test(gap)) return compared;
  return { ...compared, tickers: [...compared.tickers, ...mainSubject.tickers] };
}
