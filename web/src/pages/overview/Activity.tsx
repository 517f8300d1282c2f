import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { Status } from "../../components/Badge";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { count, label } from "../../lib/format";
import { withParams } from "../../lib/location";
import { Chart } from "./Chart";
import type { Period } from "./period";

const readStats = ({ interval, name }: Period, signal: AbortSignal) =>
  body(api.GET("/stats/jobs", { params: { query: { interval, since: name, exact: true } }, signal }));

/** Jobs over time, by outcome. */
export function Activity({ period }: { period: Period }) {
  const query = useQuery({
    queryKey: ["jobs", "stats", period.name],
    queryFn: ({ signal }) => readStats(period, signal),
    placeholderData: keepPreviousData,
    refetchInterval: 60_000,
  });
  return (
    <Card class="activity" flush>
      <Async query={query}>
        {(stats) => (
          <>
            <Totals total={stats.total} last={period.name} />
            {Object.values(stats.total).some(Boolean) ? (
              <Chart buckets={stats.buckets} />
            ) : (
              <Empty title={`No jobs in the last ${period.title}`} />
            )}
          </>
        )}
      </Async>
    </Card>
  );
}

/** The period's sums, which are also the chart's legend. */
function Totals({ total, last }: { total: Schemas["StatusCounts"]; last: string }) {
  const statuses = [
    "succeeded",
    "failed",
    "incomplete",
    "running",
    ...(["killed", "unknown"] as const).filter((status) => total[status] > 0),
  ] as const;
  return (
    <div class="totals">
      <Link href={withParams("/jobs", { last })}>
        <span class="muted">Jobs</span>
        <strong>{count(Object.values(total).reduce((sum, n) => sum + n))}</strong>
      </Link>
      {statuses.map((status) => (
        <Link key={status} href={withParams("/jobs", { status, last })}>
          <Status status={status}>{label(status)}</Status>
          <strong>{count(total[status])}</strong>
        </Link>
      ))}
    </div>
  );
}
