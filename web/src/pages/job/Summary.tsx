import type { ComponentChildren } from "preact";
import { Link } from "wouter-preact";
import { Badge, Status } from "../../components/Badge";
import { CopyButton } from "../../components/Button";
import { argumentsOf, Elapsed, outcomesOf, sourceOf } from "../../components/JobsTable";
import { Meter } from "../../components/Meter";
import { Card, Facts } from "../../components/Page";
import { Time, Unknown } from "../../components/Time";
import { entriesOf } from "../../lib/exact";
import { clip, count, plural } from "../../lib/format";
import { inline, isCollection } from "../../lib/json";
import { jobPath, rolloutPath, withParams } from "../../lib/location";
import { typedTarget } from "../../targets/target";
import type { Job } from "./queries";

export function Summary({ job }: { job: Job }) {
  const { jid, kind, tgt, user, parent_jid } = job;
  const rollout = (job.metadata as { saltgate_rollout?: unknown } | null)?.saltgate_rollout;
  const args = argumentsOf(job);
  const typed = typedTarget(job);
  const shownApart = ["saltgate_rollout", "typed_tgt_type", ...(typed ? ["typed_target"] : [])];
  const facts = {
    Target:
      kind === "local" ? (
        <Code text={tgt}> {job.tgt_type && <Badge>{job.tgt_type}</Badge>}</Code>
      ) : (
        `The master (${kind})`
      ),
    "Typed as": typed && <Code text={typed.tgt} />,
    Arguments: args !== "" && <Code text={args} />,
    User: user ? <Link href={withParams("/jobs", { user })}>{user}</Link> : <Unknown />,
    Source: sourceOf(job),
    Started: <Time at={job.started_at} exact />,
    [job.status === "running" ? "Running for" : "Took"]: <Elapsed job={job} />,
    Killed: job.killed_at && (
      <>
        <Time at={job.killed_at} exact /> by {job.killed_by ?? "an unknown user"}
      </>
    ),
    "Silent syndics": job.silent_syndics.length > 0 && <Code text={job.silent_syndics.join(", ")} />,
    "Job id": <Code text={jid} copy />,
    Orchestration: parent_jid && <Link href={jobPath(parent_jid)}>{parent_jid}</Link>,
    Rollout: typeof rollout === "string" && <Link href={rolloutPath(rollout)}>All waves</Link>,
    Metadata: Object.keys(job.metadata ?? {}).some((name) => !shownApart.includes(name)) && (
      <Metadata value={job.metadata} without={shownApart} />
    ),
  };
  return (
    <Card class="job-summary">
      <div class="stack">
        {kind === "local" && <Progress counts={job.counts} />}
        <Facts facts={facts} />
      </div>
    </Card>
  );
}

/** With `stopped`, the minions that are pending will not get the job unless somebody resumes it. */
export function Progress({ counts, stopped }: Pick<Job, "counts"> & { stopped?: boolean }) {
  const parts = { ...outcomesOf(counts), ...(stopped && { pending: 0, not_started: counts.pending }) };
  const present = Object.entries(parts).filter(([, n]) => n > 0);
  return (
    <div class="progress">
      <strong>
        {counts.expected === null ? "The job cache forgot who was targeted" : plural(counts.expected, "minion")}
      </strong>
      {present.map(([status, n]) => (
        <Status key={status} status={status}>
          {count(n)} {status.replace("_", " ")}
        </Status>
      ))}
      <Meter parts={parts} large />
    </div>
  );
}

const longest = 200;

/** A text that is cut when it is long, and can then be copied whole. */
function Code({ text, copy, children }: { text: string | null; copy?: boolean; children?: ComponentChildren }) {
  if (text === null) return <Unknown />;
  return (
    <>
      <code>{clip(text, longest)}</code>
      {children}
      {(copy || text.length > longest) && <CopyButton small kind="quiet" title="Copy" text={text} />}
    </>
  );
}

function Metadata({ value, without }: { value: unknown; without: string[] }) {
  if (!isCollection(value) || Array.isArray(value)) return <Code text={inline(value)} />;
  const entries = entriesOf(value).filter(([name]) => !without.includes(name));
  return (
    <span class="row">
      {entries.slice(0, 8).map(([name, entry]) => {
        const metadata = `${name}=${inline(entry)}`;
        return (
          <Link key={name} href={withParams("/jobs", { metadata })} className="mono">
            {clip(metadata, 60)}
          </Link>
        );
      })}
      {entries.length > 8 && "…"}
    </span>
  );
}
