// Renders a model's text as Markdown. The parser is loaded on first use, and the plain text is shown until then.
import type { ReactNode } from "react";
import { defineLazyComponent } from "./lazy.tsx";

const MarkdownRenderer = defineLazyComponent(() => import("./markdown-renderer.tsx"));

/** `start` and `end` index the raw text. */
export interface TextMark {
  start: number;
  end: number;
  /** Wraps the marked text. It is called once for each part of a mark that spans several elements. */
  render: (children: ReactNode) => ReactNode;
}

export interface MarkdownProps {
  text: string;
  /** Sorted by `start`. */
  marks?: readonly TextMark[];
}

export function Markdown(props: MarkdownProps): ReactNode {
  return (
    <div className="markdown">
      <MarkdownRenderer fallback={<p className="prose">{props.text}</p>} {...props} />
    </div>
  );
}
