import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const base = EditorView.theme({
  "&": { color: "var(--text)", fontSize: "12px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px", scrollbarWidth: "thin" },
  ".cm-content": { caretColor: "var(--text) !important" },
});

/** Puts an editor into a shadow root, where CodeMirror adopts its style sheet. The policy forbids the style tag that it would else make. */
export function mountEditor(host: HTMLElement, doc: string, extensions: Extension): EditorView {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  return new EditorView({ doc, root, parent: root, extensions: [base, extensions] });
}
