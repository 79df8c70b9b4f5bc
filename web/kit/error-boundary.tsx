// Keeps the navigation usable when a page fails to load or to render.
import { Component, type ReactNode } from "react";
import { ErrorMessage, Page } from "./components.tsx";

/** After an upgrade, the script of a page that was not yet opened is gone, and only a reload gets the new one. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page could not be shown" aside={<button onClick={() => location.reload()}>Reload</button>}>
        <ErrorMessage error={this.state.error} />
      </Page>
    );
  }
}
