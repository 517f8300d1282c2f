import { ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { useMe } from "../../api/session";
import { Status } from "../../components/Badge";
import { CopyButton } from "../../components/Button";
import { Value } from "../../components/Value";
import { clip, label, plural, timestamp } from "../../lib/format";
import { inline, pretty } from "../../lib/json";
import { jobPath, minionPath } from "../../lib/location";

type Event = Schemas["Event"];

const gapCauses: Record<Schemas["GapCause"], string> = {
  unknown_id: "saltgate has restarted",
  too_old: "the connection was down for too long",
  bus_lost: "the master's event bus cannot be heard",
  failover: "another replica has taken over the stream",
  overload: "saltgate could not keep up",
};

const onWhom = (job: Schemas["Job"]) =>
  `on ${job.kind === "local" ? job.tgt : "the master"}${job.user ? `, by ${job.user}` : ""}`;

/** An event on one line: what happened, to what, and more about it. */
function summaryOf(event: Event): [status: ComponentChildren, subject: string, detail?: string] {
  const { job, return: answer, file, key, activity, gap, minion } = event;
  const mark = (status: string, text: string) => <Status status={status}>{text}</Status>;
  if (job && event.type === "job_started") return [mark("pending", "Job started"), job.fun ?? job.jid, onWhom(job)];
  if (job) return [mark(job.status, `Job ${job.status}`), job.fun ?? job.jid, onWhom(job)];
  if (answer) {
    const detail =
      answer.error?.message ?? (answer.states ? plural(answer.states.length, "state") : inline(answer.value));
    return [mark(answer.status, "Return"), answer.minion, detail];
  }
  if (file) return [mark("changed", `File ${file.action}`), file.path || "Many files", `in ${file.saltenv}`];
  if (key) return [mark(key, `Key ${key}`), minion ?? ""];
  if (activity) return [mark(activity === "lost" ? "silent" : "", label(activity)), minion ?? ""];
  if (gap) return [mark("incomplete", "Gap"), "Events may be missing here:", gapCauses[gap]];
  return [null, event.tag ?? "", inline(event.data)];
}

export function EventRow({ event, open, onToggle }: { event: Event; open: boolean; onToggle: () => void }) {
  const [status, subject, detail = ""] = summaryOf(event);
  return (
    <div class="event">
      <button type="button" aria-expanded={open} onClick={onToggle}>
        <ChevronRight size={12} class="chevron" />
        <time class="muted" dateTime={event.time}>
          {timestamp(event.time).slice(11)}
        </time>
        {status}
        <span class="ellipsis">
          <span class="fun">{clip(subject, 200)}</span> <span class="muted mono">{clip(detail, 240)}</span>
        </span>
      </button>
      {open && <Details event={event} />}
    </div>
  );
}

function Details({ event }: { event: Event }) {
  const { can } = useMe();
  const isAccepted = event.type !== "key" && event.minion !== "(master)";
  return (
    <div class="stack">
      <div class="row">
        <CopyButton small text={() => pretty(event)}>
          Copy as JSON
        </CopyButton>
        {event.jid && <Link href={jobPath(event.jid)}>Open the job</Link>}
        {event.minion && isAccepted && can.read_minions && <Link href={minionPath(event.minion)}>Open the minion</Link>}
      </div>
      <Value value={event} />
    </div>
  );
}
