import { OctagonX, Pencil, RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { useSendOnce } from "../../api/once";
import { useMe } from "../../api/session";
import { Button, LinkButton } from "../../components/Button";
import { Confirm } from "../../components/Dialog";
import { Doubts } from "../../components/Doubts";
import { argumentsOf } from "../../components/JobsTable";
import { toast } from "../../components/Toasts";
import { clip, count, plural } from "../../lib/format";
import { go, jobPath, withParams } from "../../lib/location";
import type { Job } from "./queries";

type Scope = Schemas["RerunScope"];

function reach({ counts }: Job, scope: Scope): number {
  const { succeeded, failed, killed, no_response, unknown } = counts;
  const all = succeeded + failed + killed + no_response + unknown;
  return { failed, killed, silent: no_response, unknown, all }[scope];
}

export function Actions({ job }: { job: Job }) {
  const { can } = useMe();
  const [asking, setAsking] = useState<Scope | "kill">();
  const close = () => setAsking(undefined);
  const local = job.kind === "local";
  const running = job.status === "running";
  const mayRun = can[`run_${job.kind}`] && job.fun !== null;
  const madeUp = !local && job.unconfirmed;
  const scopes = (local ? (["failed", "killed", "silent", "unknown", "all"] as const) : (["all"] as const)).filter(
    (on) => reach(job, on) > 0,
  );
  return (
    <>
      {running && local && can.kill_jobs && (
        <Button kind="danger" icon={OctagonX} onClick={() => setAsking("kill")}>
          Kill
        </Button>
      )}
      {mayRun &&
        !running &&
        !madeUp &&
        scopes.map((scope) => (
          <Button key={scope} icon={RotateCw} onClick={() => setAsking(scope)}>
            {scope === "all" ? "Rerun" : `Rerun on ${count(reach(job, scope))} ${scope}`}
          </Button>
        ))}
      {mayRun && (
        <LinkButton icon={Pencil} href={withParams("/run", { from: job.jid })}>
          Edit and run
        </LinkButton>
      )}
      {asking === "kill" ? (
        <Kill job={job} onClose={close} />
      ) : (
        asking && <Rerun job={job} on={asking} onClose={close} />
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
  unknown: "the minions whose outcome is unknown, where it may have run already",
};

function Rerun({ job, on, onClose }: { job: Job; on: Scope; onClose: () => void }) {
  const sendOnce = useSendOnce();
  const subject = `The rerun of job ${job.jid}${on === "all" ? "" : ` on its ${on} minions`}`;
  const rerun = async () => {
    const { jid } = await sendOnce(subject, (header) =>
      body(api.POST("/jobs/{jid}/rerun", { params: { path: { jid: job.jid }, header }, body: { on } })),
    );
    go(jobPath(jid));
  };
  // A silent minion is left out if it has no key, or may never have fitted the target.
  const upTo = on === "unknown" || ((on === "silent" || on === "all") && job.counts.no_response > 0) ? "up to " : "";
  const local = job.kind === "local";
  const confirm = local ? `Run on ${upTo}${plural(reach(job, on), "minion")}` : "Run on the master";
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
