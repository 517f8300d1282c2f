import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { CopyButton } from "../../components/Button";
import { DownloadButton } from "../../components/Download";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { Text } from "../../components/Text";
import { pretty } from "../../lib/json";
import { type Job, readAllReturns, readReturns } from "./queries";

const firstReturns = 20;

/** The job and its returns as the API gives them. */
export function Raw({ job }: { job: Job }) {
  const returns = useQuery({
    queryKey: ["raw", job.jid, job.status],
    queryFn: async ({ signal }) => {
      const { items, next_cursor } = await readReturns(job.jid, { limit: firstReturns }, signal);
      return { text: pretty(items), title: next_cursor ? `The first ${items.length} returns` : "Returns" };
    },
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const readAll = async () => pretty({ job, returns: await readAllReturns(job.jid) });
  const saveAll = (
    <DownloadButton small fileName={`${job.jid}.json`} read={readAll}>
      Download the job with all returns
    </DownloadButton>
  );
  return (
    <>
      <Card
        title="Job"
        actions={
          <CopyButton small text={pretty(job)}>
            Copy
          </CopyButton>
        }
      >
        <Text text={pretty(job)} fileName={`${job.jid}.json`} />
      </Card>
      <Card title={returns.data?.title ?? "Returns"} actions={saveAll}>
        <Async query={returns}>{({ text }) => <Text text={text} fileName={`${job.jid}-returns.json`} />}</Async>
      </Card>
    </>
  );
}
