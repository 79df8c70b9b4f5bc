// The CodeMirror editor of a persona. It is mounted in a shadow root, where CodeMirror uses constructed style sheets:
// the content security policy blocks the style element that it would add to the document.
import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import {
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type ReactNode,
  type Ref,
} from "react";
import type { PersonaField } from "../../domain/portfolio/persona-fields.ts";
import { completePersona } from "./yaml-completion.ts";

export interface LineProblem {
  /** Starts at 1. Undefined if the problem concerns the whole file. */
  line: number | undefined;
  severity: "error" | "warning";
  message: string;
}

export interface YamlEditorHandle {
  focusLine: (line: number) => void;
}

interface YamlEditorProps {
  value: string;
  onChange: (value: string) => void;
  /** Undefined while `value` is being checked. The previous marks stay until then. */
  problems: LineProblem[] | undefined;
  fields: readonly PersonaField[];
  ref: Ref<YamlEditorHandle>;
}

const isExternalChange = Annotation.define<boolean>();

/** Custom properties are inherited through the shadow root, so one theme serves both color schemes. */
const THEME = EditorView.theme({
  "&": { color: "var(--text)", maxHeight: "65vh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit", overflow: "auto", borderRadius: "8px" },
  ".cm-content, .cm-gutter": { minHeight: "300px" },
  "& .cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  "& .cm-gutters": { background: "var(--sunk)", color: "var(--muted)", border: "none" },
  "& .cm-tooltip": { background: "var(--card)", border: "1px solid var(--edge)", borderRadius: "6px" },
  "& .cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 8px" },
  "& .cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-lint-marker": { width: "0.7em", height: "0.7em", marginTop: "0.25em" },
});

const HIGHLIGHT_STYLE = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

function getClampedLine(document: Text, line: number) {
  return document.line(Math.min(line, document.lines));
}

function toDiagnostics(document: Text, problems: LineProblem[]): Diagnostic[] {
  return problems.flatMap(({ line, severity, message }) => {
    if (line === undefined) return [];
    const { from, to } = getClampedLine(document, line);
    return { from, to, severity, message };
  });
}

export default function YamlEditor({ value, onChange, problems, fields, ref }: YamlEditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const reportChange = useEffectEvent(onChange);
  const getFields = useEffectEvent(() => fields);
  useLayoutEffect(() => {
    const element = host.current as HTMLDivElement;
    const root = element.shadowRoot ?? element.attachShadow({ mode: "open" });
    const view = (editor.current = new EditorView({
      root,
      parent: root,
      doc: value,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        yaml(),
        syntaxHighlighting(HIGHLIGHT_STYLE),
        autocompletion({ icons: false, override: [(context) => completePersona(getFields(), context)] }),
        THEME,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((transaction) => transaction.annotation(isExternalChange)))
            reportChange(state.doc.toString());
        }),
      ],
    }));
    return () => view.destroy();
  }, []);
  // A passive effect could run after the next keystroke, and overwrite it with an older `value`.
  useLayoutEffect(() => {
    const view = editor.current as EditorView;
    if (!view.state.toText(value).eq(view.state.doc))
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert: value },
        annotations: isExternalChange.of(true),
      });
  }, [value]);
  useEffect(() => {
    const view = editor.current as EditorView;
    if (problems) view.dispatch(setDiagnostics(view.state, toDiagnostics(view.state.doc, problems)));
  }, [JSON.stringify(problems)]);
  useImperativeHandle(ref, () => ({
    focusLine(line) {
      const view = editor.current as EditorView;
      view.dispatch({ selection: { anchor: getClampedLine(view.state.doc, line).to }, scrollIntoView: true });
      view.focus();
    },
  }));
  return <div ref={host} className="yaml-editor" />;
}
