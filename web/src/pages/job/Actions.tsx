import { OctagonX, Pencil, RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { useSendOnce } from "../../api/once";
import { Button, LinkButton } from "../../components/Button";
import { Confirm } from "../../components/Dialog";
import { Doubts } from "../../components/Doubts";
import { argumentsOf } from "../../components/JobsTable";
import { toast } from "../../components/Toasts";
import { clip, count, plural } from "../../lib/format";
import { go, jobPath, withParams } from "../../lib/location";
import { type Job, useActions } from "./queries";

type Scope = Schemas["RerunScope"];
type Offer = Schemas["RerunOffer"];

const scopeText = (on: Scope) => on.replaceAll("_", " ");

/** The failed or silent are worth a button of their own only when there are both. */
function distinct(offers: Offer[]): Offer[] {
  const has = (scope: Scope) => offers.some(({ on }) => on === scope);
  return offers.filter(({ on }) => on !== "failed_or_silent" || (has("failed") && has("silent")));
}

export function Actions({ job }: { job: Job }) {
  const { data: allowed } = useActions(job);
  const [asking, setAsking] = useState<Offer | "kill">();
  const close = () => setAsking(undefined);
  return (
    <>
      {allowed?.kill && (
        <Button kind="danger" icon={OctagonX} onClick={() => setAsking("kill")}>
          Kill
        </Button>
      )}
      {distinct(allowed?.rerun ?? []).map((offer) => (
        <Button key={offer.on} icon={RotateCw} onClick={() => setAsking(offer)}>
          {offer.on === "all" ? "Rerun" : `Rerun on ${count(offer.minions)} ${scopeText(offer.on)}`}
        </Button>
      ))}
      {allowed?.run_function && (
        <LinkButton icon={Pencil} href={withParams("/run", { from: job.jid })}>
          Edit and run
        </LinkButton>
      )}
      {asking === "kill" ? (
        <Kill job={job} onClose={close} />
      ) : (
        asking && <Rerun job={job} {...asking} onClose={close} />
      )}
    </>
  );
}

function Kill({ job, onClose }: { job: Job; onClose: () => void }) {
  const kill = async () => {
    await api.POST("/jobs/{jid}/kill", { params: { path: { jid: job.jid } } });
    toast("The kill was sent. Minions that confirm it will show as killed.");
  };
  const confirm = `Kill on ${plural(job.counts.pending, "minion")}`;
  return (
    <Confirm title="Kill this job?" confirm={confirm} danger action={kill} onClose={onClose}>
      <p>Its process is killed on each minion that has not answered. What it has changed so far stays changed.</p>
    </Confirm>
  );
}

const whom: Record<Scope, string> = {
  all: "the minions of this job, and on no other that fits its target now",
  failed: "the minions on which it failed",
  killed: "the minions on which it was killed, where a part of it has run",
  silent: "the minions that did not answer, and gave no sign of having got it",
  failed_or_silent: "the minions on which it failed, and those that gave no sign of having got it",
  unknown: "the minions whose outcome is unknown, where it may have run already",
};

function Rerun({ job, on, minions, onClose }: Offer & { job: Job; onClose: () => void }) {
  const sendOnce = useSendOnce();
  const subject = `The rerun of job ${job.jid}${on === "all" ? "" : ` on its ${scopeText(on)} minions`}`;
  const rerun = async () => {
    const { jid } = await sendOnce(subject, (header) =>
      body(api.POST("/jobs/{jid}/rerun", { params: { path: { jid: job.jid }, header }, body: { on } })),
    );
    go(jobPath(jid));
  };
  const local = job.kind === "local";
  const confirm = local ? `Run on ${plural(minions, "minion")}` : "Run on the master";
  return (
    <Confirm title="Run this job again?" confirm={confirm} action={rerun} onClose={onClose}>
      <pre class="answer-value">{clip(`${job.fun} ${argumentsOf(job)}`, 1000)}</pre>
      <p>
        It runs as you{job.test && ", as a dry run again,"} on {local ? whom[on] : "the master"}.
      </p>
      <Doubts subject={subject} />
    </Confirm>
  );
}
