import { useQuery } from "@tanstack/preact-query";
import { BookOpen, History, Keyboard, LogOut, type LucideIcon, Palette, Play, Server } from "lucide-preact";
import { api, body, type Schemas } from "../api/client";
import { signOut, useMe } from "../api/session";
import { toastError } from "../components/Toasts";
import { useDebounced } from "../lib/hooks";
import { go, jobPath, minionPath, serverBase, withParams } from "../lib/location";
import { overlay } from "./keyboard";
import { navigation } from "./pages";
import { setTheme, themes } from "./theme";

export interface Command {
  title: string;
  /** What kind of thing it is. */
  hint: string;
  icon: LucideIcon;
  run: () => void;
}

type Can = Schemas["Permissions"];

const link = (title: string, hint: string, icon: LucideIcon, path: string): Command => ({
  title,
  hint,
  icon,
  run: () => go(path),
});

const action = (title: string, icon: LucideIcon, run: () => void): Command => ({ title, hint: "Action", icon, run });

const fixedCommands = (can: Can): Command[] => [
  ...navigation(can).map(({ title, icon, page }) => link(title, "Page", icon, page.path)),
  link("Failed jobs", "Filter", History, "/jobs?status=failed"),
  link("Running jobs", "Filter", History, "/jobs?status=running"),
  ...themes.map((name) => action(`Use the ${name} theme`, Palette, () => setTheme(name))),
  action("Keyboard shortcuts", Keyboard, () => overlay.set("shortcuts")),
  action("API docs", BookOpen, () => window.open(`${serverBase}/docs`, "_blank", "noopener")),
  action("Sign out", LogOut, () => signOut().catch(toastError)),
];

/** What the text itself may name: a job, or a function. */
function guesses(text: string, can: Can): Command[] {
  if (/^\d{20}(_\d+)?$/.test(text)) return [link(`Job ${text}`, "Job", History, jobPath(text))];
  if (!/^\w+\.\w*$/.test(text)) return [];
  const jobs = link(`Jobs of ${text}*`, "Filter", History, withParams("/jobs", { fun: `${text}*` }));
  const run = link(`Prepare a run of ${text}`, "Run", Play, withParams("/run", { fun: text }));
  return can.run_local && !text.endsWith(".") ? [jobs, run] : [jobs];
}

/** The minions whose ids hold the text. They are left out until they are those of the present text. */
function useMinions(text: string, can: Can): Command[] {
  const settled = useDebounced(text, 120);
  const tgt = `*${settled.replace(/[*?[]/g, "[$&]")}*`;
  const { data } = useQuery({
    queryKey: ["palette", tgt],
    queryFn: ({ signal }) =>
      body(api.GET("/minions", { params: { query: { tgt, grains: ["id"], limit: 6 } }, signal })),
    enabled: can.read_minions && settled !== "",
  });
  return settled === text ? (data?.items ?? []).map(({ id }) => link(id, "Minion", Server, minionPath(id))) : [];
}

/** The commands that fit what was typed. Those that come late are last, so that the chosen one never moves. */
export function useCommands(text: string): Command[] {
  const { can } = useMe();
  const words = text.toLowerCase().split(/\s+/);
  const fitting = fixedCommands(can).filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
  return [...fitting, ...guesses(text, can), ...useMinions(text, can)];
}
