// Shows a filing's evidence, with the cited lines marked.
import type { ReactNode } from "react";
import type { EvidenceSection } from "../../domain/filings/evidence.ts";
import { containsAmount, useCitation } from "./citations.tsx";

function TableLine({
  text,
  columnCount,
  amount,
}: {
  text: string;
  columnCount: number;
  amount: string | undefined;
}): ReactNode {
  const cells = text.split(" | ");
  if (cells.length === 1)
    return (
      <td colSpan={columnCount} className="muted">
        {text}
      </td>
    );
  // A heading row has no label cell. The first cell spans the missing columns, so that every row ends in the last
  // column.
  const padded = cells.length < columnCount && /\d{4}$/.test(cells[0] ?? "") ? ["", ...cells] : cells;
  return padded.map((cell, index) => (
    <td
      key={index}
      colSpan={index === 0 ? columnCount - padded.length + 1 : 1}
      className={index > 0 ? "number" : undefined}
    >
      {index > 0 && amount && containsAmount(cell, amount) ? <mark>{cell}</mark> : cell}
    </td>
  ));
}

/** Renders the evidence that the agents received, and marks the lines that the URL's fragment names. */
export function EvidenceView({ sections }: { sections: EvidenceSection[] }): ReactNode {
  const citation = useCitation();
  return sections.map(({ title, scale, firstLine, lines }) => {
    const columnCount = Math.max(...lines.map((line) => line.split(" | ").length));
    return (
      <div
        key={firstLine}
        className="evidence"
        tabIndex={0}
        role="group"
        aria-label={`${title}, from line ${firstLine}`}
      >
        <h3>{title}</h3>
        <table>
          <tbody>
            {lines.map((text, index) => {
              const lineNumber = firstLine + index;
              const isMarked = citation.lines.includes(lineNumber);
              return (
                <tr key={index} data-line={lineNumber} className={isMarked ? "marked" : undefined}>
                  <th scope="row">L{lineNumber}</th>
                  {scale === null ? (
                    <td>{text}</td>
                  ) : (
                    <TableLine text={text} columnCount={columnCount} amount={isMarked ? citation.amount : undefined} />
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    );
  });
}
