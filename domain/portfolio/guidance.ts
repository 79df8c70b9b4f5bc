// The schema and the expiry of the owner's guidance.
import { z } from "zod";
import { addDays, getNextWeekday, type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { dateSchema, createTextSchema } from "../core/schema.ts";

export const MAX_STANDING_GUIDANCE = 20;

export const guidanceTextSchema = createTextSchema(2_000).min(1, "must not be empty");

export const guidanceSchema = z
  .object({ id: z.string(), text: z.string(), until: z.string().meta({ description: "The last day that it applies" }) })
  .meta({ id: "Guidance" });
export type Guidance = z.infer<typeof guidanceSchema>;

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/** Resolves `input`, an ISO date or a weekday name, to a date. A weekday means its next occurrence after `today`. */
export function resolveUntil(input: string, today: IsoDate): IsoDate {
  const normalizedInput = input.trim().toLowerCase();
  const weekdayIndex =
    normalizedInput.length >= 3 ? WEEKDAYS.findIndex((name) => name.startsWith(normalizedInput)) : -1;
  if (weekdayIndex >= 0) return getNextWeekday(addDays(today, 1), weekdayIndex);
  if (!dateSchema.safeParse(normalizedInput).success) {
    throw new DomainError("invalid", "until: must be a date, such as 2027-03-15, or a weekday, such as monday");
  }
  if (normalizedInput < today)
    throw new DomainError("invalid", `until: ${normalizedInput} has passed. The market's date is ${today}.`);
  return normalizedInput;
}
