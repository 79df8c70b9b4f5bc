// The client for FRED's economic series.
import Papa from "papaparse";
import { addDays, type IsoDate } from "../domain/core/dates.ts";
import type { MacroReading } from "../domain/market/market.ts";

const TIMEOUT_MS = 15_000;
const LOOK_BACK_DAYS = 14;

/** Fetches the latest value of the daily series `id`. FRED requires no API key, and lags by one day. */
export async function fetchFredReading(baseUrl: string | undefined, id: string, today: IsoDate): Promise<MacroReading> {
  const query = new URLSearchParams({ id, cosd: addDays(today, -LOOK_BACK_DAYS) });
  const url = `${baseUrl ?? "https://fred.stlouisfed.org"}/graph/fredgraph.csv?${query.toString()}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { data } = Papa.parse<string[]>(await response.text(), { delimiter: "," });
  // A holiday's value is empty or ".", which must not be parsed as a yield of zero.
  const readings = data.filter(([date = "", level = ""]) => /^\d{4}-\d\d-\d\d$/.test(date) && /\d/.test(level));
  const [[date, level] = [], [, previous] = []] = readings.toReversed();
  if (date === undefined) throw new Error(`no recent value of ${id}`);
  return { date, level: Number(level), previousLevel: previous === undefined ? null : Number(previous) };
}
