import {
  Activity,
  Boxes,
  FolderTree,
  History,
  KeyRound,
  Layers,
  LayoutDashboard,
  type LucideIcon,
  Play,
  ScrollText,
  Server,
  Ticket,
} from "lucide-preact";
import type { ComponentType } from "preact";
import type { Schemas } from "../api/client";

type Can = Schemas["Permissions"];

/** What a page's component is given: the decoded :id of its path, if that has one. */
export interface PageProps {
  id: string;
}

export interface PageEntry {
  path: string;
  /** The page's folder under pages/, whose index.tsx exports its component as the default. */
  folder: string;
  allowed?: (can: Can) => boolean;
  /** Its place in the navigation, and the key that opens it after "g". */
  nav?: { title: string; section: string; icon: LucideIcon; key: string };
}

export const mayRun = (can: Can) => can.run_local || can.run_runner || can.run_wheel;
const mayReadMinions = (can: Can) => can.read_minions;
const mayReadRollouts = (can: Can) => can.run_rollouts || can.read_all_jobs;

const nav = (section: string, title: string, icon: LucideIcon, key: string) => ({ section, title, icon, key });

export const pages: PageEntry[] = [
  { path: "/", folder: "overview", nav: nav("", "Overview", LayoutDashboard, "o") },
  { path: "/run", folder: "run", allowed: mayRun, nav: nav("Operate", "Run", Play, "r") },
  { path: "/jobs", folder: "jobs", nav: nav("Operate", "Jobs", History, "j") },
  { path: "/jobs/:id", folder: "job" },
  { path: "/rollouts", folder: "rollouts", allowed: mayReadRollouts, nav: nav("Operate", "Rollouts", Layers, "w") },
  { path: "/rollouts/:id", folder: "rollout", allowed: mayReadRollouts },
  { path: "/events", folder: "events", nav: nav("Operate", "Events", Activity, "e") },
  { path: "/minions", folder: "minions", allowed: mayReadMinions, nav: nav("Fleet", "Minions", Server, "m") },
  { path: "/minions/:id", folder: "minion", allowed: mayReadMinions },
  { path: "/resources", folder: "resources", allowed: mayReadMinions, nav: nav("Fleet", "Resources", Boxes, "s") },
  { path: "/resources/:id", folder: "resource", allowed: mayReadMinions },
  { path: "/keys", folder: "keys", allowed: (can) => can.read_keys, nav: nav("Fleet", "Keys", KeyRound, "k") },
  { path: "/files", folder: "files", allowed: (can) => can.list_files, nav: nav("Fleet", "Files", FolderTree, "f") },
  { path: "/tokens", folder: "tokens", allowed: (can) => can.create_tokens, nav: nav("Access", "Tokens", Ticket, "t") },
  { path: "/audit", folder: "audit", allowed: (can) => can.everything, nav: nav("Access", "Audit", ScrollText, "a") },
];

const modules = import.meta.glob<ComponentType<PageProps>>(["../pages/*/index.tsx", "!../pages/signin/*"], {
  import: "default",
});

/** Fetches a page's code. */
export const loaderOf = (page: PageEntry) => modules[`../pages/${page.folder}/index.tsx`];

/** The entries of the navigation that a user may open. */
export const navigation = (can: Can) =>
  pages.flatMap((page) => (page.nav && (page.allowed?.(can) ?? true) ? [{ ...page.nav, page }] : []));
