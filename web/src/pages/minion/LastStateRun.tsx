import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { Link } from "wouter-preact";
import { api, body } from "../../api/client";
import { Answer } from "../../components/Answer";
import { Status } from "../../components/Badge";
import { Call } from "../../components/JobsTable";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { Time } from "../../components/Time";
import { jobPath } from "../../lib/location";
import type { MinionProps } from "./queries";

const runsStates = /(^|,)state\.(apply|highstate|sls|sls_id|single|top|high|test|template|template_str)(,|$)/;

/** The latest state run in which the minion has a status. */
async function lastWith(minion: string, minion_status: "succeeded" | "failed", signal: AbortSignal) {
  let cursor: string | undefined;
  do {
    const query = { minion, minion_status, fun: "state.*", limit: 50, cursor };
    const page = await body(api.GET("/jobs", { params: { query }, signal }));
    const found = page.items.find(({ fun }) => runsStates.test(fun ?? ""));
    if (found) return [found];
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return [];
}

/** The latest job that ran states on the minion, and which it answered. */
async function lastStateRun(minion: string, signal: AbortSignal) {
  const found = await Promise.all([lastWith(minion, "succeeded", signal), lastWith(minion, "failed", signal)]);
  const [job] = found.flat().sort((a, b) => Date.parse(b.started_at ?? "") - Date.parse(a.started_at ?? ""));
  if (!job) return null;
  const params = { path: { jid: job.jid, minion } };
  return { job, answer: await body(api.GET("/jobs/{jid}/returns/{minion}", { params, signal })) };
}

export function LastStateRun({ minion: { id, last_seen } }: MinionProps) {
  const query = useQuery({
    queryKey: ["last-state-run", id],
    queryFn: ({ signal }) => lastStateRun(id, signal),
    gcTime: 0,
  });
  // A run can be large, so it is read again only when the minion has been heard from.
  useEffect(() => void query.refetch({ cancelRefetch: false }), [last_seen]);
  return (
    <Card flush class="minion-panel">
      <Async query={query}>
        {(run) =>
          run ? (
            <>
              <div class="card-head">
                <Status status={run.answer.status} />
                <span class="ellipsis">
                  <Call {...run.job} />
                </span>
                <Link href={jobPath(run.job.jid)} className="end">
                  Job of <Time at={run.job.started_at} exact />
                </Link>
              </div>
              <div class="card-body">
                <Answer key={run.job.jid} of={run.answer} />
              </div>
            </>
          ) : (
            <Empty title="No state run to show">It has answered none that you may read.</Empty>
          )
        }
      </Async>
    </Card>
  );
}
