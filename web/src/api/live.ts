import { useEffect } from "preact/hooks";
import { createStore } from "../lib/store";
import type { Schemas } from "./client";
import { queryClient } from "./queries";
import { openStream, type StreamState } from "./stream";

/**
 * The queries that each event makes stale, by the first word of their keys. Returns are left out of the shared stream,
 * since they can be many and large: a page polls for as long as it shows a running job.
 */
const staleAfter: Partial<Record<Schemas["EventType"], string[]>> = {
  job_started: ["jobs", "rollouts"],
  job_ended: ["jobs", "rollouts", "minions"],
  key: ["keys", "minions"],
  minion: ["minions"],
  file_changed: ["files"],
};

const refreshEveryMs = 1000;

export const liveState = createStore<StreamState>("connecting");

/** Reads stale queries again, one round at a time, so that a storm of events costs no more than a trickle. */
function createRefresher() {
  const stale = new Set<unknown>();
  let everything = false;
  let busy = false;
  const drain = async () => {
    busy = true;
    while (everything || stale.size) {
      const roots = everything ? null : new Set(stale);
      everything = false;
      stale.clear();
      const filter = { predicate: (query: { queryKey: readonly unknown[] }) => roots?.has(query.queryKey[0]) ?? true };
      // A read that is under way may have begun before the event, so it gets another round.
      const underWay = queryClient.getQueryCache().findAll({ ...filter, fetchStatus: "fetching", type: "active" });
      await Promise.allSettled(underWay.map((query) => query.promise));
      await queryClient.invalidateQueries(filter, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, refreshEveryMs));
    }
    busy = false;
  };
  return (roots: string[] | undefined) => {
    if (roots) for (const root of roots) stale.add(root);
    else everything = true;
    if (!busy) void drain();
  };
}

const refresh = createRefresher();

const connect = () =>
  openStream({
    types: Object.keys(staleAfter) as Schemas["EventType"][],
    onEvent: (event) => refresh(staleAfter[event.type]),
    onState(state) {
      if (state === "live" && liveState.get() === "reconnecting") refresh(undefined);
      // A page may have read its data just before the stream opened.
      else if (state === "live") setTimeout(refresh, 2 * refreshEveryMs, Object.values(staleAfter).flat());
      liveState.set(state);
    },
  });

/**
 * Keeps every query up to date. A hidden tab stops listening, so that it reads nothing;
 * its queries are read again when it comes back.
 */
export function useLiveUpdates() {
  useEffect(() => {
    let close: (() => void) | undefined;
    const follow = () => {
      close?.();
      close = document.hidden ? undefined : connect();
    };
    follow();
    document.addEventListener("visibilitychange", follow);
    return () => {
      document.removeEventListener("visibilitychange", follow);
      close?.();
    };
  }, []);
}
