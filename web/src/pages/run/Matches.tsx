import { Crosshair, SearchX } from "lucide-preact";
import { Card } from "../../components/Page";
import { Empty, Loading, Notice } from "../../components/States";
import { plural } from "../../lib/format";
import { MinionIds } from "../../targets/MinionIds";
import type { Preview } from "../../targets/target";
import type { PreviewState } from "../../targets/usePreview";
import { fenceOf, reachesAny, reachOf } from "./reach";

/** The number of minions that a job reaches, as "3 minions" or "up to 5 minions". */
export function reachText(preview: Preview): string {
  const minions = plural(reachOf(preview).length, "minion");
  if (preview.syndics) return `${minions} and those of syndics`;
  return preview.undetermined.length ? `up to ${minions}` : minions;
}

/** Everybody whom a preview names, with what is not certain about them. */
export function Reach({ preview }: { preview: Preview }) {
  const { matched, undetermined, unknown, syndics } = preview;
  return (
    <>
      {matched.length > 0 && <MinionIds label="Matching minions" ids={matched} />}
      {undetermined.length > 0 && (
        <>
          <p>These may match too. Each decides for itself, as its data is not known here:</p>
          <MinionIds label="Minions that may match" ids={undetermined} tone="warn" />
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
