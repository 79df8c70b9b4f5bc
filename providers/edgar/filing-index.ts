// Parses a filing's index page, which lists its documents.
import { findElements, getText, parseMarkup } from "./markup.ts";

export interface Exhibit {
  /** Such as EX-99.1. */
  type: string;
  fileName: string;
}

/** Returns the exhibits in HTML or plain text. Links are ignored, so that the page cannot redirect a request. */
export function parseExhibits(html: string): Exhibit[] {
  const rows = findElements(parseMarkup(html, "html"), "tr")
    .map((row) => findElements(row, "td").map(getText))
    .filter((cells) => cells.length === 5);
  if (rows.length === 0) throw new Error("the response is not a filing's index page");
  return rows.flatMap(([, , document = "", typeCell = ""]) => {
    const fileName = /^\w[\w.-]*\.(?:html?|txt)(?=\s|$)/i.exec(document)?.[0];
    const type = /^EX-\d{1,3}(?:\.\d{1,3})?/.exec(typeCell.toUpperCase())?.[0];
    return fileName && type ? [{ type, fileName }] : [];
  });
}
