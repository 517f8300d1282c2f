import { createStore } from "../lib/store";

export const themes = ["system", "light", "dark"] as const;
export type Theme = (typeof themes)[number];

const storageKey = "saltgate.theme";

export const theme = createStore<Theme>(themes.find((name) => name === localStorage.getItem(storageKey)) ?? "system");
document.documentElement.dataset.theme = theme.get();

export function setTheme(next: Theme) {
  localStorage.setItem(storageKey, next);
  document.documentElement.dataset.theme = next;
  theme.set(next);
}
