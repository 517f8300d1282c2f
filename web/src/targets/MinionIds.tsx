import "./targets.css";
import { useState } from "preact/hooks";
import type { Tone } from "../components/Badge";
import { Button, CopyButton } from "../components/Button";
import { count } from "../lib/format";

const first = 60;

/** Any number of minions' ids, of which the first few are shown at once. */
export function MinionIds({ label, ids, tone }: { label: string; ids: string[]; tone?: Tone }) {
  const [limit, setLimit] = useState(first);
  return (
    <div class="minion-ids">
      <ul aria-label={label} data-tone={tone}>
        {ids.slice(0, limit).map((id, i) => (
          <li key={i}>{id}</li>
        ))}
      </ul>
      {ids.length > limit && (
        <div class="row">
          <Button small onClick={() => setLimit(limit * 5)}>
            {count(ids.length - limit)} more
          </Button>
          <CopyButton small kind="quiet" text={() => ids.join("\n")}>
            Copy all
          </CopyButton>
        </div>
      )}
    </div>
  );
}
