// The Research page.
import type { ReactNode } from "react";
import { Page } from "../kit/components.tsx";
import { AnalysisList, AnalyzeForm } from "./analysis.tsx";
import { FundamentalsUpload } from "./fundamentals-upload.tsx";
import { ScreenPanel } from "./screen-panel.tsx";
import { UniversePanel } from "./universes.tsx";

export function ResearchPage(): ReactNode {
  return (
    <Page title="Research" subtitle="Find stocks by their fundamentals and prices, or have a model analyze one.">
      <div className="columns">
        <div className="stack">
          <ScreenPanel />
          <UniversePanel />
        </div>
        <div className="stack">
          <AnalyzeForm />
          <AnalysisList />
          <FundamentalsUpload />
        </div>
      </div>
    </Page>
  );
}
