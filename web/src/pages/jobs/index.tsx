import { Download, Play, SearchX } from "lucide-preact";
import { api, apiBase, body } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { mayRun } from "../../app/pages";
import { LinkButton } from "../../components/Button";
import { JobsTable, pollWhileRunning } from "../../components/JobsTable";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { useUrlParams, withParams } from "../../lib/location";
import { FilterBar } from "./FilterBar";
import { filterOf } from "./filters";

export default function Jobs() {
  const { can } = useMe();
  const [params] = useUrlParams();
  const { query, items, more } = usePages(
    ["jobs", "list", params.toString()],
    (cursor, signal) => body(api.GET("/jobs", { params: { query: { ...filterOf(params), cursor } }, signal })),
    { poll: (jobs) => pollWhileRunning(jobs) },
  );
  const actions = (
    <>
      {["csv", "ndjson"].map((format) => (
        <a
          key={format}
          class="button"
          href={withParams(`${apiBase}/jobs/export`, { ...filterOf(params), format })}
          download
        >
          <Download size={15} />
          {format.toUpperCase()}
        </a>
      ))}
      {mayRun(can) && (
        <LinkButton href="/run" kind="primary" icon={Play}>
          Run a job
        </LinkButton>
      )}
    </>
  );
  const empty = params.size ? (
    <Empty
      icon={SearchX}
      title="No job fits these filters"
      action={<LinkButton href="/jobs">Clear filters</LinkButton>}
    />
  ) : (
    <Empty title="No jobs yet">Jobs appear here as they start, whether from saltgate or from the salt command.</Empty>
  );
  return (
    <Page title="Jobs" beside={!can.read_all_jobs && <span class="muted">Only your own</span>} actions={actions} fill>
      <FilterBar />
      <Card class="fill" flush>
        <Async query={query}>
          {() => <JobsTable key={params.toString()} label="Jobs" jobs={items} more={more} empty={empty} />}
        </Async>
      </Card>
    </Page>
  );
}
