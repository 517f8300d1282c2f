import type { Schemas } from "../../api/client";
import { holding } from "../../lib/wildcard";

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

/** The raw events tell the same things again, so they come on a stream of their own. */
const rawStream: Schemas["EventType"][] = ["raw"];
const typedStream = kinds.flatMap(({ name, types }) => (name === "raw" ? [] : types));

/** The page picks among the events itself, so that another filter applies to what it has heard already. */
export interface Filter {
  stream: Schemas["EventType"][];
  raw: boolean;
  pick: <T extends { event: Schemas["Event"] }>(heard: T[]) => T[];
}

/** Reads the filter from the page's URL. */
export function filterOf(params: URLSearchParams): Filter {
  const chosen = kinds.find(({ name }) => name === params.get("kind"));
  const raw = chosen?.name === "raw";
  const holds = (name: string) => holding(params.get(name) ?? "");
  const [minion, jid, tag] = [holds("minion"), holds("jid"), raw ? holds("tag") : holding("")];
  const pick = <T extends { event: Schemas["Event"] }>(heard: T[]) => {
    // The start and end of a job name no minion, so they go by its returns and its target.
    const answered = new Set(
      heard.filter(({ event }) => event.minion && minion(event.minion)).map(({ event }) => event.jid),
    );
    const isAbout = ({ job, ...event }: Schemas["Event"]) =>
      job ? answered.has(job.jid) || minion(job.tgt ?? "") : minion(event.minion ?? "");
    const fits = (event: Schemas["Event"]) =>
      (chosen?.types.includes(event.type) ?? true) && isAbout(event) && jid(event.jid ?? "") && tag(event.tag ?? "");
    return heard.filter(({ event }) => event.type === "gap" || fits(event));
  };
  return { stream: raw ? rawStream : typedStream, raw, pick };
}
