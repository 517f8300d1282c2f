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

const prepare = (fun: string) => link(`Prepare a run of ${fun}`, "Run", Play, withParams("/run", { fun }));

/** What the text itself may name: a job, or a function. */
function guesses(text: string, can: Can): Command[] {
  if (/^\d{20}(_\d+)?$/.test(text)) return [link(`Job ${text}`, "Job", History, jobPath(text))];
  if (!/^\w+\.\w*$/.test(text)) return [];
  const jobs = link(`Jobs of ${text}*`, "Filter", History, withParams("/jobs", { fun: `${text}*` }));
  return can.run_local && !text.endsWith(".") ? [jobs, prepare(text)] : [jobs];
}

/** What the server finds for the text. It is undefined until it is that of the present text. */
function useFound(
  name: string,
  text: string,
  allowed: boolean,
  find: (text: string, signal: AbortSignal) => Promise<Command[]>,
) {
  const settled = useDebounced(text, 120);
  const { data, isError } = useQuery({
    queryKey: ["palette", name, settled],
    queryFn: ({ signal }) => find(settled, signal),
    enabled: allowed && settled !== "",
  });
  if (!allowed || isError) return [];
  return settled === text ? data : undefined;
}

/** The minions whose ids hold the text, in any letter case. */
async function findMinions(text: string, signal: AbortSignal): Promise<Command[]> {
  const tgt = `(?i).*${text.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*")}`;
  const query = { tgt, tgt_type: "pcre", grains: ["id"], limit: 6 };
  const { items } = await body(api.GET("/minions", { params: { query }, signal }));
  return items.map(({ id }) => link(id, "Minion", Server, minionPath(id)));
}

/** The functions whose names hold the text. Those that end in it come first, then the shorter. */
async function findFunctions(text: string, signal: AbortSignal): Promise<Command[]> {
  const { items } = await body(api.GET("/functions", { params: { query: { search: text, limit: 200 } }, signal }));
  const rank = (name: string) => name.length - (name.endsWith(`.${text.toLowerCase()}`) ? 1000 : 0);
  const names = items.map(({ name }) => name).filter((name) => name !== text);
  return names
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, 6)
    .map(prepare);
}

/** The commands that fit what was typed. Those that come late are last, so that the chosen one never moves. */
export function useCommands(text: string): Command[] {
  const { can } = useMe();
  const words = text.toLowerCase().split(/\s+/);
  const fitting = fixedCommands(can).filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
  const minions = useFound("minions", text, can.read_minions, findMinions);
  const functions = useFound("functions", text, can.run_local && /^[\w.]{3,}$/.test(text), findFunctions);
  return [...fitting, ...guesses(text, can), ...(minions ?? []), ...(minions ? (functions ?? []) : [])];
}
