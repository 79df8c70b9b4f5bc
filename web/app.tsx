// The dashboard's navigation and routes.
import { useEffect, type ComponentType, type MouseEvent, type ReactNode } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { queries, useInbox, useStatus } from "./client.ts";
import { ApiError } from "./http.ts";
import icon from "./icon.svg";
import { EmptyState, Page } from "./kit/components.tsx";
import { ConfirmationDialog } from "./kit/confirmation.tsx";
import { ErrorBoundary } from "./kit/error-boundary.tsx";
import { startLiveUpdates, useIsDisconnected } from "./live.ts";
import { SignIn } from "./sign-in.tsx";
import { defineLazyComponent } from "./kit/lazy.tsx";

type PageComponent = ComponentType<{ id: string }>;

/** Each page is a separate script, which is loaded when the page is first opened. */
function definePage<Name extends string>(
  path: string,
  loadModule: () => Promise<Record<NoInfer<Name>, PageComponent>>,
  name: Name,
): [string, PageComponent] {
  return [path, defineLazyComponent(async () => ({ default: (await loadModule())[name] }))];
}

const PAGES = [
  definePage("/", () => import("./overview.tsx"), "Overview"),
  definePage("/setup", () => import("./setup/page.tsx"), "SetupPage"),
  definePage("/review", () => import("./review/inbox.tsx"), "Inbox"),
  definePage("/review/:id", () => import("./review/inbox.tsx"), "ProposalPage"),
  definePage("/prices", () => import("./market/page.tsx"), "PricesPage"),
  definePage("/new", () => import("./portfolio/editor.tsx"), "NewPersonaPage"),
  definePage("/portfolios/:id", () => import("./portfolio/page.tsx"), "PortfolioPage"),
  definePage("/portfolios/:id/edit", () => import("./portfolio/editor.tsx"), "PersonaEditPage"),
  definePage("/runs/:id", () => import("./portfolio/run.tsx"), "RunPage"),
  definePage("/research", () => import("./research/pages.tsx"), "ResearchPage"),
  definePage("/tickers/:id", () => import("./research/ticker.tsx"), "TickerPage"),
  definePage("/analyses/:id", () => import("./research/analysis.tsx"), "AnalysisPage"),
  definePage("/backtests", () => import("./backtest/list.tsx"), "BacktestList"),
  definePage("/backtests/:id", () => import("./backtest/report.tsx"), "BacktestPage"),
  definePage("/filings", () => import("./filings/list.tsx"), "FilingList"),
  definePage("/filings/:id", () => import("./filings/brief.tsx"), "BriefPage"),
  definePage("/evaluations/:id", () => import("./filings/evaluation.tsx"), "EvaluationPage"),
  definePage("/experiments", () => import("./optimizer/list.tsx"), "OptimizationList"),
  definePage("/experiments/:id", () => import("./optimizer/experiments.tsx"), "OptimizationPage"),
  definePage("/kalshi/:id?", () => import("./prediction/page.tsx"), "KalshiPage"),
  definePage("/system", () => import("./system.tsx"), "System"),
];

const SECTIONS = [
  ["Overview", "/", /^\/($|portfolios|runs|new|setup)/],
  ["Review", "/review", /^\/review/],
  ["Research", "/research", /^\/(research|tickers|analyses)/],
  ["Prices", "/prices", /^\/prices/],
  ["Backtests", "/backtests", /^\/backtests/],
  ["10-Ks", "/filings", /^\/(filings|evaluations|experiments)/],
  ["Kalshi", "/kalshi", /^\/kalshi/],
  ["System", "/system", /^\/system/],
] as const;

function Navigation(): ReactNode {
  const [location] = useLocation();
  const pendingCount = useInbox().waiting.length;
  useEffect(() => {
    scrollTo(0, 0);
  }, [location]);
  return (
    <nav aria-label="Sections">
      {SECTIONS.map(([name, href, pathPattern]) => (
        <Link key={name} href={href} aria-current={pathPattern.test(location) ? "page" : undefined}>
          {name}
          {name === "Review" && pendingCount > 0 && <span className="count">{pendingCount}</span>}
        </Link>
      ))}
    </nav>
  );
}

/** Ignores the second click of a double click, which would repeat an action or hit a button that replaced the first. */
function ignoreRepeatedClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button:not([data-repeatable])")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function App({ linkError }: { linkError: Error | undefined }): ReactNode {
  const { data: status, error } = useStatus();
  const isSignedOut = error instanceof ApiError && error.status === 401;
  const isDisconnected = useIsDisconnected();
  useEffect(() => (isSignedOut ? undefined : startLiveUpdates(queries)), [isSignedOut]);
  if (isSignedOut) return <SignIn linkError={linkError} />;
  return (
    <>
      <header className="top">
        <span className="brand">
          <img src={icon} alt="" />
          Trade Council
        </span>
        <Navigation />
        <span className="muted">
          {status?.market.source === "files" ? `Imported prices, ${status.market.date}` : "Paper trading"}
        </span>
      </header>
      <main onClickCapture={ignoreRepeatedClick}>
        {isDisconnected && (
          <p className="notice bad" role="alert">
            The server does not answer. This page will catch up when it is back.
          </p>
        )}
        <ConfirmationDialog />
        <Switch>
          {PAGES.map(([path, Component]) => (
            <Route key={path} path={path}>
              {({ id = "" }: { id?: string }) => (
                <ErrorBoundary key={`${path} ${id}`}>
                  <Component id={decodeURIComponent(id)} />
                </ErrorBoundary>
              )}
            </Route>
          ))}
          <Route>
            <Page title="Not found">
              <EmptyState>There is no such page.</EmptyState>
            </Page>
          </Route>
        </Switch>
      </main>
    </>
  );
}
