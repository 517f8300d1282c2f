import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { Button, CopyButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time } from "../../components/Time";
import { count, plural } from "../../lib/format";
import { minionPath } from "../../lib/location";
import { type Group, readAllReturns, readReturns } from "./queries";

interface MembersProps {
  jid: string;
  group: Group;
}

/** The minions that share a result. */
export function Members({ jid, group }: MembersProps) {
  const { can } = useMe();
  const [listing, setListing] = useState(false);
  const allIds = async () =>
    (await readAllReturns(jid, { group: group.id, values: false })).map((r) => r.minion).join(",");
  return (
    <div class="members">
      {group.minions.map((id) =>
        can.read_minions ? (
          <Link key={id} href={minionPath(id)} className="member ellipsis">
            {id}
          </Link>
        ) : (
          <span key={id} class="member ellipsis">
            {id}
          </span>
        ),
      )}
      {group.count > group.minions.length && (
        <Button small onClick={() => setListing(true)}>
          All {count(group.count)}
        </Button>
      )}
      <CopyButton small kind="quiet" title="Copy the ids as a list target" text={allIds} />
      {group.count > 1 && group.states_summary && (
        <small class="end">Durations are those of {group.return.minion}</small>
      )}
      {listing && (
        <Dialog title={plural(group.count, "minion")} onClose={() => setListing(false)}>
          <MemberTable jid={jid} group={group} />
        </Dialog>
      )}
    </div>
  );
}

const columns: Column<Schemas["Return"]>[] = [
  { title: "Minion", link: true, cell: (one) => one.minion },
  { title: "Answered", width: 170, right: true, cell: (one) => <Time at={one.returned_at} exact /> },
];

function MemberTable({ jid, group }: MembersProps) {
  const { can } = useMe();
  const { query, items, more } = usePages(["members", jid, group.id, group.count], (cursor, signal) =>
    readReturns(jid, { group: group.id, values: false, limit: 1000, cursor }, signal),
  );
  return (
    <Card flush>
      <Async query={query}>
        {() => (
          <Table
            label="Minions"
            columns={columns}
            rows={items}
            rowKey={(one) => one.minion}
            href={can.read_minions ? (one) => minionPath(one.minion) : undefined}
            more={more}
            empty={<Empty title="They have all answered since" />}
          />
        )}
      </Async>
    </Card>
  );
}
