// A filing in a company's EDGAR listing: its form, its topic and its URLs.
import type { IsoDate } from "../core/dates.ts";
import { describeEventItems } from "../market/research.ts";
import type { FilingReference } from "./fact.ts";

export const ACCESSION_PATTERN = /^\d{10}-\d\d-\d{6}$/;
/** EDGAR renders an XML document as HTML under a stylesheet's directory, such as `xslF345X05/`. */
const FILE_NAME_PATTERN = /^(xsl\w+\/)?\w[\w.-]*$/;

export interface FilingEntry {
  cik: number;
  accession: string;
  form: string;
  filedOn: IsoDate;
  /** Empty if the form covers no period. */
  periodEnd: string;
  /** The item numbers of an 8-K, separated by commas. */
  items: string;
  /** The name of the primary document. Empty before 2001, when a filing was one file. */
  fileName: string;
}

const FORM_TOPICS: [RegExp, string][] = [
  [/^[345](\/A)?$/, "insider's holdings or trades"],
  [/^144/, "notice of an insider's sale"],
  [/^[SF]-3/, "shelf registration"],
  [/^[SF]-1\b/, "registration of an offering"],
  [/^[SF]-4/, "registration of shares for a merger or exchange"],
  [/^S-8/, "employee share plan"],
  [/^(424B|FWP)/, "offering prospectus"],
  [/^(DEFM|PREM)14/, "merger proxy"],
  [/^425/, "merger communication"],
  [/^SC (TO|14D)/, "tender offer"],
  [/^SC 13E/, "going private"],
  [/^(DEF|PRE)/, "proxy material"],
  [/^(SC|SCHEDULE) 13D/, "active stake over 5%"],
  [/^(SC|SCHEDULE) 13G/, "passive stake over 5%"],
  [/^NT /, "late report"],
];

export function describeFilingTopic({
  form,
  items,
  periodEnd,
}: Pick<FilingEntry, "form" | "items" | "periodEnd">): string {
  if (form.startsWith("8-K")) return describeEventItems(items);
  if (/^(10-[KQ]|[24]0-F)/.test(form) && periodEnd) return `for the period to ${periodEnd}`;
  return FORM_TOPICS.find(([pattern]) => pattern.test(form))?.[1] ?? "";
}

/** Converts spellings such as "form 10k" and "s3" to EDGAR's. */
export function normalizeForm(text: string): string {
  return text
    .trim()
    .toUpperCase()
    .replace(/^FORM\s*/, "")
    .replace(/^(6|8|10|20|40)[\s-]?([KQF])\b/, "$1-$2")
    .replace(/^([SF])[\s-]?(\d)/, "$1-$2");
}

/** Returns a predicate that accepts `requestedForm` and its variants: S-3 matches S-3/A and S-3ASR, but 4 not 424B2. */
export function createFormMatcher(requestedForm: string): (form: string) => boolean {
  const toKey = (form: string): string => form.replace(/^(SCHEDULE|SC) ?(?=13)|[\s-]/g, "");
  const requestedKey = toKey(requestedForm);
  return (form) => {
    const key = toKey(form);
    return key.startsWith(requestedKey) && !/^\d\d/.test(key.slice(requestedKey.length - 1));
  };
}

export function isEarningsRelease({ form, items }: FilingEntry): boolean {
  return form === "8-K" && items.split(",").includes("2.02");
}

/** Throws unless every part is well-formed, so that no part can change the URL's host or directory. */
export function buildDocumentUrl({ cik, accession }: Pick<FilingEntry, "cik" | "accession">, fileName: string): string {
  if (!Number.isSafeInteger(cik) || !ACCESSION_PATTERN.test(accession) || !FILE_NAME_PATTERN.test(fileName))
    throw new Error("EDGAR listed a document with an invalid CIK, accession number or file name");
  return `https://www.sec.gov/Archives/edgar/data/${cik}/${accession.replaceAll("-", "")}/${fileName}`;
}

export function buildIndexUrl(filing: Pick<FilingEntry, "cik" | "accession">): string {
  return buildDocumentUrl(filing, `${filing.accession}-index.html`);
}

/** `url` defaults to the filing's index page. */
export function toFilingReference(
  filing: Pick<FilingEntry, "cik" | "accession" | "form" | "filedOn">,
  url = buildIndexUrl(filing),
): FilingReference {
  return { form: filing.form, filedOn: filing.filedOn, accession: filing.accession, url };
}
