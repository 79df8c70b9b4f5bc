// The page that leads from an empty home to the first proposal. Its progress is a draft, so it survives navigation.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { MOCK } from "../../domain/llm/label.ts";
import { useRead, useStatus } from "../client.ts";
import { api } from "../http.ts";
import { Badge, Card, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import "../styles/setup.css";
import { SecContactForm, useSettings } from "./keys.tsx";
import { ModelStep } from "./model-step.tsx";
import { RunStep, type Example } from "./run-step.tsx";

/** It needs only prices and fundamentals, so it suits both price sources. */
const DEFAULT_EXAMPLE_ID = "quality-at-a-fair-price";

function PricesStep(): ReactNode {
  return (
    <Card title="First, import prices">
      <p>
        This server uses imported prices, and has none that can be traded. Import a file of daily prices for each
        ticker, and come back to this page. It keeps your choices.
      </p>
      <div className="row end">
        <Link className="button" href="/prices">
          Import prices
        </Link>
      </div>
    </Card>
  );
}

interface ExampleListProps {
  examples: Example[];
  selected: Example;
  select: (id: string) => void;
}

function ExampleList({ examples, selected, select }: ExampleListProps): ReactNode {
  return (
    <>
      <fieldset className="example-list" aria-label="Example personas">
        {examples.map(({ id, name, summary }) => (
          <label key={id}>
            <input type="radio" name="example" checked={id === selected.id} onChange={() => select(id)} />
            <span>
              <strong>{name}</strong>
              <small>{summary}</small>
            </span>
          </label>
        ))}
      </fieldset>
      <Notes
        notes={[
          selected.isWatchlistChanged &&
            `Its watchlist is set to tickers that have prices here: ${selected.watchlist.join(", ")}.`,
        ]}
      />
      <p className="muted">
        You can edit it later, or <Link href="/new">write your own persona</Link>.
      </p>
    </>
  );
}

export function SetupPage(): ReactNode {
  const settings = useSettings();
  const isLive = useStatus().data?.market.source === "yahoo";
  const [model, setModel] = useDraft<string>("setup tested model");
  const [exampleId = DEFAULT_EXAMPLE_ID, setExampleId] = useDraft<string>("setup example");
  const examples = useRead(["examples", model], () => api.personas.examples.$get({ query: { model: model ?? MOCK } }), {
    watch: ["price_series", "portfolios", { table: "home_state", id: "marketDate" }],
    steady: true,
  });
  const needsPrices = examples.data?.needsPrices ?? false;
  const example = examples.data?.examples.find(({ id }) => id === exampleId) ?? examples.data?.examples[0];
  const isReady = model !== undefined && !needsPrices && !examples.isPlaceholderData;
  return (
    <div className="stack narrow setup-page">
      <Page title="Set up" subtitle="Three steps lead to your first proposal. All trades use paper money.">
        {needsPrices && <PricesStep />}
        {isLive && (
          <p className="muted">
            Prices are live, from Yahoo. To replay the past instead, <Link href="/prices">use imported prices</Link>.
          </p>
        )}
        <QueryBoundary query={settings}>
          {({ keys }) => <ModelStep keys={keys} testedModel={model} setTestedModel={setModel} />}
        </QueryBoundary>
        <Card title="2. Choose a persona" aside={isReady && <Badge word="done" />}>
          <QueryBoundary query={examples}>
            {(data) =>
              example && model !== undefined && !needsPrices ? (
                <ExampleList examples={data.examples} selected={example} select={setExampleId} />
              ) : (
                <p className="muted">
                  A persona is a strategy that the model follows. The examples appear when{" "}
                  {needsPrices ? "prices are imported" : "a model has passed its test"}.
                </p>
              )
            }
          </QueryBoundary>
          {isReady && isLive && settings.data && <SecContactForm {...settings.data.secUserAgent} />}
        </Card>
        <Card title="3. Get the first proposal">
          {isReady && example ? (
            <RunStep example={example} model={model} />
          ) : (
            <p className="muted">You see the cost before anything is spent.</p>
          )}
        </Card>
      </Page>
    </div>
  );
}
