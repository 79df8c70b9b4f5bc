// Lists the keys of a persona's file from its schema, for an editor's completion.
import { z } from "zod";

export const personaFieldSchema = z
  .object({
    path: z.array(z.string()).meta({ description: "The key, after the keys of the blocks that contain it" }),
    isBlock: z.boolean(),
    choices: z.array(z.string()).meta({ description: "Empty if the value is free text or a number" }),
    defaultValue: z.string().nullable(),
  })
  .meta({ id: "PersonaField" });
export type PersonaField = z.infer<typeof personaFieldSchema>;

/** A choice is parsed by a transform, whose values cannot be read from the schema's definition. */
const choicesBySchema = new WeakMap<z.core.$ZodType, readonly string[]>();

export function registerChoices<Schema extends z.ZodType>(schema: Schema, choices: readonly string[]): Schema {
  choicesBySchema.set(schema, choices);
  return schema;
}

/** Returns `schema` and every schema that it wraps or pipes, outermost first. */
function listLayers(schema: z.core.$ZodType): z.core.$ZodType[] {
  if (schema instanceof z.ZodPipe) return [schema, ...listLayers(schema.in), ...listLayers(schema.out)];
  const isWrapper = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  return isWrapper ? [schema, ...listLayers(schema.unwrap())] : [schema];
}

export function listSchemaFields(schema: z.core.$ZodType, parentPath: string[] = []): PersonaField[] {
  const shape: z.ZodRawShape = listLayers(schema).find((layer) => layer instanceof z.ZodObject)?.shape ?? {};
  return Object.entries(shape).flatMap(([key, fieldSchema]) => {
    const path = [...parentPath, key];
    const children = listSchemaFields(fieldSchema, path);
    const defaultValue = fieldSchema instanceof z.ZodDefault ? fieldSchema.def.defaultValue : undefined;
    const field = {
      path,
      isBlock: children.length > 0,
      choices: listLayers(fieldSchema).flatMap((layer) => choicesBySchema.get(layer) ?? []),
      defaultValue: defaultValue === undefined || typeof defaultValue === "object" ? null : `${defaultValue as string}`,
    };
    return [field, ...children];
  });
}
