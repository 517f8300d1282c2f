import "./job.css";
import { useState } from "preact/hooks";
import { Card } from "../../components/Page";
import { MasterResult } from "./MasterResult";
import { MinionResults } from "./MinionResults";
import type { GroupFilter, Job } from "./queries";
import { Progress } from "./Summary";

/** A job's progress and results, for use inside another page. */
export function Results({ job }: { job: Job }) {
  const [filter, setFilter] = useState<GroupFilter>({});
  if (job.kind !== "local") return <MasterResult key={job.jid} job={job} />;
  return (
    <>
      <Card>
        <Progress counts={job.counts} />
      </Card>
      <MinionResults key={job.jid} job={job} filter={filter} onFilter={setFilter} />
    </>
  );
}
