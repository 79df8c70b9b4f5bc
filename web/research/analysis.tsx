// The form that starts the analysis of a ticker, the list of analyses, and the page of one.
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { RatingResult, TickerAnalysis, TickerAnalysisRequest } from "../../domain/research/ticker-analysis.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { buildTickerPath, formatCost, formatDateTime, formatModelLabel, formatPercent } from "../format.ts";
import { Badge, Card, Disclosure, Facts, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { Form, SelectField, TextField, toDecimalText, toOptionalText, useForm } from "../kit/form.tsx";
import { JobState } from "../kit/job.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { Sources } from "../review/proposal-details.tsx";
import { CheckedText, Citations } from "./evidence.tsx";
import { usePortfolioOptions } from "./portfolio-options.ts";
import { StepsCard } from "./steps.tsx";

const routes = api["ticker-analyses"];

/** Without `ticker`, the form asks for one. */
export function AnalyzeForm({ ticker }: { ticker?: string }): ReactNode {
  const [, navigate] = useLocation();
  const portfolioOptions = usePortfolioOptions();
  const form = useForm({
    draftKey: `analyze ${ticker ?? ""}`,
    defaults: { ...(ticker === undefined && { ticker: "" }), portfolio: "", model: "", mode: "", maxCostUsd: "" },
    confirm(values) {
      const capUsd = toDecimalText(values.maxCostUsd);
      const cap = capUsd ? `$${capUsd}` : values.portfolio ? "the persona's cap for one run" : "$5";
      return {
        title: `Analyze ${ticker ?? values.ticker?.trim().toUpperCase()}?`,
        message: `This calls a model with the data of the market's date, and may cost up to ${cap}.`,
        action: "Analyze",
      };
    },
    send: (values, header) =>
      routes.$post({
        header,
        json: {
          ticker: ticker ?? values.ticker ?? "",
          portfolio: toOptionalText(values.portfolio),
          model: toOptionalText(values.model),
          mode: toOptionalText(values.mode) as TickerAnalysisRequest["mode"],
          maxCostUsd: toDecimalText(values.maxCostUsd),
        },
      }),
    onSuccess: ({ id }) => navigate(`/analyses/${id}`),
  });
  const describeDefault = (text: string): string => (form.values.portfolio ? "The persona's" : text);
  return (
    <Card title={ticker ? `Analyze ${ticker}` : "Analyze a stock"}>
      <Form form={form} submitLabel="Analyze">
        <p className="muted">
          An analysis gives a rating, the cases for and against, and the evidence. It proposes no trade.
        </p>
        {ticker === undefined && (
          <TextField form={form} name="ticker" label="Ticker" required autoCapitalize="characters" />
        )}
        <div className="fields two">
          <SelectField form={form} name="portfolio" label="Persona" options={portfolioOptions} />
          <SelectField
            form={form}
            name="mode"
            label="Mode"
            options={[
              ["", describeDefault("Default")],
              ["simple", "Simple"],
              ["debate", "Debate"],
              ["research", "Research"],
            ]}
          />
          <TextField
            form={form}
            name="model"
            label="Model, as provider:id"
            placeholder={describeDefault("The default")}
            autoCapitalize="off"
          />
          <TextField
            form={form}
            name="maxCostUsd"
            label="Cap, in dollars"
            inputMode="decimal"
            placeholder={describeDefault("5")}
          />
        </div>
      </Form>
    </Card>
  );
}

export function AnalysisList({ ticker }: { ticker?: string }): ReactNode {
  const { query, server } = useServerList(
    ["ticker analyses", ticker],
    (page) => routes.$get({ query: { ...page, ticker } }),
    { watch: ["jobs"] },
  );
  return (
    <Card title="Analyses">
      <QueryBoundary query={query}>
        {(analyses) => (
          <Table
            label="Analyses"
            rows={analyses}
            server={server}
            emptyMessage="No analyses yet."
            columns={[
              [
                "Stock",
                (analysis) => (
                  <>
                    <Link href={`/analyses/${analysis.id}`}>{analysis.ticker}</Link>
                    <small>
                      {formatDateTime(analysis.startedAt)} · {formatModelLabel(analysis.model)}
                    </small>
                  </>
                ),
              ],
              [">Rating", ({ rating, status }) => <Badge word={rating ?? status} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

function Rating({ analysis }: { analysis: TickerAnalysis & RatingResult }): ReactNode {
  const { id, rating, confidence, costUsd, summary, bullCase, bearCase, figures, evidence, sources, missing, notes } =
    analysis;
  return (
    <>
      <Card title="Rating">
        <Facts
          large
          facts={[
            ["Rating", rating],
            ["Confidence", formatPercent(confidence), "the model's own"],
            ["Cost", formatCost(costUsd)],
          ]}
        />
        <CheckedText text={summary} figures={figures.summary} />
        <Citations ownerId={id} citations={evidence} />
        {sources.length > 0 && <Sources sources={sources} />}
        {missing.length > 0 && <Disclosure summary="What the brief lacked" text={missing.join("\n")} />}
        <Notes notes={notes} />
      </Card>
      <Card title="Bull case">
        <CheckedText text={bullCase} figures={figures.bullCase} />
      </Card>
      <Card title="Bear case">
        <CheckedText text={bearCase} figures={figures.bearCase} />
      </Card>
    </>
  );
}

export function AnalysisPage({ id }: { id: string }): ReactNode {
  const query = useRead(["ticker analysis", id], () => routes[":id"].$get({ ...toIdParameter(id), query: {} }), {
    watch: [{ id }],
  });
  const steps = useRead(["steps", id], () => routes[":id"].steps.$get(toIdParameter(id)), { watch: [{ id }] });
  return (
    <QueryBoundary query={query}>
      {(analysis) => (
        <Page
          title={`Analysis of ${analysis.ticker}`}
          subtitle={
            <>
              <Link href={buildTickerPath(analysis.ticker)}>About {analysis.ticker}</Link> ·{" "}
              {formatModelLabel(analysis.model)} · {analysis.mode} mode{analysis.date && ` · as of ${analysis.date}`}
            </>
          }
        >
          <div className="columns even">
            <div className="stack">
              {analysis.status === "done" ? (
                <Rating analysis={analysis as TickerAnalysis & RatingResult} />
              ) : (
                <JobState job={analysis} />
              )}
            </div>
            <StepsCard ownerId={id} query={steps} isRunning={analysis.status === "running"} />
          </div>
        </Page>
      )}
    </QueryBoundary>
  );
}
