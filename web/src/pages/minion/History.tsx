import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { JobsTable, pollWhileRunning } from "../../components/JobsTable";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";

export function History({ minion: { id }, noun = "minion" }: { minion: { id: string }; noun?: string }) {
  const { can } = useMe();
  const { query, items, more } = usePages<Schemas["JobList"]>(
    ["jobs", "of-minion", id],
    (cursor, signal) => body(api.GET("/jobs", { params: { query: { minion: id, cursor } }, signal })),
    { poll: pollWhileRunning },
  );
  const empty = <Empty title={can.read_all_jobs ? `No job has gone to this ${noun}` : "You have sent it no job"} />;
  return (
    <>
      <small>The jobs that went to this {noun}. Each status is that of the whole job.</small>
      <Card class="fill" flush>
        <Async query={query}>{() => <JobsTable label="History" jobs={items} more={more} empty={empty} />}</Async>
      </Card>
    </>
  );
}
