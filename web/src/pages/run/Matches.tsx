import { Crosshair, SearchX } from "lucide-preact";
import { Card } from "../../components/Page";
import { Empty, Loading, Notice } from "../../components/States";
import { plural } from "../../lib/format";
import { MinionIds } from "../../targets/MinionIds";
import type { Preview } from "../../targets/target";
import type { PreviewState } from "../../targets/usePreview";
import { byKind, fenceOf, reachesAny, reachOf } from "./reach";

/** The number that a job reaches, as "3 minions", "up to 5 minions" or "1 minion and 2 resources". */
export function reachText(preview: Preview): string {
  const { minions, resources } = byKind(preview, reachOf(preview));
  const parts = [
    (minions.length > 0 || resources.length === 0) && plural(minions.length, "minion"),
    resources.length > 0 && plural(resources.length, "resource"),
  ];
  const text = parts.filter(Boolean).join(" and ");
  if (preview.syndics) return `${text} and those of syndics`;
  return preview.undetermined.length ? `up to ${text}` : text;
}

/** Everybody whom a preview names, with what is not certain about them. */
export function Reach({ preview }: { preview: Preview }) {
  const { undetermined, expected_only, unknown, syndics } = preview;
  const { minions, resources } = byKind(preview, preview.matched);
  return (
    <>
      {minions.length > 0 && <MinionIds label="Matching minions" ids={minions} />}
      {resources.length > 0 && (
        <>
          <p>It runs on these resources, through the minions that manage them:</p>
          <MinionIds label="Matching resources" ids={resources} />
        </>
      )}
      {undetermined.length > 0 && (
        <>
          <p>These may match too. Each decides for itself, as its data is not known here:</p>
          <MinionIds label="Minions that may match" ids={undetermined} tone="warn" />
        </>
      )}
      {expected_only.length > 0 && (
        <>
          <p>The master expects these to match, but they would not run the job:</p>
          <MinionIds label="Expected only" ids={expected_only} tone="warn" />
        </>
      )}
      {unknown.length > 0 && (
        <>
          <p>These are no accepted minions that you may use:</p>
          <MinionIds label="Unknown ids" ids={unknown} tone="bad" />
        </>
      )}
      {syndics && (
        <Notice tone="warn">
          This master has syndics. Their minions that match run the job too, and cannot be listed.
        </Notice>
      )}
    </>
  );
}

const fenceNotes = {
  ids: "The job is sent to these ids, so a key that is accepted meanwhile cannot join it.",
  data: "Going by the master's cache. The job is limited to these, even if another matches by now.",
  open: "These cannot be sent as a list, so a matching key that is accepted just as the job is sent would run it too.",
};

/** Says whether a minion that is not shown could run the job. */
export function FenceNote({ preview }: { preview: Preview }) {
  const fence = reachesAny(preview) && fenceOf(preview);
  return fence ? <small>{fenceNotes[fence]}</small> : null;
}

export function Matches({ state }: { state: PreviewState }) {
  const { last, preview, error, blank } = state;
  if (!last) {
    const title = error ? "Not known" : "No target yet";
    return (
      <Card title="Matches">
        {blank || error ? (
          <Empty icon={Crosshair} title={title}>
            {error
              ? "The target could not be matched."
              : "The minions that match appear as you type. Nothing is sent to them."}
          </Empty>
        ) : (
          <Loading />
        )}
      </Card>
    );
  }
  return (
    <Card title="Matches" actions={<span role="status">{preview ? reachText(preview) : "Matching…"}</span>}>
      <div class="stack">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
        <div class="stack run-scroll" aria-busy={!preview} tabIndex={0}>
          {!reachesAny(last) && <Empty icon={SearchX} title="No minion matches" />}
          <Reach preview={last} />
        </div>
        <FenceNote preview={last} />
      </div>
    </Card>
  );
}
