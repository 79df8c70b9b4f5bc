// Wraps ranges of a Markdown source in `mark` elements of its syntax tree.
import type { Element, ElementContent, Root } from "hast";
import type { TextMark } from "./markdown.tsx";

interface MarkOptions {
  text: string;
  marks: readonly TextMark[];
}

function removeEscapes(source: string): string {
  return source.replace(/\\([!-/:-@[-`{-~])/g, "$1");
}

/**
 * A node's `value` lacks the escapes, indentation and delimiters of its source, so offsets differ. A mark that is the
 * nth occurrence of its text in the source is the nth occurrence in `value`.
 */
function splitText(value: string, position: Element["position"], { text, marks }: MarkOptions): ElementContent[] {
  const nodeStart = position?.start.offset ?? 0;
  const nodeEnd = position?.end.offset ?? 0;
  const parts: ElementContent[] = [];
  let consumedLength = 0;
  for (const [markIndex, mark] of marks.entries()) {
    const start = Math.max(mark.start, nodeStart);
    const markedText = removeEscapes(text.slice(start, Math.min(mark.end, nodeEnd))).trim();
    if (markedText === "") continue;
    const occurrenceCount = removeEscapes(text.slice(nodeStart, start)).split(markedText).length;
    const index = value.split(markedText, occurrenceCount).join(markedText).length;
    if (index < consumedLength || !value.startsWith(markedText, index)) continue;
    parts.push(
      { type: "text", value: value.slice(consumedLength, index) },
      { type: "element", tagName: "mark", properties: { markIndex }, children: [{ type: "text", value: markedText }] },
    );
    consumedLength = index + markedText.length;
  }
  return [...parts, { type: "text", value: value.slice(consumedLength) }];
}

function hasMark(node: ElementContent): boolean {
  return node.type === "element" && (node.tagName === "mark" || node.children.some(hasMark));
}

function markChildren(parent: Root | Element, options: MarkOptions): ElementContent[] {
  return (parent.children as ElementContent[]).flatMap((node): ElementContent[] => {
    // The text of a code block has no position of its own.
    const position = node.position ?? ("tagName" in parent && parent.tagName === "code" ? parent.position : undefined);
    if (node.type !== "element") return splitText(node.value, position, options);
    const children = markChildren(node, options);
    // A mark can render a button, which must not be inside a link.
    return node.tagName === "a" && children.some(hasMark)
      ? [...children, { type: "text", value: " " }, { ...node, children: [{ type: "text", value: "(link)" }] }]
      : [{ ...node, children }];
  });
}

/** A rehype plugin. Each `mark` element has the property `markIndex`, which indexes `options.marks`. */
export function createMarkTransformer(options: MarkOptions): (tree: Root) => Root {
  return (tree) => ({ ...tree, children: markChildren(tree, options) });
}
