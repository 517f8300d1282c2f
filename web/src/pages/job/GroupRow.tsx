import { ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { absences } from "../../components/Answer";
import { Badge, Status, toneOf } from "../../components/Badge";
import { bytes, clip, count, plural } from "../../lib/format";
import { GroupAnswer, largeBytes } from "./GroupAnswer";
import { Members } from "./Members";
import type { Group } from "./queries";

/** The first row starts open if it is a failure or all that there is, unless its head already tells everything. */
function startsOpen(group: Group, all: Group[]): boolean {
  const { status } = group.return;
  return group === all[0] && !absences[status] && (status === "failed" || all.length === 1);
}

/** Gives a function that renders a list's rows. Rows leave the page as it scrolls, so it remembers which are open. */
export function useGroupRows(jid: string, all: Group[], part?: string) {
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  return (group: Group) => (
    <GroupRow
      key={group.id}
      jid={jid}
      group={group}
      part={part}
      open={toggled[group.id] ?? startsOpen(group, all)}
      onToggle={(open) => setToggled({ ...toggled, [group.id]: open })}
    />
  );
}

interface GroupRowProps {
  jid: string;
  group: Group;
  part?: string;
  open: boolean;
  onToggle: (open: boolean) => void;
}

function GroupRow({ jid, group, part, open, onToggle }: GroupRowProps) {
  return (
    <div class="group">
      <button type="button" class="group-head" aria-expanded={open} onClick={() => onToggle(!open)}>
        <ChevronRight size={14} class="chevron" />
        <Status status={group.return.status} />
        <span class="ellipsis group-who">
          {group.count > 1 && <strong>{plural(group.count, "minion")} </strong>}
          <bdi class={group.count > 1 ? "muted" : "fun"}>{group.minions.slice(0, 6).join(", ")}</bdi>
        </span>
        <span class="ellipsis group-gist">
          <Gist group={group} />
        </span>
      </button>
      {open && (
        <div class="group-body stack">
          <Members jid={jid} group={group} part={part} />
          <GroupAnswer jid={jid} group={group} />
        </div>
      )}
    </div>
  );
}

const stateWords = { failed: "failed", skipped: "skipped", changed: "changed", would_change: "would change" } as const;

/** A result in one line. */
function Gist({ group: { return: sample, states_summary: states, preview, size } }: { group: Group }) {
  if (states) {
    const notable = (Object.keys(stateWords) as (keyof typeof stateWords)[]).filter((status) => states[status] > 0);
    return (
      <>
        {notable.map((status) => (
          <Badge key={status} tone={toneOf(status)}>
            {count(states[status])} {stateWords[status]}
          </Badge>
        ))}
        {states.ok > 0 && <Badge>{count(states.ok)} unchanged</Badge>}
        <span class="muted">{clip(sample.error?.message ?? "", 200)}</span>
      </>
    );
  }
  const absence = absences[sample.status];
  if (absence) return <span class="muted">{sample.error?.message ?? absence}</span>;
  return (
    <>
      {size > largeBytes && <Badge>{bytes(size)}</Badge>}
      <code>{preview}</code>
    </>
  );
}
