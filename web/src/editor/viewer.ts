import { standardKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, type StreamParser, syntaxHighlighting } from "@codemirror/language";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { jinja2 } from "@codemirror/legacy-modes/mode/jinja2";
import { nginx } from "@codemirror/legacy-modes/mode/nginx";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { python } from "@codemirror/legacy-modes/mode/python";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { mountEditor } from "./mount";

const languages: [RegExp, StreamParser<unknown>][] = [
  [/\.(sls|ya?ml)$/i, yaml],
  [/\.py$/i, python],
  [/\.(ba)?sh$/i, shell],
  [/\.json$/i, json],
  [/\.(j2|jinja2?)$/i, jinja2],
  [/nginx.*\.conf$/i, nginx],
  [/\.(conf|cfg|cnf|ini|env|service|toml)$/i, properties],
];

const colours = HighlightStyle.define([
  { tag: [tags.comment, tags.meta], color: "var(--muted)" },
  { tag: [tags.atom, tags.propertyName, tags.definition(tags.variableName)], color: "var(--accent)" },
  { tag: [tags.keyword, tags.tagName], color: "var(--change)" },
  { tag: tags.string, color: "var(--ok)" },
  { tag: [tags.number, tags.bool], color: "var(--warn)" },
]);

/** Salt renders Jinja in any kind of file, so its tags are marked over the language's own colours. */
const jinjaTags = new MatchDecorator({
  regexp: /\{[{%].{0,500}?[%}]\}/g,
  decoration: Decoration.mark({ class: "jinja" }),
});

const jinja = ViewPlugin.define(
  (view) => ({
    tags: jinjaTags.createDeco(view),
    update(update) {
      this.tags = jinjaTags.updateDeco(update, this.tags);
    },
  }),
  { decorations: (plugin) => plugin.tags },
);

const theme = EditorView.theme({
  "&": { position: "absolute !important", inset: "0" },
  ".cm-content": { padding: "8px 0" },
  ".cm-line": { padding: "0 14px 0 10px" },
  ".cm-gutters.cm-gutters": { paddingLeft: "8px", border: "0", background: "var(--surface)", color: "var(--muted)" },
  ".cm-panels.cm-panels": { borderColor: "var(--line)", background: "var(--sunken)", color: "var(--text)" },
  ".cm-panel :is(.cm-button, .cm-textfield)": { borderColor: "var(--line-strong)", background: "var(--surface)" },
  ".cm-searchMatch.cm-searchMatch": { background: "color-mix(in srgb, var(--warn-fill) 35%, transparent)" },
  ".jinja, .jinja span": { color: "var(--change)" },
});

/** Shows a file's text, coloured by its name. Only the lines in view are rendered, so Ctrl-F is the editor's own. */
export function createViewer(host: HTMLElement, path: string, text: string): EditorView {
  const language = languages.find(([name]) => name.test(path))?.[1];
  return mountEditor(host, text, [
    theme,
    lineNumbers(),
    highlightSpecialChars(),
    search({ top: true }),
    keymap.of([...searchKeymap, ...standardKeymap]),
    syntaxHighlighting(colours),
    language ? StreamLanguage.define(language) : [],
    jinja,
    EditorState.readOnly.of(true),
    EditorView.contentAttributes.of({ "aria-label": `Content of ${path}`, inputmode: "none", tabindex: "0" }),
  ]);
}
