import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Facts } from "../../components/Page";
import { Notice } from "../../components/States";
import { clip } from "../../lib/format";
import type { Preview } from "../../targets/target";
import { quote } from "./commands";
import { FenceNote, Reach, reachText } from "./Matches";
import { reachOf } from "./reach";
import { isFirstClick, type Launch, type Question } from "./useLaunch";
import { describeWaves } from "./WaveOptions";

function Change({ before, now }: { before: Preview; now: Preview }) {
  const only = (one: Preview, other: Preview) => {
    const others = new Set(reachOf(other));
    return clip(
      reachOf(one)
        .filter((id) => !others.has(id))
        .join(", "),
      300,
    );
  };
  const [added, gone] = [only(now, before), only(before, now)];
  return (
    <Notice tone="warn">
      <strong>The matching minions have changed, so nothing was sent.</strong>
      {added && <p>New: {added}</p>}
      {gone && <p>Gone: {gone}</p>}
    </Notice>
  );
}

/** Names the minions before a job goes to them. Focus starts on Cancel, and goes back there when they change. */
export function Confirmation({ question, launch }: { question: Question; launch: Launch }) {
  const { draft, preview, dry } = question;
  const buttons = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => buttons.current?.querySelector("button")?.focus(), [question, launch.pending]);
  const action = `${dry ? "Dry run on" : draft.waves ? "Roll out to" : "Run on"} ${reachText(preview)}`;
  const facts = {
    Job: <code class="run-call">{clip([draft.fun, ...draft.words].map(quote).join(" "), 600)}</code>,
    Target: <code>{clip(draft.tgt, 200)}</code>,
    Waves: draft.waves && describeWaves(draft.waves),
  };
  return (
    <Dialog title={`${action}?`} onClose={launch.cancel}>
      <div class="stack">
        {question.before && <Change before={question.before} now={preview} />}
        <Facts facts={facts} />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
        <div class="stack run-scroll" tabIndex={0}>
          <Reach preview={preview} />
        </div>
        <FenceNote preview={preview} />
        <div ref={buttons} class="row end">
          <Button autofocus disabled={!!launch.pending} onClick={launch.cancel}>
            Cancel
          </Button>
          <Button
            kind={dry ? "primary" : "danger"}
            busy={!!launch.pending}
            onClick={(event) => isFirstClick(event) && launch.confirm(question)}
          >
            {action}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
