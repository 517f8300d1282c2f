import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { useResourcesWithIds } from "../../api/resources";
import { useMe } from "../../api/session";
import { Button, CopyButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time } from "../../components/Time";
import { count, plural } from "../../lib/format";
import { minionPath, resourcePath } from "../../lib/location";
import { type Group, readAllReturns } from "./queries";

interface MembersProps {
  jid: string;
  group: Group;
  /** The text that "Find a minion" has narrowed the group by. */
  part?: string;
}

async function readMembers({ jid, group, part = "" }: MembersProps) {
  const all = await readAllReturns(jid, { group: group.id, values: false });
  return all.filter(({ minion }) => minion.toLowerCase().includes(part.toLowerCase()));
}

async function listTarget(members: MembersProps): Promise<string> {
  const ids = (await readMembers(members)).map(({ minion }) => minion);
  if (ids.some((id) => id.includes(",")))
    throw new Error("Nothing was copied: an id has a comma, which a list splits at.");
  return ids.join(",");
}

function Member({ id, resource }: { id: string; resource?: Schemas["Resource"] }) {
  if (!useMe().can.read_minions) return <span class="member ellipsis">{id}</span>;
  return (
    <Link href={resource ? resourcePath(id) : minionPath(id)} className="member ellipsis">
      {id}
      {resource && <span class="muted"> (resource{resource.minion && ` of ${resource.minion}`})</span>}
    </Link>
  );
}

/** The minions and resources that share a result. */
export function Members(members: MembersProps) {
  const { group } = members;
  const { can } = useMe();
  const resources = useResourcesWithIds(group.minions, { enabled: can.read_minions });
  const [listing, setListing] = useState(false);
  return (
    <div class="members">
      {group.minions.map((id) => (
        <Member key={id} id={id} resource={resources.data?.find((resource) => resource.id === id)} />
      ))}
      {group.count > group.minions.length && (
        <Button small onClick={() => setListing(true)}>
          All {count(group.count)}
        </Button>
      )}
      <CopyButton small kind="quiet" title="Copy the ids as a list target" text={() => listTarget(members)} />
      {group.count > 1 && group.states_summary && (
        <small class="end">Durations are those of {group.return.minion}</small>
      )}
      {listing && (
        <Dialog title={plural(group.count, "minion")} onClose={() => setListing(false)}>
          <MemberTable {...members} />
        </Dialog>
      )}
    </div>
  );
}

const columns: Column<Schemas["Return"]>[] = [
  { title: "Minion", link: true, cell: (one) => one.minion },
  { title: "Answered", width: 170, right: true, cell: (one) => <Time at={one.returned_at} exact /> },
];

function MemberTable(members: MembersProps) {
  const { can } = useMe();
  const { jid, group, part } = members;
  const query = useQuery({
    queryKey: ["members", jid, group.id, group.count, part],
    queryFn: () => readMembers(members),
  });
  return (
    <Card flush>
      <Async query={query}>
        {(items) => (
          <Table
            label="Minions"
            columns={columns}
            rows={items}
            rowKey={(one) => one.minion}
            href={can.read_minions ? (one) => minionPath(one.minion) : undefined}
            empty={<Empty title="They have all answered since" />}
          />
        )}
      </Async>
    </Card>
  );
}
