// Extracts the inline XBRL facts of an HTML filing.
import Big from "big.js";
import { normalizeText } from "./document.ts";
import { TRUTH_TAGS, type Fact } from "./ground-truth.ts";

export interface InlineXbrl {
  /** Company-wide facts only. Facts about one segment or share class are excluded. */
  facts: Fact[];
  /** The cover page's fields, such as `EntityRegistrantName`. */
  cover: Map<string, string>;
}

interface XbrlContext {
  start?: string;
  end?: string;
  hasDimension?: boolean;
}

interface Capture {
  element: string;
  attributes: Record<string, string>;
  text: string;
}

interface InlineXbrlReader {
  openElement(name: string, attributes: Record<string, string>): void;
  appendText(chunk: string): void;
  closeElement(name: string): void;
  getResult(): InlineXbrl;
}

const MAX_CAPTURED_CHARS = 300;
const CAPTURED_ELEMENT = /^ix:non(fraction|numeric)$|(^|:)(startdate|enddate|instant)$/;

function parseFactValue({ attributes: { format = "", scale = "0", sign }, text }: Capture): string | undefined {
  const digits = /zero|dash/.test(format) ? "0" : text.replace(/[\s,$]/g, "");
  if (!/^\d*\.?\d+$/.test(digits) || !/^-?\d{1,2}$/.test(scale) || /comma-?decimal/.test(format)) return undefined;
  return Big(`${sign === "-" ? "-" : ""}${digits}e${scale}`).toFixed();
}

/** Creates a handler for HTML parser events. Element and attribute names must be in lower case. */
export function createInlineXbrlReader(): InlineXbrlReader {
  const contexts = new Map<string, XbrlContext>();
  const cover = new Map<string, string>();
  const openCaptures: Capture[] = [];
  const numericCaptures: Capture[] = [];
  let context: XbrlContext = {};

  return {
    openElement(element, attributes) {
      if (CAPTURED_ELEMENT.test(element)) openCaptures.push({ element, attributes, text: "" });
      else if (/(^|:)context$/.test(element)) contexts.set(attributes["id"] ?? "", (context = {}));
      else if (/:(explicit|typed)member$/.test(element)) context.hasDimension = true;
    },
    appendText(chunk) {
      for (const capture of openCaptures) if (capture.text.length < MAX_CAPTURED_CHARS) capture.text += chunk;
    },
    closeElement(element) {
      const capture = openCaptures.at(-1)?.element === element ? openCaptures.pop() : undefined;
      if (!capture) return;
      const [prefix, tag = ""] = (capture.attributes["name"] ?? "").split(":");
      if (element.endsWith("startdate")) context.start = capture.text.trim();
      else if (/(enddate|instant)$/.test(element)) context.end = capture.text.trim();
      else if (prefix === "dei" && !cover.has(tag)) cover.set(tag, normalizeText(capture.text));
      else if (prefix === "us-gaap" && TRUTH_TAGS.has(tag)) numericCaptures.push(capture);
    },
    getResult() {
      const facts = numericCaptures.flatMap((capture): Fact[] => {
        const { start, end, hasDimension } = contexts.get(capture.attributes["contextref"] ?? "") ?? {};
        const tag = capture.attributes["name"]?.split(":")[1] ?? "";
        const value = parseFactValue(capture);
        return hasDimension || end === undefined || value === undefined ? [] : [{ tag, start, end, value }];
      });
      return { facts, cover };
    },
  };
}
