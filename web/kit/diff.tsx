// Shows a unified diff.
import type { ReactNode } from "react";

export function Diff({ diff }: { diff: string }): ReactNode {
  const getLineClass = (line: string): string | undefined =>
    /^(---|\+\+\+|@@)/.test(line) ? "muted" : { "+": "added", "-": "removed" }[line[0] ?? ""];
  return (
    <pre className="diff" tabIndex={0}>
      {diff
        .trimEnd()
        .split("\n")
        .map((line, index) => (
          <span key={index} className={getLineClass(line)}>
            {line}
          </span>
        ))}
    </pre>
  );
}
