import { useQuery } from "@tanstack/preact-query";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { Answer, absences } from "../../components/Answer";
import { Status } from "../../components/Badge";
import { Call } from "../../components/JobsTable";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { Time } from "../../components/Time";
import { jobPath } from "../../lib/location";

const runsStates = /(^|,)state\.(apply|highstate|sls|sls_id|single|top|high|test|template|template_str)(,|$)/;

/** The latest job that ran states on the minion, and which it answered. */
async function lastStateRun(minion: string, signal: AbortSignal) {
  const { items } = await body(api.GET("/jobs", { params: { query: { minion, fun: "*state.*", limit: 20 } }, signal }));
  for (const job of items.filter(({ fun }) => runsStates.test(fun ?? ""))) {
    const params = { path: { jid: job.jid, minion } };
    const answer = await body(api.GET("/jobs/{jid}/returns/{minion}", { params, signal }));
    const unanswered = absences[answer.status] || (answer.status === "unknown" && answer.value === null);
    if (!unanswered) return { job, answer };
  }
  return null;
}

export function LastStateRun({ minion: { id, last_seen } }: { minion: Schemas["Minion"] }) {
  const query = useQuery({
    queryKey: ["last-state-run", id, last_seen],
    queryFn: ({ signal }) => lastStateRun(id, signal),
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });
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
            <Empty title="No state run to show">It has answered none of the recent ones that you may read.</Empty>
          )
        }
      </Async>
    </Card>
  );
}
