import { useQuery } from "@tanstack/preact-query";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { Badge, Status } from "../../components/Badge";
import { Dialog } from "../../components/Dialog";
import { Facts } from "../../components/Page";
import { Async } from "../../components/States";
import { Time } from "../../components/Time";
import { Value } from "../../components/Value";
import { clip, label, plural } from "../../lib/format";
import { isEmpty } from "../../lib/json";
import { jobPath, rolloutPath } from "../../lib/location";
import { MinionIds } from "../../targets/MinionIds";

export function RecordDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useQuery({
    queryKey: ["audit", "one", id],
    queryFn: ({ signal }) => body(api.GET("/audit/{id}", { params: { path: { id } }, signal })),
  });
  return (
    <Dialog title={query.data ? label(query.data.action) : "Audit record"} onClose={onClose}>
      <Async query={query}>{(record) => <Details record={record} />}</Async>
    </Dialog>
  );
}

function Details({ record }: { record: Schemas["AuditRecord"] }) {
  const { action, subject, tgt, jid, arg, minions } = record;
  const facts = {
    Outcome: <Status status={record.outcome} />,
    Cause: record.code && <code>{record.code}</code>,
    Time: <Time at={record.time} exact />,
    User: record.user,
    Via: record.via,
    Address: record.address,
    Subject:
      subject &&
      (action.startsWith("rollout") ? <Link href={rolloutPath(subject)}>{subject}</Link> : <code>{subject}</code>),
    Target: tgt && (
      <>
        <code>{clip(tgt, 400)}</code> <Badge>{record.tgt_type}</Badge>
      </>
    ),
    Job: jid && <Link href={jobPath(jid)}>{jid}</Link>,
  };
  return (
    <div class="stack">
      <Facts facts={facts} />
      {!isEmpty(arg) && <Facts facts={{ Arguments: <Value value={arg} /> }} />}
      {minions.length > 0 && (
        <Facts facts={{ [plural(minions.length, "minion")]: <MinionIds label="Minions" ids={minions} /> }} />
      )}
    </div>
  );
}
