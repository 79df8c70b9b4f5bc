// Serves the OpenAPI document and its page.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { OpenAPIHono } from "@hono/zod-openapi";
import { Hono } from "hono";
import { z } from "zod";
import { problemSchema } from "./problems.ts";

const PAGE_HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Trade Council API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="docs"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>`;

const CONTENT_TYPE_BY_ASSET = { "swagger-ui.css": "text/css", "swagger-ui-bundle.js": "text/javascript" };

export function buildOpenApiDocument(api: OpenAPIHono): object {
  const document = api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: {
      title: "Trade Council",
      version: (createRequire(import.meta.url)("../package.json") as { version: string }).version,
      description: "Money is a decimal string, and a return a fraction.",
    },
    security: [{ token: [] }],
  });
  const { $schema: _dialect, ...Problem } = z.toJSONSchema(problemSchema);
  const content = { "application/problem+json": { schema: { $ref: "#/components/schemas/Problem" } } };
  for (const operation of Object.values(document.paths ?? {}).flatMap((path) => [path.get, path.post, path.delete])) {
    if (operation?.responses)
      operation.responses.default = { description: "Refused or failed, with the reasons", content };
  }
  const securitySchemes = { token: { type: "http", scheme: "bearer" } };
  return { ...document, components: { schemas: { ...document.components?.schemas, Problem }, securitySchemes } };
}

/**
 * The page contains no user data, so it requires no authentication. Its requests send the token that the user enters.
 */
export function createDocsRoutes(getDocument: () => object): Hono {
  const docs = new Hono().get("/", (c) => c.html(PAGE_HTML));
  docs.get("/start.js", (c) => {
    const options = JSON.stringify({ dom_id: "#docs", spec: getDocument(), validatorUrl: null });
    return c.body(`SwaggerUIBundle(${options});`, 200, { "content-type": "text/javascript" });
  });
  for (const [file, contentType] of Object.entries(CONTENT_TYPE_BY_ASSET)) {
    const path = createRequire(import.meta.url).resolve(`swagger-ui-dist/${file}`);
    docs.get(`/${file}`, async (c) => c.body(await readFile(path, "utf8"), 200, { "content-type": contentType }));
  }
  return docs;
}
