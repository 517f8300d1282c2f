import { useRef, useState } from "preact/hooks";
import { problemOf } from "../../api/client";
import { queryClient } from "../../api/queries";
import { Status } from "../../components/Badge";
import { Confirm } from "../../components/Dialog";
import { Field } from "../../components/Fields";
import { Notice } from "../../components/States";
import { toast } from "../../components/Toasts";
import { clip, label, plural } from "../../lib/format";
import { type Action, type Decision, decide, type Key } from "./actions";

const effects: Record<Action, string> = {
  accept: "An accepted minion gets jobs, files, and the pillar that is meant for its id.",
  reject: "The minion gets no jobs, and the master turns away every key of its id.",
  delete: "The master forgets the key. A minion that still runs will offer it again.",
};

const digitsOf = (fingerprint: string) => fingerprint.toLowerCase().replace(/^\s*local:|[\s:]/g, "");

export function DecisionDialog({ decision: { action, keys }, onClose }: { decision: Decision; onClose: () => void }) {
  const [pasted, setPasted] = useState("");
  // The key is no longer the one that is shown, so nothing more can be said of it or done to it here.
  const [outdated, setOutdated] = useState(false);
  const done = useRef(new Set<Key>());
  const cancelled = useRef(false);
  const only = keys.length === 1 ? keys[0] : undefined;
  const what = only ? `the key of ${clip(only.id, 253)}` : plural(keys.length, "key");
  const compared = pasted.trim() !== "" && !outdated;
  const differs = compared && digitsOf(pasted) !== digitsOf(only?.fingerprint ?? "");

  async function act() {
    try {
      for (const key of keys.filter((one) => !done.current.has(one))) {
        if (cancelled.current) return toast(`Stopped after ${plural(done.current.size, "key")}.`);
        await decide(action, key).catch((error: Error) => {
          if (problemOf(error)?.code === "precondition_failed") setOutdated(true);
          throw only
            ? error
            : new Error(`Stopped at ${key.id}, after ${plural(done.current.size, "key")}: ${error.message}`);
        });
        done.current.add(key);
      }
    } finally {
      await queryClient.invalidateQueries({ queryKey: ["keys"] });
    }
    toast(`${label(action).replace(/e$/, "")}ed ${what}.`);
  }

  return (
    <Confirm
      title={`${label(action)} ${what}?`}
      confirm={only ? label(action) : `${label(action)} ${what}`}
      danger={action !== "accept"}
      disabled={differs || outdated}
      action={act}
      stoppable={!only}
      onClose={() => {
        cancelled.current = true;
        onClose();
      }}
    >
      <p>{effects[action]}</p>
      {only?.status === "denied" && action === "accept" && (
        <Notice tone="warn">
          The master denied this key as it has another for the id, which this one would replace.
        </Notice>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <ul class="key-list" tabIndex={0}>
        {keys.map(({ id, status, fingerprint }) => (
          <li key={id}>
            <strong>{id}</strong> <Status status={status} />
            <code>{fingerprint ?? "This key cannot be read, so every such key of the id is deleted."}</code>
          </li>
        ))}
      </ul>
      {only && action === "accept" && (
        <Field
          label="Fingerprint to compare"
          hint="Optional: paste what salt-call --local key.finger prints on the minion."
        >
          <input
            class="mono"
            value={pasted}
            aria-invalid={differs}
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
        </Field>
      )}
      {compared && (
        <Notice tone={differs ? "bad" : "info"}>
          {differs ? "That is another key." : "The fingerprints are the same."}
        </Notice>
      )}
    </Confirm>
  );
}
