import { useEffect } from "preact/hooks";
import type { Schemas } from "../api/client";
import { go } from "../lib/location";
import { createStore } from "../lib/store";
import { navigation } from "./pages";

/** Which of the shell's dialogs is open. */
export const overlay = createStore<"palette" | "shortcuts" | null>(null);

/** The modifier of the palette's shortcut, as this keyboard labels it. */
export const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

const control = "a[href], button:enabled, input:enabled";

/** Moves the focus to the next or previous row. A list renders some rows beyond its edges, so there is always one. */
function step(by: 1 | -1) {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")].filter((row) =>
    row.querySelector(control),
  );
  const at = rows.findLastIndex((row) => row.contains(document.activeElement));
  const inView = (row: HTMLElement) =>
    row.getBoundingClientRect().top >= (row.closest(".table, .virtual-list")?.getBoundingClientRect().top ?? 0);
  const next = (at < 0 ? rows.find(inView) : rows[at + by])?.querySelector<HTMLElement>(control);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

const actions: Record<string, () => void> = {
  j: () => step(1),
  k: () => step(-1),
  "/": () => document.querySelector<HTMLElement>("main [data-filter], main input[type=search]")?.focus(),
  "?": () => overlay.set("shortcuts"),
};

function isTyping(event: KeyboardEvent): boolean {
  const target = event.composedPath()[0] as HTMLElement;
  return target.isContentEditable || target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
}

/** How long "g" waits for the key of a page. */
const sequenceMs = 1500;

/** Listens for the shortcuts that the help sheet lists. None of them changes anything on the master. */
export function useShortcuts(can: Schemas["Permissions"]) {
  useEffect(() => {
    let goUntil = 0;
    const actionOf = (event: KeyboardEvent) => {
      if (event.key === "k" && (event.ctrlKey || event.metaKey)) return () => overlay.set("palette");
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (isTyping(event)) return;
      const entry = event.timeStamp < goUntil && navigation(can).find(({ key }) => key === event.key);
      goUntil = event.key === "g" ? event.timeStamp + sequenceMs : 0;
      return entry ? () => go(entry.page.path) : actions[event.key];
    };
    const onKey = (event: KeyboardEvent) => {
      if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
      // Escape leaves a filter as it is, where a browser would empty it.
      const leaving = event.key === "Escape" && isTyping(event);
      const action = leaving ? () => document.querySelector("main")?.focus() : actionOf(event);
      if (action) event.preventDefault();
      action?.();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [can]);
}
