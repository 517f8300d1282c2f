import { useQuery } from "@tanstack/preact-query";
import { Link } from "wouter-preact";
import { api, body } from "../../api/client";
import { Id } from "../../components/Id";
import { Card } from "../../components/Page";
import { Time } from "../../components/Time";
import { minionPath } from "../../lib/location";

/** Names the minions whose last highstate is too long ago. It is absent while there are none. */
export function Overdue() {
  const { data } = useQuery({
    queryKey: ["minions", "overdue"],
    queryFn: ({ signal }) =>
      body(api.GET("/minions", { params: { query: { highstate_overdue: true, grains: ["id"], limit: 5 } }, signal })),
    // No event tells that a highstate has become overdue.
    refetchInterval: 60_000,
  });
  if (!data?.items.length) return null;
  return (
    <Card title="Highstate overdue" actions={<Link href="/minions?overdue=true">All overdue minions</Link>} flush>
      {data.items.map(({ id, last_highstate }) => (
        <Link key={id} href={minionPath(id)} className="overview-row overdue-minion">
          <span class="ellipsis">
            <Id id={id} />
          </span>
          <span class="muted">
            Last run <Time at={last_highstate?.time} />
          </span>
        </Link>
      ))}
    </Card>
  );
}
