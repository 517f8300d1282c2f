import "./answer.css";
import type { Schemas } from "../api/client";
import { clip, label } from "../lib/format";
import { StateRun } from "./StateRun";
import { Notice } from "./States";
import { Value } from "./Value";

/** What it means that there is no answer to show. */
export const absences: Partial<Record<Schemas["ReturnStatus"], string>> = {
  pending: "No answer yet.",
  no_response: "Did not answer, and nothing says that it got the job.",
  killed: "The job was killed before it answered.",
};

/** One return: why it failed, and its state run or its value. */
export function Answer({ of }: { of: Schemas["Return"] }) {
  const { status, error, value, states, truncated, unconfirmed, withheld } = of;
  const absence = absences[status];
  if (absence) return <p class="muted">{error?.message ?? absence}</p>;
  return (
    <div class="stack">
      {error && !states?.length && (
        <div class="notice" data-tone="bad">
          <div>
            {error.kind !== "retcode" && <strong>{label(error.kind)} </strong>}
            {(error.kind === "retcode" || error.message !== value) && clip(error.message, 600)}
          </div>
        </div>
      )}
      {unconfirmed && (
        <Notice tone="warn">The master did not store this answer, so another minion could have made it up.</Notice>
      )}
      {status === "unknown" && !unconfirmed && (
        <Notice tone="warn">The job may have run, or may yet. Salt does not say how that went.</Notice>
      )}
      {withheld && <Notice tone="warn">This answer holds pillar or secrets that you may not read.</Notice>}
      {truncated && (
        <Notice tone="warn">
          Salt cut this answer, as it is larger than max_event_size on the minion or the master, and no whole copy was
          found.
        </Notice>
      )}
      {states?.length ? (
        <StateRun states={states} />
      ) : (
        <div class="answer-value">
          <Value value={value} />
        </div>
      )}
    </div>
  );
}
