import { useState } from "preact/hooks";
import { Answer } from "../../components/Answer";
import { Button } from "../../components/Button";
import { Async } from "../../components/States";
import { bytes } from "../../lib/format";
import { type Group, useWholeReturn } from "./queries";

/** An answer above this size is fetched only when the user asks for it. */
export const largeBytes = 2_000_000;

/** The answer that a group shares, as its first minion gave it. */
export function GroupAnswer({ jid, group }: { jid: string; group: Group }) {
  const [wanted, setWanted] = useState(group.size <= largeBytes);
  if (!group.omitted) return <Answer of={group.return} />;
  if (wanted) return <WholeAnswer jid={jid} group={group} />;
  return (
    <div class="row">
      <Button onClick={() => setWanted(true)}>Load this answer of {bytes(group.size)}</Button>
    </div>
  );
}

function WholeAnswer({ jid, group }: { jid: string; group: Group }) {
  return <Async query={useWholeReturn(jid, group)}>{(whole) => <Answer of={whole} />}</Async>;
}
