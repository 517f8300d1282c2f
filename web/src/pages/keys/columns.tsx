import { Ban, Check, Trash2 } from "lucide-preact";
import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { Status } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Id } from "../../components/Id";
import type { Column } from "../../components/Table";
import { label } from "../../lib/format";
import { minionPath } from "../../lib/location";
import { actionsOn, type Decision, type Key } from "./actions";

const icons = { accept: Check, reject: Ban, delete: Trash2 };

export function columnsFor(can: Schemas["Permissions"], ask: (decision: Decision) => void): Column<Key>[] {
  const name = ({ id, status }: Key) => (
    <span class="fun key-id" title={id}>
      {status === "accepted" && can.read_minions ? (
        <Link href={minionPath(id)} aria-label={id}>
          <Id id={id} />
        </Link>
      ) : (
        <Id id={id} />
      )}
    </span>
  );
  const fingerprint = ({ fingerprint }: Key) => (
    <span class="key-fingerprint" title={fingerprint ?? undefined}>
      {fingerprint ?? "The key cannot be read"}
    </span>
  );
  const buttons = (key: Key) =>
    actionsOn(key, can).map((action) => (
      <Button
        key={action}
        small
        kind={action === "accept" ? undefined : "quiet"}
        icon={icons[action]}
        title={`${label(action)} ${key.id}`}
        onClick={() => ask({ action, keys: [key] })}
      />
    ));
  return [
    { title: "Minion", width: 260, phoneWidth: 136, cell: name },
    { title: "Status", width: 104, cell: ({ status }) => <Status status={status} /> },
    { title: "Fingerprint", phoneWidth: 0, cell: fingerprint },
    ...(can.accept_keys || can.reject_keys || can.delete_keys
      ? [{ title: "Actions", width: 104, right: true, cell: buttons }]
      : []),
  ];
}
