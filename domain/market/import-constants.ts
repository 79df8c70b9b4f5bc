// The size limits and column fields of imports. The dashboard imports this module, so it does not depend on zod.
export const MAX_IMPORT_BYTES = 200_000_000;
export const MAX_NEWS_BYTES = 20_000_000;

export const PRICE_FIELDS = [
  "date",
  "open",
  "high",
  "low",
  "close",
  "adjusted",
  "volume",
  "dividend",
  "split",
  "ticker",
  "company",
  "currency",
] as const;
