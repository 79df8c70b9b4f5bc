// The definitions of the tools on filings, insiders and earnings.
import { z } from "zod";
import { createTextSchema } from "../../domain/core/schema.ts";
import { STOCK_LISTS } from "../../domain/market/research.ts";
import { ACCESSION_PATTERN, normalizeForm } from "../../domain/research/filing-entry.ts";
import { defineTool, toolTickerSchema } from "./define-tool.ts";

/** `list_filings` shows this id for a stored 10-K that has no accession number. */
const STORED_FILING_ID = /^f-[\da-f]+$/;

/** Some models send an empty string for an argument that they do not use. The JSON Schema is a plain string. */
function createOptionalTextSchema(schema: z.ZodType<string, string>) {
  return z
    .string()
    .transform((text) => text.trim() || undefined)
    .pipe(schema.optional())
    .optional();
}

const formSchema = createOptionalTextSchema(
  z
    .string()
    .overwrite(normalizeForm)
    .regex(/^[A-Z\d][A-Z\d /-]{0,19}$/, "must be one form type, such as 10-Q, 8-K or DEFM14A"),
);
const accessionSchema = createOptionalTextSchema(
  z
    .string()
    .overwrite((text) => text.replace(/^(\d{10})(\d\d)(\d{6})$/, "$1-$2-$3"))
    .refine(
      (text) => ACCESSION_PATTERN.test(text) || STORED_FILING_ID.test(text),
      "must be an accession number from list_filings, such as 0000320193-25-000079",
    ),
);
const querySchema = createTextSchema(200).regex(/[a-z\d]/i, "must contain a word");
const pageSchema = z.int().min(1).max(1_000).default(1);

export const FILING_TOOLS = {
  list_filings: defineTool(
    "Lists a company's latest SEC filings. form narrows it to one type, such as 8-K, S-3 or DEFM14A.",
    { ticker: toolTickerSchema, form: formSchema },
  ),
  read_filing: defineTool(
    "Reads a filing in pages: the given accession, else the latest of form (default 10-K). section is an item number, a name such as risk factors, or an exhibit. query returns the best-matching passages.",
    {
      ticker: toolTickerSchema,
      accession: accessionSchema,
      form: formSchema,
      section: createOptionalTextSchema(createTextSchema(120)),
      query: createOptionalTextSchema(querySchema),
      page: pageSchema,
    },
  ),
  get_earnings_release: defineTool(
    "Reads the latest earnings press release in pages. query, such as outlook, returns the best-matching passages.",
    { ticker: toolTickerSchema, query: createOptionalTextSchema(querySchema), page: pageSchema },
  ),
  get_insider_trades: defineTool("Lists the purchases and sales that a company's insiders reported in the last days.", {
    ticker: toolTickerSchema,
    days: z.int().min(1).max(365).default(90),
  }),
  get_earnings: defineTool(
    "Gives past earnings dates and, where known, the next date, estimates, revisions, surprises, short interest and ratings.",
    { ticker: toolTickerSchema },
  ),
  list_market_movers: defineTool("Lists the top stocks of one of Yahoo's US lists.", {
    list: z.enum(STOCK_LISTS).default("day_gainers"),
  }),
  find_insider_buys: defineTool("Finds open-market purchases in the latest Form 4 filings of all companies.", {}),
  search_filings: defineTool(
    'Searches the text of all companies\' filings of the last days. Put a phrase in double quotes: "merger agreement".',
    {
      query: z.string().pipe(querySchema),
      form: formSchema,
      ticker: createOptionalTextSchema(toolTickerSchema),
      days: z.int().min(1).max(1_095).default(30),
    },
  ),
};

export type FilingToolInput<Name extends keyof typeof FILING_TOOLS> = z.output<(typeof FILING_TOOLS)[Name]["input"]>;
