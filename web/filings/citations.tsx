// Links from a brief to its evidence. The URL's fragment, such as `#L12,L14=5000`, stores the current citation.
import { useEffect, type MouseEvent, type ReactNode } from "react";
import { navigate, useLocationProperty } from "wouter/use-browser-location";

interface Citation {
  lines: number[];
  /** The cited amount, which selects a cell of those lines. */
  amount?: string | undefined;
}

function getSignificantDigits(text: string): string {
  return text.replace(/\D/g, "").replace(/^0+|0+$/g, "");
}

/** Whether `cell` prints `amount`, in any unit and with either sign. */
export function containsAmount(cell: string, amount: string): boolean {
  const digits = getSignificantDigits(cell);
  return digits !== "" && digits === getSignificantDigits(amount);
}

function parseCitation(fragment: string): Citation {
  const lines = [...fragment.matchAll(/L(\d+)/g)].map(([, digits]) => Number(digits));
  return { lines, amount: fragment.split("=")[1] };
}

/** Scrolls on both axes, because the cited cell of a wide table may be outside the viewport. */
function scrollToLine(lineNumber: number | undefined): void {
  const row = document.querySelector(`.evidence [data-line="${lineNumber}"]`);
  const target = row?.querySelector("mark") ?? row?.querySelector("td.number") ?? row?.querySelector("td");
  target?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Returns the citation in the URL's fragment, and scrolls to its first line whenever it changes. */
export function useCitation(): Citation {
  const fragment = useLocationProperty(() => location.hash);
  useEffect(() => scrollToLine(parseCitation(fragment).lines[0]), [fragment]);
  return parseCitation(fragment);
}

/** Only the first citation adds a history entry, so Back returns to the unmarked brief in one step. */
export function CitationLink({ lines, amount, children }: Citation & { children: ReactNode }): ReactNode {
  if (lines.length === 0) return children;
  const fragment = `#${lines.map((line) => `L${line}`).join(",")}${amount ? `=${amount}` : ""}`;
  function handleClick(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (location.hash === fragment) scrollToLine(lines[0]);
    else navigate(fragment, { replace: location.hash !== "" });
  }
  return (
    <a href={fragment} onClick={handleClick}>
      {children}
    </a>
  );
}
