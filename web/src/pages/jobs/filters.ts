import type { operations } from "../../api/schema.gen";

export type JobFilter = NonNullable<operations["listJobs"]["parameters"]["query"]>;

const hour = 3_600_000;

/** The periods that the parameter `last` can name. It counts back from now, so a saved link stays current. */
export const periods: Record<string, { title: string; ms: number }> = {
  "1h": { title: "Last hour", ms: hour },
  "24h": { title: "Last 24 hours", ms: 24 * hour },
  "7d": { title: "Last 7 days", ms: 7 * 24 * hour },
  "30d": { title: "Last 30 days", ms: 30 * 24 * hour },
};

/** Reads the API's filter from the page's URL. A wrong value is passed on, for the API to name. */
export function filterOf(params: URLSearchParams): JobFilter {
  const text = (name: string) => params.get(name)?.trim() || undefined;
  const period = periods[params.get("last") ?? ""];
  return {
    status: params.getAll("status") as JobFilter["status"],
    kind: text("kind") as JobFilter["kind"],
    fun: text("fun"),
    user: text("user"),
    minion: text("minion"),
    parent_jid: text("parent_jid"),
    metadata: params.getAll("metadata"),
    since: period?.ms ? new Date(Date.now() - period.ms).toISOString() : text("since"),
    until: text("until"),
    housekeeping: params.has("housekeeping") || undefined,
  };
}
