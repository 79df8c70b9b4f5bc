// The list of models that the configured keys reach.
import { z } from "zod";
import { decimalSchema } from "../core/money.ts";
import { PROVIDERS } from "./model.ts";

const rateSchema = decimalSchema.nullable().meta({ description: "USD per million tokens, or null if unknown" });

export const modelListSchema = z
  .object({
    models: z.array(
      z.object({
        name: z.string().meta({ description: "provider:model" }),
        provider: z.enum(PROVIDERS),
        inputUsd: rateSchema,
        cachedInputUsd: rateSchema,
        outputUsd: rateSchema,
        contextTokens: z.number().nullable(),
        cutoff: z.string().nullable().meta({ description: "The training cutoff date, or null if unknown" }),
        retirementNotice: z.string().nullable(),
      }),
    ),
    providers: z
      .array(
        z.object({
          provider: z.enum(PROVIDERS),
          error: z.string().nullable().meta({ description: "Why its models are missing from the list" }),
        }),
      )
      .meta({ description: "Each configured provider" }),
  })
  .meta({ id: "ModelList" });
export type ModelList = z.infer<typeof modelListSchema>;
export type ListedModel = ModelList["models"][number];
