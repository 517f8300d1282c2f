import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";

export type Job = Schemas["Job"];
export type Group = Schemas["ReturnGroup"];
export type GroupFilter = { status?: Schemas["ReturnStatus"]; minion?: string };

/** A running job is asked for each second. One with silent minions is asked now and then, as they may still answer. */
export const useJob = (jid: string) =>
  useQuery({
    queryKey: ["jobs", "one", jid],
    queryFn: ({ signal }) => body(api.GET("/jobs/{jid}", { params: { path: { jid } }, signal })),
    refetchInterval: ({ state: { data } }) =>
      data?.status === "running" ? 1000 : !!(data?.counts.no_response || data?.counts.unknown) && 5000,
  });

/** Changes whenever a job's returns have. */
const versionOf = (job: Job) => JSON.stringify([job.status, job.counts]);

/** What the user may do with a job. That does not change while it runs. */
export const useActions = (job: Job) =>
  useQuery({
    queryKey: ["job-actions", job.jid, job.status === "running" || versionOf(job)],
    queryFn: ({ signal }) => body(api.GET("/jobs/{jid}/actions", { params: { path: { jid: job.jid } }, signal })),
  });

/** A job's returns, grouped by result. They are read again when the job has changed, one read at a time. */
export function useGroups(job: Job, filter: GroupFilter = {}, limit = 200) {
  const path = { jid: job.jid };
  const version = versionOf(job);
  const pages = usePages(["groups", job.jid, filter, limit], async (cursor, signal) => {
    const params = { path, query: { ...filter, limit: cursor ? 500 : limit, cursor } };
    const call = api.GET("/jobs/{jid}/groups", { params, signal });
    return { ...(await body(call)), version };
  });
  const { data, isFetching, isError, refetch } = pages.query;
  const behind = data !== undefined && data.pages[0]?.version !== version && !isFetching;
  useEffect(() => {
    if (!behind) return;
    const timer = setTimeout(() => refetch({ cancelRefetch: false }), isError ? 3000 : 0);
    return () => clearTimeout(timer);
  }, [behind, isError, data]);
  // Scrolling goes before reading again, which hardly pauses while a large job runs.
  const { hasNextPage, isRefetching, isPlaceholderData, fetchNextPage } = pages.query;
  return hasNextPage && isRefetching && !isPlaceholderData ? { ...pages, more: () => void fetchNextPage() } : pages;
}

/** The whole return of a group's first minion, which the list leaves out when it is large. */
export const useWholeReturn = (jid: string, { id, return: { minion } }: Group) =>
  useQuery({
    queryKey: ["return", jid, id],
    queryFn: ({ signal }) =>
      body(api.GET("/jobs/{jid}/returns/{minion}", { params: { path: { jid, minion } }, signal })),
    staleTime: "static",
    gcTime: 30_000,
  });

/** The jobs that an orchestration started, in the order in which it did. */
export const useChildren = (job: Job) =>
  useQuery({
    queryKey: ["jobs", "children", job.jid],
    queryFn: ({ signal }) => body(api.GET("/jobs", { params: { query: { parent_jid: job.jid, limit: 200 } }, signal })),
    select: ({ items, next_cursor }) => ({ jobs: items.toReversed(), partial: next_cursor !== null }),
  });

type ReturnQuery = { group?: string; values?: boolean; limit: number; cursor?: string };

export const readReturns = (jid: string, query: ReturnQuery, signal?: AbortSignal) =>
  body(api.GET("/jobs/{jid}/returns", { params: { path: { jid }, query }, signal }));

export async function readAllReturns(jid: string, query: Omit<ReturnQuery, "limit"> = {}) {
  const all: Schemas["Return"][] = [];
  let cursor: string | undefined;
  do {
    const page = await readReturns(jid, { ...query, limit: 1000, cursor });
    all.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return all;
}
