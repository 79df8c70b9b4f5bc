// A figure with its origin, and the result of a research tool.
import { z } from "zod";
import { METRICS, type MetricId } from "./metrics.ts";

export const filingReferenceSchema = z
  .object({
    form: z.string(),
    filedOn: z.string(),
    accession: z.string(),
    url: z.string().nullable().meta({ description: "The filing on sec.gov. Null if the filer's CIK is unknown" }),
  })
  .meta({ id: "FilingReference" });
export type FilingReference = z.infer<typeof filingReferenceSchema>;

export const factSchema = z
  .object({
    ticker: z.string(),
    metric: z.enum(Object.keys(METRICS) as [MetricId, ...MetricId[]]),
    value: z.number().meta({ description: "In whole currency units. A percentage is a fraction" }),
    span: z.enum(["ttm", "quarter", "year"]).optional().meta({ description: "Absent for a value at one instant" }),
    date: z.string().optional().meta({ description: "The end of the period, or the date of the value" }),
    filing: filingReferenceSchema.optional(),
  })
  .meta({ id: "Fact" });
export type Fact = z.infer<typeof factSchema>;

export interface ToolOutput {
  /** The compact text that the model receives. */
  text: string;
  /** The figures in `text` that have a metric, unrounded. */
  facts?: Fact[];
  /** The document that `text` quotes. */
  filing?: FilingReference;
}

/** Returns a fact for each of `figures` that has a value. */
export function listFacts(
  ticker: string,
  figures: Partial<Record<MetricId, number | string | null | undefined>>,
  date?: string,
): Fact[] {
  return (Object.entries(figures) as [MetricId, number | string | null | undefined][]).flatMap(([metric, value]) =>
    value === null || value === undefined ? [] : { ticker, metric, value: Number(value), date },
  );
}
