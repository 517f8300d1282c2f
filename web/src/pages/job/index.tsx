import "./job.css";
import type { PageProps } from "../../app/pages";
import { Badge, Status } from "../../components/Badge";
import { Segmented } from "../../components/Fields";
import { Freshness } from "../../components/Freshness";
import { Page } from "../../components/Page";
import { Async } from "../../components/States";
import { useUrlParams } from "../../lib/location";
import { Actions } from "./Actions";
import { MasterResult } from "./MasterResult";
import { MinionResults, statuses } from "./MinionResults";
import { type Job, useJob } from "./queries";
import { Raw } from "./Raw";
import { Summary } from "./Summary";

const views = [
  ["", "Results"],
  ["json", "Raw JSON"],
] as const;

export default function JobPage({ id }: PageProps) {
  const query = useJob(id);
  const job = query.data;
  const [params, setParams] = useUrlParams();
  const view = params.get("view") === "json" ? "json" : "";
  const filter = {
    status: statuses.find((status) => status === params.get("status")),
    minion: params.get("minion") ?? undefined,
  };
  return (
    <Page
      title={job?.fun ?? id}
      parent={{ title: "Jobs", href: "/jobs" }}
      beside={<Freshness query={query}>{job && <Verdict job={job} />}</Freshness>}
      actions={job && <Actions job={job} />}
      fill={!view && job?.kind === "local"}
    >
      <Async query={query}>
        {(job) => (
          <>
            <Summary job={job} />
            <Segmented tabs label="View" options={views} value={view} onChange={(view) => setParams({ view })} />
            {view ? (
              <Raw job={job} />
            ) : job.kind === "local" ? (
              <MinionResults job={job} filter={filter} onFilter={setParams} fill />
            ) : (
              <MasterResult job={job} />
            )}
          </>
        )}
      </Async>
    </Page>
  );
}

const Verdict = ({ job }: { job: Job }) => (
  <span class="row verdict" role="status" aria-label="Verdict">
    <Status status={job.status} />
    {job.test && <Badge tone="change">dry run</Badge>}
  </span>
);
