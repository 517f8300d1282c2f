import { acceptCompletion, autocompletion, type CompletionSource, startCompletion } from "@codemirror/autocomplete";
import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, keymap, placeholder, tooltips } from "@codemirror/view";
import type { LineProps, Mark } from "./LineField";
import { mountEditor } from "./mount";

const underline = (colour: string) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy var(${colour})`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

const theme = EditorView.theme({
  ".cm-scroller": { maxHeight: "148px" },
  ".cm-line": { padding: "0 9px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-lintRange-error": underline("--bad-fill"),
  ".cm-lintRange-warning": underline("--warn-fill"),
  ".cm-tooltip.cm-tooltip": {
    overflow: "hidden",
    maxWidth: "min(520px, 92vw)",
    border: "1px solid var(--line-strong)",
    borderRadius: "var(--radius)",
    background: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxHeight: "260px", maxWidth: "none", fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "5px 9px", lineHeight: "16px" },
  ".cm-tooltip.cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--hover)", color: "var(--accent)" },
  ".cm-completionDetail": { marginLeft: "12px", color: "var(--muted)", font: "12px var(--sans)" },
});

/** A pasted column of ids becomes a list, and no other line break gets in. */
const oneLine = [
  EditorView.clipboardInputFilter.of((text) => text.replace(/^[\r\n]+|[\r\n]+$/g, "").replace(/\s*[\r\n]\s*/g, ",")),
  EditorState.transactionFilter.of((change) => (change.newDoc.lines > 1 ? [] : change)),
];

function completion(props: () => LineProps): CompletionSource {
  return async ({ state, pos }) => {
    const before = state.sliceDoc(0, pos);
    // Without suggestions the field still works, and whatever has failed is told by the preview.
    const found = await props()
      .suggest(before)
      .catch(() => undefined);
    if (!found) return null;
    return {
      from: pos - found.replaces.length,
      options: found.options.filter(({ label }) => label !== found.replaces),
    };
  };
}

/** Makes a one-line editor. It reads its present props when it needs them. */
export function createLine(host: HTMLElement, props: () => LineProps) {
  const hint = new Compartment();
  const view = mountEditor(host, props().value, [
    theme,
    oneLine,
    history(),
    EditorView.lineWrapping,
    hint.of(placeholder(props().placeholder)),
    tooltips({ position: "fixed" }),
    autocompletion({
      override: [completion(props)],
      icons: false,
      // So that Enter or Tab after a finished target never turns it into another.
      selectOnOpen: false,
      activateOnCompletion: ({ label }) => /[@:]$/.test(label),
    }),
    keymap.of([
      { key: "Tab", run: acceptCompletion },
      { key: "ArrowDown", run: startCompletion },
      ...standardKeymap,
      ...historyKeymap,
    ]),
    EditorView.contentAttributes.of({ "aria-label": props().label, "aria-multiline": "false" }),
    EditorView.updateListener.of(({ docChanged, state }) => docChanged && props().onChange(state.doc.toString())),
  ]);
  return {
    show(value: string, marks: Mark[]) {
      if (value !== view.state.doc.toString()) {
        view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: value.replace(/[\r\n]/g, " ") } });
      }
      view.dispatch(setDiagnostics(view.state, marks), { effects: hint.reconfigure(placeholder(props().placeholder)) });
    },
    focus: () => view.focus(),
    destroy: () => view.destroy(),
  };
}
