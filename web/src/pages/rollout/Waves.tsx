import type { Schemas } from "../../api/client";
import { Status } from "../../components/Badge";
import { Outcome } from "../../components/JobsTable";
import { Card } from "../../components/Page";
import { type Column, Table } from "../../components/Table";
import { clip } from "../../lib/format";
import { jobPath } from "../../lib/location";

/** A wave that has been sent, or one that is still to come. */
type Row = Pick<Schemas["Wave"], "number" | "minions"> & Partial<Schemas["Wave"]> & { next?: boolean };

function rowsOf({ waves, not_started, batch_size, status, pause }: Schemas["Rollout"]): Row[] {
  const pausing = status === "running" && pause > 0 && waves.length > 0 && waves.at(-1)?.status !== "running";
  const coming = Array.from({ length: Math.ceil(not_started.length / batch_size) }, (_, i) => ({
    number: waves.length + i + 1,
    next: pausing && i === 0,
    minions: not_started.slice(i * batch_size, (i + 1) * batch_size),
  }));
  return [...waves, ...coming];
}

const columns: Column<Row>[] = [
  { title: "Wave", width: 100, phoneWidth: 84, link: true, cell: ({ number }) => `Wave ${number}` },
  {
    title: "Status",
    width: 144,
    cell: ({ status, next }) =>
      next ? <Status status="pending">After the pause</Status> : <Status status={status ?? "not_started"} />,
  },
  { title: "Succeeded", width: 170, phoneWidth: 0, cell: ({ counts }) => counts && <Outcome counts={counts} /> },
  {
    title: "Minions",
    cell: ({ minions, status }) => (
      <span class={status ? "mono" : "mono muted"}>{clip(minions.slice(0, 100).join(", "), 300)}</span>
    ),
  },
];

export function Waves({ rollout }: { rollout: Schemas["Rollout"] }) {
  return (
    <Card class="fill" flush>
      <Table
        label="Waves"
        columns={columns}
        rows={rowsOf(rollout)}
        rowKey={({ number }) => String(number)}
        href={({ jid }) => (jid ? jobPath(jid) : "")}
        empty={null}
      />
    </Card>
  );
}
