// Parses an HTML filing into paragraphs and tables.
import { Parser } from "htmlparser2";
import { DomainError } from "../core/errors.ts";
import { normalizeText, type Block } from "./document.ts";
import { createInlineXbrlReader, type InlineXbrl } from "./inline-xbrl.ts";
import { convertRowsToBlocks, normalizeRow, type RawRow } from "./rows.ts";

const MAX_NESTING = 1_000;
const HIDDEN_TAGS = new Set(["ix:header", "ix:hidden", "head", "title", "script", "style", "template"]);
const BLOCK_TAGS = new Set("div p br li ul ol hr h1 h2 h3 h4 h5 h6 center section blockquote pre".split(" "));
const EMPHASIS_TAGS = new Set("b strong i em h1 h2 h3 h4 h5 h6".split(" "));
const HIDDEN_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const EMPHASIS_STYLE = /font(?:-weight|-style)?\s*:[^;]*(?:bold|italic|\b[6-9]00\b)/i;
const SUPERSCRIPT_STYLE = /vertical-align\s*:\s*super|[^-]top\s*:\s*-\d/i;
const FOOTNOTE_MARK = /^[\s,]*(?:(?:\(\w{1,2}\)|\w{1,2}\b|\*)[\s,]*){1,4}$/;

interface TextStyle {
  hidden: boolean;
  emphasized: boolean;
  superscript: boolean;
}

function getTextStyle(name: string, attributes: Record<string, string>, parentStyle: TextStyle): TextStyle {
  const { style = "" } = attributes;
  return {
    hidden: parentStyle.hidden || HIDDEN_TAGS.has(name) || "hidden" in attributes || HIDDEN_STYLE.test(style),
    emphasized: parentStyle.emphasized || EMPHASIS_TAGS.has(name) || EMPHASIS_STYLE.test(style),
    superscript: parentStyle.superscript || name === "sup" || (!BLOCK_TAGS.has(name) && SUPERSCRIPT_STYLE.test(style)),
  };
}

/** Parses `html` in one pass, without building a DOM. Hidden content goes only to `xbrl`, which no agent receives. */
export function readHtml(html: string): { blocks: Block[]; xbrl: InlineXbrl } {
  const blocks: Block[] = [];
  const styleStack: TextStyle[] = [{ hidden: false, emphasized: false, superscript: false }];
  const getCurrentStyle = (): TextStyle => styleStack[styleStack.length - 1] as TextStyle;
  const xbrl = createInlineXbrlReader();
  let text = "";
  let hasPlainText = false;
  let rows: RawRow[] = [];
  let columnSpans: number[] = [];
  let cells: string[] | undefined;

  function flushText(): string {
    const flushed = text;
    text = "";
    return flushed;
  }

  function endParagraph(): void {
    if (cells) return void (text += " ");
    const normalized = normalizeText(flushText());
    if (normalized !== "") blocks.push({ text: normalized, emphasized: !hasPlainText });
    hasPlainText = false;
  }

  function endRow(): void {
    const row = cells && normalizeRow([...cells, flushText()], columnSpans);
    if (row?.cells.length) rows.push(row);
    cells = undefined;
    columnSpans = [];
  }

  // A nested table closes the outer table, which is used only for layout.
  function closeTable(): void {
    endRow();
    for (const block of convertRowsToBlocks(rows, !hasPlainText)) blocks.push(block);
    rows = [];
    endParagraph();
  }

  const parser = new Parser(
    {
      onopentag(name, attributes) {
        if (styleStack.length > MAX_NESTING)
          throw new DomainError("too-large", `its HTML is nested over ${MAX_NESTING} deep`);
        styleStack.push(getTextStyle(name, attributes, getCurrentStyle()));
        xbrl.openElement(name, attributes);
        if (getCurrentStyle().hidden) return;
        if (name === "table") closeTable();
        else if (name === "tr") cells = (endRow(), []);
        else if (name === "td" || name === "th") columnSpans.push(Number(attributes["colspan"]) || 1);
        else if (BLOCK_TAGS.has(name)) endParagraph();
      },
      ontext(chunk) {
        xbrl.appendText(chunk);
        const { hidden, emphasized, superscript } = getCurrentStyle();
        // Skip footnote marks, so that 250 followed by a superscript 1 is not parsed as 2501.
        if (hidden || (superscript && FOOTNOTE_MARK.test(chunk))) return;
        text += chunk;
        hasPlainText ||= !emphasized && /\w/.test(chunk);
      },
      onclosetag(name) {
        xbrl.closeElement(name);
        if (styleStack.pop()?.hidden) return;
        if (name === "table") closeTable();
        else if (name === "tr") endRow();
        else if (cells && (name === "td" || name === "th")) cells.push(flushText());
        else if (BLOCK_TAGS.has(name)) endParagraph();
      },
    },
    { recognizeSelfClosing: true },
  );
  parser.end(html);
  closeTable();
  return { blocks, xbrl: xbrl.getResult() };
}
