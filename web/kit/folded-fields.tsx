// A collapsible group of rarely used form fields.
import { useState, type ReactNode } from "react";

interface FoldedFieldsProps {
  summary: string;
  /** The group opens when one of its fields gets an error, and stays open while the user corrects it. */
  hasError: boolean;
  /** The group starts open if one of its fields differs from its default, so that no restored draft is hidden. */
  isEdited: boolean;
  children: ReactNode;
}

export function FoldedFields({ summary, hasError, isEdited, children }: FoldedFieldsProps): ReactNode {
  const [isOpen, setIsOpen] = useState(isEdited);
  if (hasError && !isOpen) setIsOpen(true);
  return (
    <details className="folded" open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}
