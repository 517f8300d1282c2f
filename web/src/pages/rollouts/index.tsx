import { Layers } from "lucide-preact";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { Status } from "../../components/Badge";
import { LinkButton } from "../../components/Button";
import { Call, Outcome } from "../../components/JobsTable";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time } from "../../components/Time";
import { clip, count } from "../../lib/format";
import { rolloutPath } from "../../lib/location";

type Rollout = Schemas["RolloutSummary"];

const columns: Column<Rollout>[] = [
  { title: "Status", width: 124, cell: ({ status }) => <Status status={status} /> },
  { title: "Function", link: true, cell: (rollout) => <Call {...rollout} jid={rollout.id} /> },
  { title: "Target", phoneWidth: 0, cell: ({ tgt }) => <span class="mono">{clip(tgt, 160)}</span> },
  { title: "Succeeded", width: 170, phoneWidth: 0, cell: (rollout) => <Outcome {...rollout} /> },
  { title: "Wave size", width: 90, phoneWidth: 0, cell: ({ batch_size }) => count(batch_size) },
  { title: "User", width: 110, phoneWidth: 0, cell: ({ user }) => user },
  { title: "Started", width: 104, phoneWidth: 96, right: true, cell: ({ started_at }) => <Time at={started_at} /> },
];

export default function Rollouts() {
  const { can } = useMe();
  const { query, items, more } = usePages(
    ["rollouts", "list"],
    (cursor, signal) => body(api.GET("/rollouts", { params: { query: { cursor } }, signal })),
    { poll: (rollouts) => rollouts.some(({ status }) => status === "running") && 2000 },
  );
  const start = can.run_rollouts && (
    <LinkButton href="/run?waves=true" kind="primary" icon={Layers}>
      Start a rollout
    </LinkButton>
  );
  const empty = (
    <Empty icon={Layers} title="No rollouts yet">
      A rollout sends a job to a few minions at a time, and stops when too many fail. It goes on after you close this
      page.
    </Empty>
  );
  return (
    <Page title="Rollouts" beside={!can.read_all_jobs && <span class="muted">Only your own</span>} actions={start} fill>
      <Card class="fill" flush>
        <Async query={query}>
          {() => (
            <Table
              label="Rollouts"
              columns={columns}
              rows={items}
              rowKey={({ id }) => id}
              href={({ id }) => rolloutPath(id)}
              more={more}
              empty={empty}
            />
          )}
        </Async>
      </Card>
    </Page>
  );
}
