import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import type { Schemas } from "../api/client";
import { entriesOf } from "../lib/exact";
import { clip, count, duration } from "../lib/format";
import { useNow } from "../lib/hooks";
import { inline, isCollection } from "../lib/json";
import { jobPath } from "../lib/location";
import { Badge, Status } from "./Badge";
import { OutOfDate } from "./Freshness";
import { Meter } from "./Meter";
import { type Column, Table } from "./Table";
import { Time, Unknown } from "./Time";

type Job = Schemas["Job"];

/** A text is quoted where it could be taken for two arguments, or for another type. */
const word = (value: unknown) =>
  typeof value === "string" && /^(-?\d+(\.\d+)?|true|false|null|)$|\s/.test(value)
    ? JSON.stringify(value)
    : inline(value);

/** A job's arguments on one line. */
export function argumentsOf({ arg, kwarg }: Pick<Job, "arg" | "kwarg">): string {
  const positional = Array.isArray(arg) ? arg.map(word) : [];
  const named = isCollection(kwarg) ? entriesOf(kwarg).map(([name, value]) => `${name}=${word(value)}`) : [];
  return [...positional, ...named].join(" ");
}

/** A job's minions by outcome, in the order in which a bar shows them. */
export const outcomesOf = ({ succeeded, failed, killed, no_response, unknown, pending }: Schemas["JobCounts"]) => ({
  succeeded,
  failed,
  killed,
  no_response,
  unknown,
  pending,
});

/** A list's refetchInterval. Events tell of starts and ends, and the counts between them have to be asked for. */
export const pollWhileRunning = (jobs: Job[] = []) => jobs.some((job) => job.status === "running") && 2000;

/** How long a job took, or has been running. */
export function Elapsed({ job }: { job: Job }) {
  const outOfDate = useContext(OutOfDate);
  const running = job.status === "running" && !outOfDate;
  const now = useNow(running ? 1000 : 3_600_000);
  const ms = running && job.started_at ? now - Date.parse(job.started_at) : job.duration_ms;
  return ms === null ? <Unknown /> : duration(ms);
}

/** What started a job, such as "schedule nightly". */
export const sourceOf = ({ source, schedule }: Job) => source && [source, schedule].filter(Boolean).join(" ");

export function Outcome({ counts }: Pick<Job, "counts">) {
  return (
    <span class="outcome">
      <Meter parts={outcomesOf(counts)} />
      <span>
        {count(counts.succeeded)}
        <span class="muted">/{counts.expected === null ? "?" : count(counts.expected)}</span>
      </span>
    </span>
  );
}

export const Call = (job: Pick<Job, "fun" | "jid" | "arg" | "kwarg"> & { test?: boolean }) => (
  <>
    <span class="fun">{job.fun ?? job.jid}</span> {job.test && <Badge tone="change">dry run</Badge>}{" "}
    <span class="muted mono">{clip(argumentsOf(job), 160)}</span>
  </>
);

export const Target = ({ kind, tgt }: Job) =>
  kind === "local" ? <span class="mono">{tgt === null ? <Unknown /> : clip(tgt, 160)}</span> : <Badge>{kind}</Badge>;

const columns = {
  status: { title: "Status", width: 118, phoneWidth: 112, cell: (job) => <Status status={job.status} /> },
  call: { title: "Function", link: true, cell: (job) => <Call {...job} /> },
  target: { title: "Target", phoneWidth: 0, cell: (job) => <Target {...job} /> },
  outcome: { title: "Succeeded", width: 170, phoneWidth: 0, cell: (job) => <Outcome {...job} /> },
  user: { title: "User", width: 110, phoneWidth: 0, cell: (job) => job.user ?? sourceOf(job) ?? <Unknown /> },
  took: { title: "Took", width: 104, phoneWidth: 0, right: true, cell: (job) => <Elapsed job={job} /> },
  started: { title: "Started", width: 104, phoneWidth: 96, right: true, cell: (job) => <Time at={job.started_at} /> },
} satisfies Record<string, Column<Job>>;

interface JobsTableProps {
  label: string;
  jobs: Job[];
  without?: (keyof typeof columns)[];
  more?: () => void;
  empty: ComponentChildren;
}

export function JobsTable({ jobs, without = [], ...rest }: JobsTableProps) {
  const shown = Object.entries(columns).flatMap(([name, column]) => (without.some((w) => w === name) ? [] : [column]));
  return (
    <Table<Job> {...rest} columns={shown} rows={jobs} rowKey={(job) => job.jid} href={(job) => jobPath(job.jid)} />
  );
}
