import { useQuery } from "@tanstack/preact-query";
import { api, body, type Schemas } from "../../api/client";
import type { PageProps } from "../../app/pages";
import { Badge, Status } from "../../components/Badge";
import { Freshness } from "../../components/Freshness";
import { argumentsOf } from "../../components/JobsTable";
import { Card, Facts, Page } from "../../components/Page";
import { Async, Notice } from "../../components/States";
import { Time } from "../../components/Time";
import { clip, count, label, plural } from "../../lib/format";
import { MinionIds } from "../../targets/MinionIds";
import { Progress } from "../job/Summary";
import { Steering } from "./Steering";
import { Waves } from "./Waves";

export default function Rollout({ id }: PageProps) {
  const query = useQuery({
    queryKey: ["rollouts", "one", id],
    queryFn: ({ signal }) => body(api.GET("/rollouts/{id}", { params: { path: { id } }, signal })),
    refetchInterval: ({ state: { data } }) => (data?.ended_at === null ? 1000 : 15_000),
  });
  const rollout = query.data;
  const beside = rollout && (
    <Freshness query={query}>
      <Status status={rollout.status} />
      {rollout.test && <Badge tone="change">dry run</Badge>}
    </Freshness>
  );
  return (
    <Page
      title={rollout?.fun ?? "Rollout"}
      parent={{ title: "Rollouts", href: "/rollouts" }}
      beside={beside}
      actions={rollout && <Steering rollout={rollout} />}
      fill
    >
      <Async query={query}>
        {(found) => (
          <>
            {found.reason && (
              <Notice tone={found.status === "failed" ? "bad" : "warn"}>{sentence(found.reason)}</Notice>
            )}
            <Summary rollout={found} />
            <Waves rollout={found} />
          </>
        )}
      </Async>
    </Page>
  );
}

const sentence = (text: string) => label(text.charAt(0)) + text.slice(1);

function Summary({ rollout }: { rollout: Schemas["Rollout"] }) {
  const args = argumentsOf(rollout);
  const stopped = rollout.status !== "running" && rollout.counts.pending === rollout.not_started.length;
  const facts = {
    Target: (
      <>
        <code>{clip(rollout.tgt, 200)}</code> <Badge>{rollout.tgt_type}</Badge>
      </>
    ),
    Arguments: args !== "" && <code>{clip(args, 200)}</code>,
    "Wave size": plural(rollout.batch_size, "minion"),
    Pause: `${rollout.pause} s`,
    "Failure limit": count(rollout.failure_limit),
    User: rollout.user,
    Started: <Time at={rollout.started_at} exact />,
    Ended: rollout.ended_at && <Time at={rollout.ended_at} exact />,
  };
  return (
    <Card>
      <div class="stack">
        <Progress counts={rollout.counts} stopped={stopped} />
        <Facts facts={facts} />
        {rollout.left_out.length > 0 && (
          <>
            <p>These are in no wave, as they have no key or did not confirm that they match:</p>
            <MinionIds label="Left out" ids={rollout.left_out} tone="warn" />
          </>
        )}
      </div>
    </Card>
  );
}
