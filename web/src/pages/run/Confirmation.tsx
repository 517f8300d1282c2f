import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, isFirstClick } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Facts } from "../../components/Page";
import { Notice } from "../../components/States";
import { clip, plural } from "../../lib/format";
import type { Preview } from "../../targets/target";
import { quote } from "./commands";
import { asDryRun } from "./draft";
import { FenceNote, Reach, reachText } from "./Matches";
import type { Question } from "./question";
import { reachOf } from "./reach";
import type { Launch } from "./useLaunch";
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

/** What speaks against sending the job as it is. */
function Doubts({ draft, warnings, untried }: Question) {
  return (
    <>
      {warnings.map(({ word, message }) => (
        <Notice key={`${word} ${message}`} tone="warn">
          <code>{clip(word === null ? draft.fun : (draft.words[word] ?? ""), 80)}</code>
          <p>{message}</p>
        </Notice>
      ))}
      {untried.length > 0 && (
        <Notice tone="warn">
          <strong>The dry run has not tried {plural(untried.length, "minion")} that this would change.</strong>
          <p>{clip(untried.join(", "), 300)}</p>
        </Notice>
      )}
    </>
  );
}

/** Names the job and its minions before it goes to them. Focus starts on Cancel, and goes back there when they change. */
export function Confirmation({ question, launch }: { question: Question; launch: Launch }) {
  const { preview, dry, before } = question;
  const draft = dry ? asDryRun(question.draft) : question.draft;
  const buttons = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => buttons.current?.querySelector("button")?.focus(), [question, launch.pending]);
  const action = `${dry ? "Dry run on" : draft.waves ? "Roll out to" : "Run on"} ${preview ? reachText(preview) : "the master"}`;
  const facts = {
    Job: <code class="run-call">{clip([draft.fun, ...draft.words].map(quote).join(" "), 600)}</code>,
    Target: preview && <code>{clip(draft.tgt, 200)}</code>,
    Waves: draft.waves && describeWaves(draft.waves),
  };
  return (
    <Dialog title={`${action}?`} onClose={launch.cancel}>
      <div class="stack">
        {before && preview && <Change before={before} now={preview} />}
        <Doubts {...question} />
        <Facts facts={facts} />
        {preview ? (
          <>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
            <div class="stack run-scroll" tabIndex={0}>
              <Reach preview={preview} />
            </div>
            <FenceNote preview={preview} />
          </>
        ) : (
          <p>A {draft.kind} function acts with the master's own rights, and may change keys, files or any minion.</p>
        )}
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
            {question.warnings.length > 0 && " anyway"}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
