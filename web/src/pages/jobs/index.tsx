import { Play, SearchX } from "lucide-preact";
import { api, body } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { mayRun } from "../../app/pages";
import { LinkButton } from "../../components/Button";
import { DownloadButton } from "../../components/Download";
import { JobsTable, pollWhileRunning } from "../../components/JobsTable";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { useUrlParams } from "../../lib/location";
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
  const readExport = (format: "csv" | "ndjson") =>
    body(api.GET("/jobs/export", { params: { query: { ...filterOf(params), format } }, parseAs: "blob" }));
  const actions = (
    <>
      {(["csv", "ndjson"] as const).map((format) => (
        <DownloadButton key={format} fileName={`jobs.${format}`} read={() => readExport(format)}>
          {format.toUpperCase()}
        </DownloadButton>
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
    >
      A minion or user must fit as a whole. Write * for any text.
    </Empty>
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
