import { Card } from "../../components/Page";
import { Async, Notice } from "../../components/States";
import { ChildJobs } from "./ChildJobs";
import { GroupAnswer } from "./GroupAnswer";
import { type Job, useChildren, useGroups } from "./queries";

/** The one answer of a runner or wheel job, under the jobs that it started if it is an orchestration. */
export function MasterResult({ job }: { job: Job }) {
  const children = useChildren(job);
  const orchestrating = job.status === "running" && job.fun?.startsWith("state.");
  return (
    <>
      {orchestrating && <Notice tone="info">Salt names an orchestration's jobs only once it has ended.</Notice>}
      {(children.error || !!children.data?.jobs.length) && (
        <Card title="Child jobs" flush>
          <ChildJobs parent={job} />
        </Card>
      )}
      <Card title="The master's answer">
        <MasterAnswer job={job} />
      </Card>
    </>
  );
}

function MasterAnswer({ job }: { job: Job }) {
  const { query, items } = useGroups(job);
  const [group] = items;
  return (
    <Async query={query}>
      {() =>
        group ? <GroupAnswer key={group.id} jid={job.jid} group={group} /> : <p class="muted">None is recorded.</p>
      }
    </Async>
  );
}
