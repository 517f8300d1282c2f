import { useState } from "preact/hooks";
import { api, body } from "../../api/client";
import { useSendOnce } from "../../api/once";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Dialog";
import { Doubts } from "../../components/Doubts";
import { toast } from "../../components/Toasts";
import { clip } from "../../lib/format";

const actions = {
  "schedules/{name}/enable": { verb: "Enable", done: "Enabled", effect: "It runs again at its times." },
  "schedules/{name}/disable": { verb: "Disable", done: "Disabled", effect: "It does not run until it is enabled." },
  "schedules/{name}/run": { verb: "Run now", done: "Started", effect: "It runs once, even if it is disabled." },
  "beacons/{name}/enable": { verb: "Enable", done: "Enabled", effect: "It fires events again." },
  "beacons/{name}/disable": {
    verb: "Disable",
    done: "Disabled",
    effect: "It fires no events until it is enabled, or the minion restarts.",
  },
};

interface Props {
  action: keyof typeof actions;
  /** The minion's id, and the name of the schedule entry or beacon. */
  path: { id: string; name: string };
  onDone?: () => unknown;
}

/** A button that acts on a schedule entry or beacon, after asking. */
export function EntryAction({ action, path, onDone }: Props) {
  const [asking, setAsking] = useState(false);
  const sendOnce = useSendOnce();
  const { verb, done, effect } = actions[action];
  const what = `${clip(path.name, 60)} on ${clip(path.id, 60)}`;
  const subject = `"${verb}" for ${what}`;
  const act = async () => {
    const job = await sendOnce(subject, (header) =>
      body(api.POST(`/minions/{id}/${action}`, { params: { path, header } })),
    );
    if (job.status !== "succeeded") {
      throw new Error(job.returns?.items[0]?.error?.message ?? `The minion did not confirm it. See job ${job.jid}.`);
    }
    toast(`${done} ${what}.`);
    onDone?.();
  };
  return (
    <>
      <Button small aria-label={`${verb} ${path.name}`} onClick={() => setAsking(true)}>
        {verb}
      </Button>
      {asking && (
        <Confirm title={`${verb}: ${what}?`} confirm={verb} action={act} onClose={() => setAsking(false)}>
          <p>{effect}</p>
          <Doubts subject={subject} />
        </Confirm>
      )}
    </>
  );
}
