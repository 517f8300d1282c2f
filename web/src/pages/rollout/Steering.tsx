import { Play, Square } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, type Schemas } from "../../api/client";
import { queryClient } from "../../api/queries";
import { useMe } from "../../api/session";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Dialog";
import { plural } from "../../lib/format";
import { MinionIds } from "../../targets/MinionIds";

async function steer(id: string, action: "cancel" | "resume") {
  try {
    await api.POST(`/rollouts/{id}/${action}`, { params: { path: { id } } });
  } finally {
    await queryClient.invalidateQueries({ queryKey: ["rollouts"] });
  }
}

/** Cancels or resumes a rollout, for those who may. */
export function Steering({ rollout }: { rollout: Schemas["Rollout"] }) {
  const { user, can } = useMe();
  const [asking, setAsking] = useState<"cancel" | "resume">();
  const { id, status, not_started } = rollout;
  const own = rollout.user === user;
  const left = plural(not_started.length, "minion");
  const mayCancel = (status === "running" || status === "needs_login") && (own || can.kill_jobs);
  const mayResume = status !== "running" && own && can.run_rollouts;
  const close = () => setAsking(undefined);
  if (not_started.length === 0) return null;
  return (
    <>
      {mayCancel && (
        <Button icon={Square} onClick={() => setAsking("cancel")}>
          Cancel rollout
        </Button>
      )}
      {mayResume && (
        <Button icon={Play} kind="primary" onClick={() => setAsking("resume")}>
          Resume
        </Button>
      )}
      {asking === "cancel" && (
        <Confirm
          title="Cancel this rollout?"
          confirm="Send no further wave"
          danger
          action={() => steer(id, "cancel")}
          onClose={close}
        >
          <p>
            A wave that is running goes on to its end. The job has not yet gone to {left}, and the rollout can be
            resumed.
          </p>
        </Confirm>
      )}
      {asking === "resume" && (
        <Confirm
          title="Resume this rollout?"
          confirm={`Resume on ${left}`}
          danger
          action={() => steer(id, "resume")}
          onClose={close}
        >
          <p>
            <code>{rollout.fun}</code> goes to these minions, {rollout.batch_size} at a time. Those that failed are not
            tried again.
          </p>
          <MinionIds label="Minions that have not started" ids={not_started} />
        </Confirm>
      )}
    </>
  );
}
