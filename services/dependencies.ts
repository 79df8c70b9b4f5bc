// The dependencies of all services. A module that needs only a subset declares its own interface.
import type { IsoDate } from "../domain/core/dates.ts";
import type { Skills } from "../domain/filings/skills.ts";
import type { ModelCatalog } from "../domain/llm/model.ts";
import type { NewsImported } from "../domain/market/news.ts";
import type { Imported } from "../domain/market/price-import.ts";
import type { State } from "../domain/portfolio/state-file.ts";
import type { ExampleFile } from "../domain/setup/example.ts";
import type { SettingsEditor } from "../domain/setup/settings.ts";
import type { ParsedFactsFile } from "../providers/files/company-facts-upload.ts";
import type { SendAlert } from "../providers/webhook.ts";
import type { BacktestDependencies } from "./backtest/freeze.ts";
import type { FilingDependencies } from "./filings/load-filing.ts";
import type { LlmDependencies } from "./llm.ts";
import type { MarketDependencies } from "./portfolio/end-of-day.ts";
import type { PredictionDependencies } from "./prediction/dependencies.ts";
import type { FilingToolContext } from "./research/filing-text.ts";
import type { WorkflowDependencies } from "./workflows.ts";
import type { PriceSource } from "../domain/market/price-source.ts";

export interface Dependencies
  extends MarketDependencies, LlmDependencies, BacktestDependencies, PredictionDependencies, WorkflowDependencies {
  benchmark: string;
  catalog: ModelCatalog;
  /** The default model of each kind of job, keyed by setting name. */
  defaultModels: Record<
    "COUNCIL_ANALYSIS_MODEL" | "COUNCIL_FILING_MODEL" | "COUNCIL_JUDGE_MODEL" | "KALSHI_MODEL",
    string
  >;
  shippedSkills: Skills;
  settingsEditor: SettingsEditor;
  /** Restarts the API and the workers on `source`. Undefined unless one `council serve` process runs both. */
  restart?: (source: PriceSource) => void;
  readExamplePersonas: () => ExampleFile[];
  webhook: SendAlert | undefined;
  /** Returns the API's public base URL. */
  getPublicUrl: () => string;
  /** The functions below run in worker threads. */
  readFiling: FilingDependencies["readFiling"];
  splitFiling: FilingToolContext["splitFiling"];
  parseState: (source: string, today: IsoDate) => Promise<State>;
  /** `body` is a `FactsImport` as unparsed JSON. */
  parseFactsUpload: (body: ArrayBuffer) => Promise<ParsedFactsFile[]>;
  /** `readBody` returns a `PriceImport` as unparsed JSON. */
  importPrices: (readBody: () => Promise<ArrayBuffer>) => Promise<Imported[]>;
  importNews: (readBody: () => Promise<ArrayBuffer>) => Promise<NewsImported>;
}
