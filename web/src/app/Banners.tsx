import { useQuery } from "@tanstack/preact-query";
import { api, body } from "../api/client";
import { useMaster } from "../api/health";
import { liveState } from "../api/live";
import { Notice } from "../components/States";
import { count } from "../lib/format";

/** Says when what the pages show may be out of date. */
export function Banners() {
  const live = liveState.useValue();
  const { failure } = useMaster();
  const { data: history } = useQuery({
    queryKey: ["history"],
    queryFn: () => body(api.GET("/stats/history")),
    refetchInterval: (query) => (query.state.data?.current ? 30_000 : 2000),
  });
  if (live === "reconnecting") {
    return (
      <Notice tone="warn" banner>
        The connection to saltgate is lost, so this page may be out of date. Reconnecting…
      </Notice>
    );
  }
  if (failure) {
    return (
      <Notice tone="bad" banner>
        saltgate cannot use the Salt master, so jobs cannot run and this page may be out of date: {failure}
      </Notice>
    );
  }
  if (!history || history.current) return null;
  const reading = !history.error && history.read < history.total;
  return (
    <Notice tone={reading ? "info" : "warn"} banner>
      {reading
        ? `Reading the master's job cache: ${count(history.read)} of ${count(history.total)} jobs. Lists may lack some until then.`
        : `The job history may be incomplete: ${history.error ?? "saltgate has not caught up with the master"}.`}
    </Notice>
  );
}
