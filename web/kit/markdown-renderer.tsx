// Markdown with no HTML and no images. HTML is shown as text, and an image as its description.
import { createContext, use, type ReactNode } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";
import { ExternalLink } from "./components.tsx";
import { createMarkTransformer } from "./markdown-marks.tsx";
import type { MarkdownProps, TextMark } from "./markdown.tsx";

const MarksContext = createContext<readonly TextMark[]>([]);

function Mark({ node, children }: ExtraProps & { children?: ReactNode }): ReactNode {
  return use(MarksContext)[Number(node?.properties["markIndex"])]?.render(children);
}

/** A model's headings would break the page's own outline. */
const Heading = ({ children }: { children?: ReactNode }): ReactNode => (
  <p>
    <strong>{children}</strong>
  </p>
);

const COMPONENTS: Components = {
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((tag) => [tag, Heading])),
  a: ({ href, children }) => (href ? <ExternalLink url={href}>{children}</ExternalLink> : children),
  img: ({ alt }) => alt,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  mark: Mark,
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  table: ({ children }) => (
    <div className="table" tabIndex={0} role="group" aria-label="Table">
      <table>{children}</table>
    </div>
  ),
};

export default function MarkdownRenderer({ text, marks = [] }: MarkdownProps): ReactNode {
  return (
    <MarksContext value={marks}>
      <ReactMarkdown
        rehypePlugins={marks.length > 0 ? [[createMarkTransformer, { text, marks }]] : []}
        remarkPlugins={[[remarkGfm, { singleTilde: false }]]}
        components={COMPONENTS}
      >
        {text}
      </ReactMarkdown>
    </MarksContext>
  );
}
