import type { Schemas } from "../../api/client";
import type { StreamOptions } from "../../api/stream";

type Can = Schemas["Permissions"];

const kinds: { name: string; title: string; types: Schemas["EventType"][]; heard?: (can: Can) => boolean }[] = [
  { name: "jobs", title: "Jobs", types: ["job_started", "job_return", "job_ended"] },
  { name: "minions", title: "Minions", types: ["minion"], heard: (can) => can.read_minions || can.read_all_events },
  { name: "keys", title: "Keys", types: ["key"], heard: (can) => can.read_keys || can.read_all_events },
  { name: "files", title: "Files", types: ["file_changed"], heard: (can) => can.list_files },
  { name: "raw", title: "Salt's raw bus", types: ["raw"] },
];

export const kindsFor = (can: Can) => [
  ["", "All"] as const,
  ...kinds.filter(({ heard }) => heard?.(can) ?? true).map(({ name, title }) => [name, title] as const),
];

/** The stream's filter in the page's URL. "All" leaves out the raw events, which tell the same things again. */
export function filterOf(params: URLSearchParams): StreamOptions["filter"] {
  const chosen = kinds.find(({ name }) => name === params.get("kind"));
  const type = chosen?.types ?? kinds.flatMap(({ name, types }) => (name === "raw" ? [] : types));
  const given = (name: string) => [params.get(name)?.trim() ?? ""].filter(Boolean);
  // A tag without a wildcard is looked for anywhere.
  const tag = type.includes("raw") ? given("tag").map((text) => (/[*?[]/.test(text) ? text : `*${text}*`)) : [];
  return { type, tag, minion: given("minion"), jid: given("jid") };
}
