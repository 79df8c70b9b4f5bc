// Parses the Atom feed of EDGAR's latest filings.
import { z } from "zod";
import type { IsoDate } from "../../domain/core/dates.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import { ACCESSION_PATTERN } from "../../domain/research/filing-entry.ts";
import { findElements, parseMarkup, readText } from "./markup.ts";

export interface FeedEntry {
  /** The issuer's or an owner's. EDGAR stores the filing under each of them. */
  cik: number;
  accession: string;
  form: string;
  filedOn: IsoDate;
  /** New York time, as YYYY-MM-DD HH:MM. */
  acceptedAt: string;
}

const entrySchema = z.object({
  cik: z.string().transform(Number),
  accession: z.string().regex(ACCESSION_PATTERN),
  form: z.string(),
  filedOn: z.iso.date().optional(),
  updated: z.iso.datetime({ offset: true }),
});

/** Returns every entry, latest first. A Form 4 has one entry for its issuer and one for each owner. */
export function parseLatestFilings(xml: string): FeedEntry[] {
  const [feed] = findElements(parseMarkup(xml, "xml"), "feed");
  if (!feed) throw new Error("the response is not the feed of latest filings");
  return findElements(feed, "entry").map((element) => {
    const { updated, filedOn, ...entry } = entrySchema.parse({
      cik: /\((\d{10})\)/.exec(readText(element, "title"))?.[1],
      accession: readText(element, "id").split("accession-number=")[1],
      form: findElements(element, "category")[0]?.attribs["term"],
      filedOn: /\d{4}-\d\d-\d\d/.exec(readText(element, "summary"))?.[0],
      updated: readText(element, "updated"),
    });
    return {
      ...entry,
      filedOn: filedOn ?? toNewYorkDate(new Date(updated)),
      acceptedAt: updated.slice(0, 16).replace("T", " "),
    };
  });
}
