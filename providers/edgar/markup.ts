// Reads the elements of EDGAR's XML and HTML responses.
import { DomUtils, parseDocument } from "htmlparser2";
import { normalizeText } from "../../domain/filings/document.ts";

export type MarkupElement = ReturnType<typeof DomUtils.getElementsByTagName>[number];
export type MarkupNode = MarkupElement | ReturnType<typeof parseDocument>;

export function parseMarkup(text: string, format: "xml" | "html"): MarkupNode {
  return parseDocument(text, { xmlMode: format === "xml" });
}

/** Returns the descendants of `parent` that match `path`, in which each tag name is a descendant of the previous one. */
export function findElements(parent: MarkupNode, ...path: [string, ...string[]]): MarkupElement[] {
  let elements = DomUtils.getElementsByTagName(path[0], parent.children);
  for (const name of path.slice(1))
    elements = elements.flatMap(({ children }) => DomUtils.getElementsByTagName(name, children));
  return elements;
}

export function getText(element: MarkupElement): string {
  return normalizeText(DomUtils.textContent(element));
}

/** Returns the text of the first match of `path`, or an empty string. */
export function readText(parent: MarkupNode, ...path: [string, ...string[]]): string {
  const [element] = findElements(parent, ...path);
  return element ? getText(element) : "";
}
