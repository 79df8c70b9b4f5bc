// The page of one portfolio. The `tab` parameter of its address selects a section.
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";
import { buildPortfolioPath, formatModelLabel, formatMoney } from "../format.ts";
import { Card, Change, Facts, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import "../styles/portfolio.css";
import { HoldingCorrectionForm } from "./corrections.tsx";
import { Guidance } from "./guidance.tsx";
import { History, Reflection } from "./history.tsx";
import { Holdings, OpenOrders } from "./holdings.tsx";
import { Archive, CloneForm, Export, RestoreButton } from "./manage.tsx";
import { Performance } from "./performance.tsx";
import { RunForm, Runs, Schedule, Slots } from "./runs.tsx";
import { TickerLink, usePortfolio, type Portfolio, type SaveState } from "./shared.tsx";
import { TradeForm } from "./trade-form.tsx";

function SummaryTab(portfolio: Portfolio): ReactNode {
  const { value, cash, startingAmount, returnFraction, currency, archived } = portfolio;
  return (
    <>
      <div className="stack">
        <Card title="Performance">
          <div className="portfolio-totals">
            <Facts
              large
              facts={[
                ["Value", formatMoney(value, currency)],
                ["Return", <Change key="return" by={returnFraction} />, `on ${formatMoney(startingAmount, currency)}`],
                ["Cash", formatMoney(cash, currency)],
              ]}
            />
          </div>
          <Performance {...portfolio} />
        </Card>
        <Holdings {...portfolio} />
        <OpenOrders {...portfolio} />
      </div>
      <div className="stack">
        {!archived && <RunForm {...portfolio} />}
        <Schedule {...portfolio} />
        <Reflection id={portfolio.id} />
      </div>
    </>
  );
}

function TradesTab(portfolio: Portfolio): ReactNode {
  return (
    <>
      <div className="stack">
        <OpenOrders {...portfolio} />
        <History {...portfolio} />
      </div>
      {!portfolio.archived && (
        <div className="stack">
          <TradeForm {...portfolio} />
          {portfolio.holdings.length > 0 && <HoldingCorrectionForm {...portfolio} />}
        </div>
      )}
    </>
  );
}

function RunsTab(portfolio: Portfolio): ReactNode {
  return (
    <>
      <div className="stack">
        <Runs {...portfolio} />
        {(portfolio.schedule !== null || portfolio.slots.length > 0) && <Slots {...portfolio} />}
      </div>
      <div className="stack">
        {!portfolio.archived && <RunForm {...portfolio} />}
        <Guidance {...portfolio} />
      </div>
    </>
  );
}

function ManageTab(portfolio: Portfolio): ReactNode {
  const { id, strategy, watchlist, personaVersion, runFrequency, archived } = portfolio;
  return (
    <>
      <div className="stack">
        <Card title="Persona">
          <Facts
            facts={[
              ["Id", id],
              ["Version", personaVersion],
              ["Run frequency", runFrequency],
            ]}
          />
          <p className="notice portfolio-strategy" tabIndex={0}>
            {strategy}
          </p>
          {watchlist.length > 0 && (
            <div className="row">
              <span className="muted">Watchlist</span>
              {watchlist.map((ticker) => (
                <TickerLink key={ticker} ticker={ticker} />
              ))}
            </div>
          )}
        </Card>
        <Export {...portfolio} />
      </div>
      <div className="stack">
        <CloneForm {...portfolio} />
        {!archived && <Archive {...portfolio} />}
      </div>
    </>
  );
}

const TABS = [
  { key: "summary", label: "Summary", Content: SummaryTab },
  { key: "trades", label: "Trades", Content: TradesTab },
  { key: "runs", label: "Runs", Content: RunsTab },
  { key: "manage", label: "Manage", Content: ManageTab },
] as const;

export function PortfolioPage({ id }: { id: string }): ReactNode {
  const [searchParameters] = useSearchParams();
  const saveNotes = useHistoryState<SaveState | null>()?.notes ?? [];
  const tab = TABS.find(({ key }) => key === searchParameters.get("tab")) ?? TABS[0];
  const path = buildPortfolioPath(id);
  return (
    <QueryBoundary query={usePortfolio(id)}>
      {(portfolio) => (
        <Page
          title={portfolio.name}
          subtitle={`${portfolio.mode} · ${formatModelLabel(portfolio.model)}`}
          aside={
            portfolio.archived ? (
              <RestoreButton {...portfolio} />
            ) : (
              <Link className="button" href={`${path}/edit`}>
                Edit persona
              </Link>
            )
          }
        >
          <Notes notes={[...saveNotes, portfolio.upkeepProblem, portfolio.archived && "This portfolio is archived."]} />
          {!portfolio.hasPrices && (
            <p className="notice bad">
              No prices are imported, so a run has nothing to trade. <Link href="/prices">Import prices</Link>
            </p>
          )}
          <div className="portfolio-tabs" role="navigation" aria-label="Portfolio">
            {TABS.map(({ key, label }) => (
              <Link key={key} href={`${path}?tab=${key}`} aria-current={key === tab.key ? "page" : undefined}>
                {label}
              </Link>
            ))}
          </div>
          <div className="columns portfolio-page">
            <tab.Content {...portfolio} />
          </div>
        </Page>
      )}
    </QueryBoundary>
  );
}
