import { useQuery } from "@tanstack/preact-query";
import { KeyRound } from "lucide-preact";
import { Link } from "wouter-preact";
import { api, body } from "../../api/client";
import { Id } from "../../components/Id";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { count } from "../../lib/format";

const pendingKeys = "/keys?status=pending";

export function KeysWaiting() {
  const query = useQuery({
    queryKey: ["keys", "waiting"],
    queryFn: ({ signal }) => body(api.GET("/keys", { params: { query: { status: "pending", limit: 4 } }, signal })),
  });
  return (
    <Card title="Keys waiting" actions={<Link href={pendingKeys}>Review</Link>} flush>
      <Async query={query}>
        {({ items, counts }) => (
          <>
            {items.length === 0 && <p class="card-body muted">No key waits for a decision.</p>}
            {items.map(({ id, fingerprint }) => (
              <Link key={id} href={pendingKeys} className="overview-row waiting-key">
                <KeyRound size={14} class="muted" />
                <span class="ellipsis">
                  <Id id={id} />
                </span>
                <span class="mono muted">{fingerprint && `${fingerprint.slice(0, 11)}…`}</span>
              </Link>
            ))}
            {counts.pending > items.length && (
              <p class="card-body muted">And {count(counts.pending - items.length)} more</p>
            )}
          </>
        )}
      </Async>
    </Card>
  );
}
