import { ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import type { Schemas } from "../api/client";
import { entriesOf, mapOf } from "../lib/exact";
import { clip, count, duration } from "../lib/format";
import { isCollection, isEmpty } from "../lib/json";
import { jobPath } from "../lib/location";
import { Status } from "./Badge";
import { Button } from "./Button";
import { Segmented } from "./Fields";
import { Text } from "./Text";
import { Value } from "./Value";

type State = Schemas["State"];

const views = {
  All: () => true,
  Changes: ({ status }: State) => status === "changed" || status === "would_change",
  Failures: ({ status }: State) => status === "failed" || status === "skipped",
};
type View = keyof typeof views;

/** A run of up to this many states is shown whole. */
const short = 8;
const mostOpen = 20;
const step = 100;

/** A state run in its order, with each state's duration and changes. A long one starts with only what went wrong. */
export function StateRun({ states }: { states: State[] }) {
  const long = states.length > short;
  const [view, setView] = useState<View>(
    (long && (["Failures", "Changes"] as const).find((name) => states.some(views[name]))) || "All",
  );
  const [limit, setLimit] = useState(step);
  const shown = states.map((state, order) => ({ state, order })).filter(({ state }) => views[view](state));
  const longest = states.reduce((most, state) => Math.max(most, state.duration_ms ?? 0), 1);
  const options = Object.entries(views).map(
    ([name, fits]) => [name as View, `${name} ${count(states.filter(fits).length)}`] as const,
  );
  return (
    <>
      {long && <Segmented label="States to show" options={options} value={view} onChange={setView} />}
      <ol class="states" aria-label="States">
        {shown.slice(0, limit).map(({ state, order }, i) => (
          <StateRow key={order} state={state} longest={longest} startsOpen={state.status !== "ok" && i < mostOpen} />
        ))}
      </ol>
      {shown.length > limit && <Button onClick={() => setLimit(limit * 2)}>Show more of {count(shown.length)}</Button>}
    </>
  );
}

function StateRow({ state, longest, startsOpen }: { state: State; longest: number; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  const { id, name, fun, sls, status, duration_ms } = state;
  return (
    <li>
      <button type="button" class="state-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight size={14} class="chevron" />
        <Status status={status}>{status === "ok" ? "Unchanged" : undefined}</Status>
        <span class="ellipsis mono">
          <bdi>{clip(id, 200)}</bdi> <span class="muted">{clip(name === id ? fun : `${fun} ${name}`, 200)}</span>
        </span>
        <small class="ellipsis right">{sls && `in ${clip(sls, 200)}`}</small>
        <span class="state-bar">
          <i style={{ width: `${(100 * (duration_ms ?? 0)) / longest}%` }} />
        </span>
        <span class="muted right">{duration_ms !== null && duration(duration_ms)}</span>
      </button>
      {open && <StateDetail {...state} />}
    </li>
  );
}

function StateDetail({ comment, changes, jid }: State) {
  const entries = isCollection(changes) ? entriesOf(changes) : [];
  const diff = entries.find(([key]) => key === "diff")?.[1];
  const others = typeof diff === "string" ? mapOf(entries.filter(([key]) => key !== "diff")) : changes;
  return (
    <div class="state-detail">
      {comment && <Text text={comment} />}
      {typeof diff === "string" && <Text text={diff} fileName="changes.diff" />}
      {/* The changes of an orchestration's step repeat its job's returns. */}
      {!isEmpty(others) && <Value value={{ changes: others }} folded={jid !== null} />}
      {jid && (
        <p>
          <Link href={jobPath(jid)}>Job {clip(jid, 40)}</Link>
        </p>
      )}
    </div>
  );
}
