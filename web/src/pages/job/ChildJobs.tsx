import { ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { Status, toneOf } from "../../components/Badge";
import { Call, Elapsed, Outcome, Target } from "../../components/JobsTable";
import { Async } from "../../components/States";
import { count } from "../../lib/format";
import { jobPath, withParams } from "../../lib/location";
import { useGroupRows } from "./GroupRow";
import { type Job, useChildren, useGroups } from "./queries";

/** An orchestration as a tree: each job opens to its results, or to its own jobs if it is an orchestration too. */
export function ChildJobs({ parent }: { parent: Job }) {
  return (
    <Async query={useChildren(parent)}>
      {({ jobs, partial }) => (
        <ul class="job-tree">
          {partial && (
            <li class="card-body">
              <Link href={withParams("/jobs", { parent_jid: parent.jid })}>These are the last; list them all</Link>
            </li>
          )}
          {jobs.map((job) => (
            <Child
              key={job.jid}
              job={job}
              parent={parent}
              first={job === jobs.find(({ status }) => status === "failed")}
            />
          ))}
          {jobs.length === 0 && <li class="card-body muted">It started no jobs.</li>}
        </ul>
      )}
    </Async>
  );
}

/** `first` marks the first job that failed, which starts open. */
function Child({ job, parent, first }: { job: Job; parent: Job; first: boolean }) {
  const [open, setOpen] = useState(first);
  return (
    <li>
      <div class="child-head" data-row>
        <button type="button" aria-expanded={open} aria-label={`Results of ${job.fun}`} onClick={() => setOpen(!open)}>
          <ChevronRight size={14} class="chevron" />
          <Status status={job.status} />
        </button>
        <Link href={jobPath(job.jid)} className="ellipsis">
          <Call {...job} />
        </Link>
        <span class="ellipsis">
          <Target {...job} />
        </span>
        <Outcome {...job} />
        <Span job={job} within={parent} />
        <span class="muted right">
          <Elapsed job={job} />
        </span>
      </div>
      {open && (
        <div class="child-body">{job.kind === "local" ? <FirstGroups job={job} /> : <ChildJobs parent={job} />}</div>
      )}
    </li>
  );
}

/** Where a job lies in its orchestration's time. */
function Span({ job, within }: { job: Job; within: Job }) {
  const time = (at: string | null) => Date.parse(at ?? "");
  const start = time(within.started_at);
  const share = (at: string | null) => (100 * (time(at) - start)) / (time(within.ended_at) - start);
  const [from, to] = [share(job.started_at), share(job.ended_at)];
  return (
    <span class="span">
      {to >= from && <i data-tone={toneOf(job.status)} style={{ marginLeft: `${from}%`, width: `${to - from}%` }} />}
    </span>
  );
}

function FirstGroups({ job }: { job: Job }) {
  const { query, items } = useGroups(job, {}, 10);
  const row = useGroupRows(job.jid, items);
  const total = query.data?.pages[0]?.total ?? 0;
  return (
    <Async query={query}>
      {() => (
        <>
          {items.map(row)}
          {total > items.length && (
            <div class="card-body">
              <Link href={jobPath(job.jid)}>All {count(total)} distinct results</Link>
            </div>
          )}
        </>
      )}
    </Async>
  );
}
