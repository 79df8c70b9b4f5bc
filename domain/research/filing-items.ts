// The numbered items of a 10-K and a 10-Q, and the lookup of a section by number or name.

/** A run of a filing's text: an item, an exhibit, or the text before the first item. */
export interface FilingSection {
  /** Such as 1A, II-1A (Part II of a 10-Q), 2.02, EX-99.1 or cover. */
  id: string;
  name: string;
  /** Paragraphs and tables in document order, each of at most `MAX_PASSAGE_CHARS`. */
  passages: string[];
}

export const ITEM_NAMES = {
  business: "business",
  risks: "risk factors",
  discussion: "MD&A",
  statements: "financial statements",
};

/** Pairs of id and name, in the order that the form prescribes. */
export const ANNUAL_ITEMS: [string, string][] = [
  ["1", ITEM_NAMES.business],
  ["1A", ITEM_NAMES.risks],
  ["1B", "staff comments"],
  ["1C", "cybersecurity"],
  ["2", "properties"],
  ["3", "legal proceedings"],
  ["4", "mine safety"],
  ["5", "market for the stock"],
  ["6", "selected data"],
  ["7", ITEM_NAMES.discussion],
  ["7A", "market risk"],
  ["8", ITEM_NAMES.statements],
  ["9", "changes of accountants"],
  ["9A", "controls"],
  ["9B", "other information"],
  ["9C", "foreign inspections"],
  ["10", "directors and officers"],
  ["11", "executive compensation"],
  ["12", "ownership"],
  ["13", "related transactions"],
  ["14", "accountant fees"],
  ["15", "exhibits"],
  ["16", "summary"],
];

export const QUARTERLY_ITEMS: [string, string][] = [
  ["1", ITEM_NAMES.statements],
  ["2", ITEM_NAMES.discussion],
  ["3", "market risk"],
  ["4", "controls"],
  ["II-1", "legal proceedings"],
  ["II-1A", ITEM_NAMES.risks],
  ["II-2", "share sales and buybacks"],
  ["II-3", "defaults"],
  ["II-4", "mine safety"],
  ["II-5", "other information"],
  ["II-6", "exhibits"],
];

const NAME_ALIASES: [RegExp, string][] = [
  [/^(mda|mdanda|management|discussion)/, ITEM_NAMES.discussion],
  [/^risks?$/, ITEM_NAMES.risks],
  [/^(financials|notes|statements)/, ITEM_NAMES.statements],
  [/^quantitative/, "market risk"],
];

const toKey = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, "");

/** `request` is an item number ("1A", "Item 7.", "Part II, Item 1"), an exhibit ("EX-99.1") or part of a name. */
export function findSection<Section extends FilingSection>(
  sections: readonly Section[],
  request: string,
): Section | undefined {
  const text = request.trim().toUpperCase();
  const [, part, itemNumber] = /^(?:PART\W*)?(?:(I+V?)\b\W*)?(?:ITEM[\W_]*)?(\d+(?:\.\d\d|[A-C]\b)?)/.exec(text) ?? [];
  const exhibitNumber = /^EX(?:HIBIT)?[\W_]*(\d+(?:\.\d+)?)/.exec(text)?.[1];
  const findById = (id: string): Section | undefined => sections.find((section) => section.id === id);
  if (exhibitNumber)
    return findById(`EX-${exhibitNumber}`) ?? sections.find(({ id }) => id.startsWith(`EX-${exhibitNumber}.`));
  if (itemNumber)
    return (
      (part === "II" ? findById(`II-${itemNumber}`) : undefined) ?? findById(itemNumber) ?? findById(`II-${itemNumber}`)
    );
  const key = toKey(NAME_ALIASES.find(([pattern]) => pattern.test(toKey(request)))?.[1] ?? request);
  if (key === "") return undefined;
  return (
    sections.find(({ id, name }) => toKey(id) === key || toKey(name) === key) ??
    sections.find(({ name }) => toKey(name).includes(key) || key.startsWith(toKey(name)))
  );
}
