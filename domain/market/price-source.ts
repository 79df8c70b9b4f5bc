// Where prices come from: imported files, or Yahoo.
import { z } from "zod";

export const priceSourceSchema = z.enum(["files", "yahoo"]);
export type PriceSource = z.infer<typeof priceSourceSchema>;
