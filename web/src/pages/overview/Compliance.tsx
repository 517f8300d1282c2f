import { useQuery } from "@tanstack/preact-query";
import { Lock } from "lucide-preact";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { Status } from "../../components/Badge";
import { Meter } from "../../components/Meter";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { count, plural } from "../../lib/format";

const meanings = {
  compliant: "Every state holds",
  drifted: "A dry run found changes",
  failed: "A state failed",
  unknown: "No highstate is known",
} as const;

/** The fleet by each minion's last highstate. */
export function Compliance() {
  const query = useQuery({
    queryKey: ["minions", "compliance"],
    queryFn: ({ signal }) => body(api.GET("/stats/minions", { signal })),
  });
  return (
    <Card title="Fleet compliance" actions={<Link href="/minions">All minions</Link>} flush>
      <Async query={query}>
        {(stats) => (stats.total ? <Breakdown {...stats} /> : <Empty title="No minions yet" />)}
      </Async>
    </Card>
  );
}

function Breakdown(stats: Schemas["MinionStats"]) {
  const hidden = stats.highstates_hidden;
  const total = stats.total - hidden;
  const compliance = { ...stats.compliance, unknown: stats.compliance.unknown - hidden };
  const silent = <Share status="silent" meaning="Left a job unanswered" minions={stats.silent} filter="silent=true" />;
  if (total === 0) {
    return (
      <>
        <Empty icon={Lock} title={`You may not see the highstates of your ${plural(hidden, "minion")}`} />
        {silent}
      </>
    );
  }
  return (
    <>
      <div class="card-body stack">
        <p class="figure">
          <strong>{Math.floor((100 * compliance.compliant) / total)}%</strong>
          <span class="muted">of {plural(total, "minion")} are compliant</span>
        </p>
        <Meter parts={compliance} large />
        {hidden > 0 && <small>You may not see the highstates of {count(hidden)} more.</small>}
      </div>
      {Object.entries(meanings).map(([status, meaning]) => (
        <Share
          key={status}
          status={status}
          meaning={meaning}
          minions={compliance[status as keyof typeof meanings]}
          filter={`compliance=${status}`}
        />
      ))}
      {silent}
    </>
  );
}

function Share({
  status,
  meaning,
  minions,
  filter,
}: {
  status: string;
  meaning: string;
  minions: number;
  filter: string;
}) {
  return (
    <Link href={`/minions?${filter}`} className="overview-row">
      <Status status={status} />
      <small class="ellipsis">{meaning}</small>
      <strong>{count(minions)}</strong>
    </Link>
  );
}
