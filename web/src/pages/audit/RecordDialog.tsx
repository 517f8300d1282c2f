import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { Badge, Status } from "../../components/Badge";
import { Dialog } from "../../components/Dialog";
import { Facts } from "../../components/Page";
import { Time } from "../../components/Time";
import { Value } from "../../components/Value";
import { clip, label, plural } from "../../lib/format";
import { isEmpty } from "../../lib/json";
import { jobPath, rolloutPath } from "../../lib/location";
import { MinionIds } from "../../targets/MinionIds";

export function RecordDialog({ record, onClose }: { record: Schemas["AuditRecord"]; onClose: () => void }) {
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
    <Dialog title={label(action)} onClose={onClose}>
      <div class="stack">
        <Facts facts={facts} />
        {!isEmpty(arg) && <Facts facts={{ Arguments: <Value value={arg} /> }} />}
        {minions.length > 0 && (
          <Facts facts={{ [plural(minions.length, "minion")]: <MinionIds label="Minions" ids={minions} /> }} />
        )}
      </div>
    </Dialog>
  );
}
