import { keepPreviousData, useMutation, useQuery } from "@tanstack/preact-query";
import { Download } from "lucide-preact";
import { Button, CopyButton } from "../../components/Button";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { download, Text } from "../../components/Text";
import { toastError } from "../../components/Toasts";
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
  const save = useMutation({
    mutationFn: async () => download(`${job.jid}.json`, pretty({ job, returns: await readAllReturns(job.jid) })),
    onError: toastError,
  });
  const saveAll = (
    <Button small icon={Download} busy={save.isPending} onClick={() => save.mutate()}>
      Download the job with all returns
    </Button>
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
