import { Link } from "wouter-preact";
import { api, body } from "../../api/client";
import { Call } from "../../components/JobsTable";
import { jobPath } from "../../lib/location";
import { AskedList } from "./AskedList";
import { type MinionProps, useAsked } from "./queries";

export function Running({ minion: { id } }: MinionProps) {
  const query = useAsked(["running", id], (signal) =>
    body(api.GET("/minions/{id}/running", { params: { path: { id } }, signal })),
  );
  return (
    <AskedList label="Running jobs" query={query} empty="This minion is running no job">
      {(job) => (
        <div class="row">
          <span class="ellipsis">
            <Call {...job} />
          </span>
          <span class="muted">
            {job.schedule ? `schedule ${job.schedule}` : job.user}
            {job.pid !== null && `, process ${job.pid}`}
          </span>
          {/* The master hears of a scheduled job only when it ends. */}
          {!job.schedule && (
            <Link href={jobPath(job.jid)} className="end">
              Open the job
            </Link>
          )}
        </div>
      )}
    </AskedList>
  );
}
