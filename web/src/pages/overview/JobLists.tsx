import { useQuery } from "@tanstack/preact-query";
import { CircleCheck } from "lucide-preact";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { JobsTable, pollWhileRunning } from "../../components/JobsTable";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { withParams } from "../../lib/location";

function useLatest(status: Schemas["JobStatus"][], limit: number) {
  return useQuery({
    queryKey: ["jobs", "latest", status],
    queryFn: ({ signal }) => body(api.GET("/jobs", { params: { query: { status, limit } }, signal })),
    refetchInterval: (query) => pollWhileRunning(query.state.data?.items),
  });
}

export function RunningJobs() {
  const query = useLatest(["running"], 5);
  const all = query.data?.next_cursor && <Link href="/jobs?status=running">All running jobs</Link>;
  const empty = <p class="card-body muted">No job is running.</p>;
  return (
    <Card title="Running now" actions={all} flush>
      <Async query={query}>
        {({ items }) => <JobsTable label="Running jobs" jobs={items} without={["user", "started"]} empty={empty} />}
      </Async>
    </Card>
  );
}

export function RecentFailures() {
  const status: Schemas["JobStatus"][] = ["failed", "killed", "incomplete"];
  const query = useLatest(status, 8);
  const empty = <Empty icon={CircleCheck} title="No job in the history has failed" />;
  return (
    <Card title="Recent failures" actions={<Link href={withParams("/jobs", { status })}>All failures</Link>} flush>
      <Async query={query}>
        {({ items }) => <JobsTable label="Failed jobs" jobs={items} without={["user", "took"]} empty={empty} />}
      </Async>
    </Card>
  );
}
