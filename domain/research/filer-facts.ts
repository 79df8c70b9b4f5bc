// The stored form of an SEC companyfacts document: the facts of its 10-Ks and 10-Qs, for the tags that are used.
import { z } from "zod";
import type { IsoDate } from "../core/dates.ts";
import { dateSchema } from "../core/schema.ts";
import { toSingleLine } from "../core/text.ts";
import { classifyPeriod, STATEMENT_TAGS, type FiledFigure, type Metric } from "../market/statements.ts";
import { COVER_TAGS, STORED_TAGS } from "./xbrl-tags.ts";

export type PackedFact = [start: IsoDate | null, end: IsoDate, value: number, filingIndex: number];

export interface FilerFacts {
  cik: number | null;
  /** Sorted by `filedOn`. `accession` is empty if the document has no valid one. */
  filings: { accession: string; form: string; filedOn: IsoDate }[];
  /** Keyed by tag and then by unit, in the document's order, on which the hashes of backtests depend. */
  facts: Record<string, Record<string, PackedFact[]>>;
}

const taxonomySchema = z.record(z.string(), z.unknown()).default({});
const documentSchema = z.object({
  cik: z.coerce.number().int().positive().nullable().catch(null),
  entityName: z.string().catch(""),
  facts: z.object({ "us-gaap": taxonomySchema, dei: taxonomySchema }),
});

const wireFactSchema = z.object({
  start: dateSchema.nullish(),
  end: dateSchema,
  val: z.number(),
  accn: z
    .string()
    .regex(/^\d{10}-\d\d-\d{6}$/)
    .catch(""),
  filed: dateSchema,
  form: z.string(),
});
type WireFact = z.infer<typeof wireFactSchema>;

const tagsSchema = z.record(z.string(), z.object({ units: z.record(z.string(), z.array(wireFactSchema)) }));

const REPORT_FORM = /^10-[\w/-]{1,12}$/;
const STORED_UNIT = /^(shares|[A-Z]{3}(\/shares)?)$/;

function pickTags(taxonomy: Record<string, unknown>, tags: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(tags.filter((tag) => tag in taxonomy).map((tag) => [tag, taxonomy[tag]]));
}

function getFilingKey({ filed, accn, form }: WireFact): string {
  return `${filed} ${accn} ${form}`;
}

/** Throws a `ZodError` if `document` is not companyfacts. Only the stored tags are validated. */
export function parseFilerFacts(document: unknown): { name: string; filer: FilerFacts } {
  const { cik, entityName, facts: taxonomies } = documentSchema.parse(document);
  const tags = tagsSchema.parse({
    ...pickTags(taxonomies["us-gaap"], STORED_TAGS),
    ...pickTags(taxonomies.dei, Object.values(COVER_TAGS)),
  });
  const factLists = Object.entries(tags).flatMap(([tag, { units }]) =>
    Object.entries(units)
      .filter(([unit]) => STORED_UNIT.test(unit))
      .map(([unit, wireFacts]) => ({ tag, unit, wireFacts: wireFacts.filter(({ form }) => REPORT_FORM.test(form)) })),
  );
  const factByFiling = new Map(
    factLists.flatMap(({ wireFacts }) => wireFacts.map((fact) => [getFilingKey(fact), fact] as const)),
  );
  const sortedFilings = [...factByFiling].sort(([first], [second]) => (first < second ? -1 : 1));
  const indexByFiling = new Map(sortedFilings.map(([key], index) => [key, index]));
  const facts: FilerFacts["facts"] = {};
  for (const { tag, unit, wireFacts } of factLists) {
    (facts[tag] ??= {})[unit] = wireFacts.map((fact) => [
      fact.start ?? null,
      fact.end,
      fact.val,
      indexByFiling.get(getFilingKey(fact)) as number,
    ]);
  }
  const filings = sortedFilings.map(([, { accn, form, filed }]) => ({ accession: accn, form, filedOn: filed }));
  return { name: toSingleLine(entityName, 120), filer: { cik, filings, facts } };
}

/** Removes the filings, and their facts, that were filed on `date` or later. */
export function selectFiledBefore({ cik, filings, facts }: FilerFacts, date: IsoDate): FilerFacts {
  const knownFilings = filings.filter(({ filedOn }) => filedOn < date);
  const knownFacts: FilerFacts["facts"] = {};
  for (const [tag, units] of Object.entries(facts)) {
    for (const [unit, packedFacts] of Object.entries(units)) {
      const known = packedFacts.filter((fact) => fact[3] < knownFilings.length);
      if (known.length > 0) (knownFacts[tag] ??= {})[unit] = known;
    }
  }
  return { cik, filings: knownFilings, facts: knownFacts };
}

export function findLastFilingDate(filers: readonly FilerFacts[]): IsoDate | undefined {
  return filers
    .flatMap(({ filings }) => filings.at(-1)?.filedOn ?? [])
    .sort()
    .at(-1);
}

/** Oldest filing first. Within one filing the preferred tag is last, so that it overrides the others. */
export function listFiledFigures(filers: readonly FilerFacts[]): FiledFigure[] {
  const figures = filers.flatMap(({ filings, facts }) =>
    (Object.keys(STATEMENT_TAGS) as Metric[]).flatMap((metric) =>
      STATEMENT_TAGS[metric].toReversed().flatMap((tag) =>
        (facts[tag]?.["USD"] ?? facts[tag]?.["USD/shares"] ?? []).flatMap(([start, end, value, filingIndex]) => {
          const span = classifyPeriod(start ?? undefined, end);
          const filed = filings[filingIndex]?.filedOn;
          return span && filed ? [{ metric, span, end, filed, value }] : [];
        }),
      ),
    ),
  );
  return figures.sort((first, second) => first.filed.localeCompare(second.filed));
}
