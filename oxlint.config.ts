import { defineConfig, type OxlintOverride } from "oxlint";

const LAYERS =
  "domain agents workflows activities services providers db config workers api stack cli web bin tests bench".split(
    " ",
  );
const FEATURES = ["portfolio", "backtest", "filings", "optimizer", "prediction"];

interface Access {
  /** Layers that it may import. */
  uses: string[];
  /** Layers that it may import types from. */
  types?: string[];
  /** Single files of other layers. */
  files?: string[];
  /** Packages that it must not import. */
  never?: string[];
}

const IO = ["node:*", "!node:crypto", "pg", "drizzle-orm", "drizzle-orm/**", "@temporalio/*", "openai", "undici"];
const CLI: Access = { uses: ["domain", "config", "stack"], types: ["api", "workers"] };

/** The table in docs/architecture.md. */
const ACCESS: Record<string, Access> = {
  domain: { uses: [], never: IO },
  agents: { uses: ["domain"], never: IO },
  workflows: {
    uses: [],
    types: ["domain", "activities", "services"],
    files: ["agents/**/*.flow.ts"],
    never: ["zod", "node:*"],
  },
  activities: { uses: ["domain"], types: ["services"], files: ["workflows/contracts.ts"] },
  services: {
    uses: ["domain", "agents", "db", "providers"],
    files: ["workflows/contracts.ts"],
    never: ["@temporalio/activity", "hono", "hono/**"],
  },
  providers: { uses: ["domain"] },
  db: { uses: ["domain"] },
  config: { uses: ["domain"] },
  api: { uses: ["domain"], types: ["services"] },
  stack: { uses: ["domain", "config", "bin"] },
  workers: {
    uses: ["domain", "agents", "activities", "services", "providers", "db", "config", "api", "stack", "bin"],
    files: ["workflows/contracts.ts"],
  },
  cli: CLI,
  web: {
    uses: [],
    types: ["api", "domain"],
    files: [
      "domain/core/text.ts",
      "domain/core/page.ts",
      "domain/filings/labels.ts",
      "domain/llm/label.ts",
      "domain/market/import-constants.ts",
      "domain/portfolio/limits.ts",
      "domain/review/opposing-sentences.ts",
      "domain/prediction/labels.ts",
      "domain/research/evidence-text.ts",
      "domain/research/format.ts",
      "domain/research/metrics.ts",
    ],
    never: ["node:*", "zod"],
  },
};

function buildImportRestriction(files: string, layer: string, access: Access, feature?: string): OxlintOverride {
  const closed = LAYERS.filter((other) => other !== layer && !access.uses.includes(other));
  const patterns = closed.map((other) => ({
    group: [`../**/${other}/**`, ...(access.files ?? []).map((file) => `!../**/${file}`)],
    allowTypeImports: access.types?.includes(other) ?? false,
    message: `${layer}/ may not import ${other}/. See docs/architecture.md.`,
  }));
  const others = FEATURES.filter(
    (other) => feature !== undefined && other !== feature && !(feature === "optimizer" && other === "filings"),
  );
  const apart = others.map((other) => ({
    group: [`../**/${other}/**`, `./${other}.ts`, `../**/${other}.ts`, "!../**/db/**"],
    message: "Features share modules and stored rows, not each other's logic.",
  }));
  const packages = access.never ? [{ group: access.never, message: `${layer}/ must stay free of this.` }] : [];
  return {
    files: [files],
    rules: { "no-restricted-imports": ["error", { patterns: [...patterns, ...apart, ...packages] }] },
  };
}

export default defineConfig({
  plugins: ["typescript", "import", "unicorn", "oxc", "jest"],
  categories: { correctness: "error" },
  rules: {
    eqeqeq: "error",
    "import/no-cycle": ["error", { ignoreTypes: false }],
    "typescript/no-explicit-any": "error",
    "typescript/no-non-null-assertion": "error",
    "typescript/no-misused-promises": "error",
    "no-unused-vars": ["error", { ignoreRestSiblings: true, varsIgnorePattern: "^_", argsIgnorePattern: "^_" }],
    "jest/no-standalone-expect": "off",
    "jest/expect-expect": ["error", { assertFunctionNames: ["expect", "expect*"] }],
  },
  overrides: [
    ...Object.entries(ACCESS).flatMap(([layer, access]) => [
      buildImportRestriction(`${layer}/**`, layer, access),
      ...FEATURES.map((feature) =>
        buildImportRestriction(`${layer}/{${feature}/**,${feature}.ts}`, layer, access, feature),
      ),
    ]),
    // Tests have no annotations, so the linter cannot tell that they sort strings.
    { files: ["tests/**"], rules: { "typescript/require-array-sort-compare": "off" } },
    // Service operations are closures, which never use `this`.
    { files: ["activities/index.ts"], rules: { "typescript/unbound-method": "off" } },
    // Flows run inside the workflow sandbox.
    buildImportRestriction("agents/**/*.flow.ts", "agents", { uses: [], types: ["domain"], never: [...IO, "zod"] }),
    buildImportRestriction("cli/server.ts", "cli", { ...CLI, uses: [...CLI.uses, "workers"] }),
  ],
});
