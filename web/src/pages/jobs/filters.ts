import type { operations } from "../../api/schema.gen";

export type JobFilter = NonNullable<operations["listJobs"]["parameters"]["query"]>;

/** The periods on offer for the parameter `last`. It counts back from now, so a saved link stays current. */
export const periods = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

/** Reads the API's filter from the page's URL. A wrong value is passed on, for the API to name. */
export function filterOf(params: URLSearchParams): JobFilter {
  const text = (name: string) => params.get(name)?.trim() || undefined;
  const fun = text("fun");
  return {
    status: params.getAll("status") as JobFilter["status"],
    kind: text("kind") as JobFilter["kind"],
    fun: fun && !fun.includes("*") ? `*${fun}*` : fun,
    user: text("user"),
    minion: text("minion"),
    parent_jid: text("parent_jid"),
    metadata: params
      .getAll("metadata")
      .map((entry) => entry.trim().replace(/\s*=\s*/, "="))
      .filter(Boolean),
    since: text("last") ?? text("since"),
    until: text("until"),
    housekeeping: params.has("housekeeping") || undefined,
  };
}
