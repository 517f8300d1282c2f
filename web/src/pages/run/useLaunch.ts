import { useMutation } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { useSendOnce } from "../../api/once";
import { queryClient } from "../../api/queries";
import { toast } from "../../components/Toasts";
import { go, jobPath, rolloutPath } from "../../lib/location";
import { type Preview, readPreview, type Target } from "../../targets/target";
import type { Draft } from "./draft";
import { fenced, needsConfirmation, reachesAny, sameReach } from "./reach";
import { bodyOf, post, readArguments } from "./request";

/** A press of a button. Its draft is a copy, so nothing that is typed afterwards can change it. */
interface Press {
  draft: Draft;
  dry: boolean;
  /** The minions that were on the screen. */
  shown?: Preview;
  confirmed?: boolean;
}

/** A job that waits for the user to confirm its minions. */
export interface Question extends Pick<Press, "draft" | "dry"> {
  preview: Preview;
  /** What the user had been shown, if the minions are no longer those. */
  before?: Preview;
}

const subjectOf = ({ fun, waves }: Draft, dry: boolean) =>
  `The ${dry ? "dry run of" : waves ? "rollout of" : "job"} ${fun}`;

/** Salt picks resources by other rules for each type of target, so a list of their ids may reach more or fewer. */
async function targetFor(draft: Draft, preview: Preview): Promise<Target> {
  const target = fenced(draft, preview);
  const checked = preview.resources.length > 0 && target.tgt !== draft.tgt;
  if (checked && !sameReach(preview, await readPreview(target))) {
    throw new Error(
      "Nothing was sent: this target cannot be limited to the resources shown. Select them as T@type:id.",
    );
  }
  return target;
}

/** Takes a draft to a job. The target is matched again at each press, and the job goes only if that gives what was shown. */
export function useLaunch() {
  const sendOnce = useSendOnce();
  const [question, setQuestion] = useState<Question>();
  const [dryRun, setDryRun] = useState<{ jid: string; draft: Draft }>();
  // A ref, as a second click can come before the button is rendered as disabled.
  const busy = useRef(false);
  // Closing the dialog or leaving the page stops an attempt that has not sent its job yet.
  const wanted = useRef(false);
  useEffect(
    () => () => {
      wanted.current = false;
    },
    [],
  );

  async function attempt({ draft, dry, shown, confirmed }: Press) {
    const args = await readArguments(draft.words);
    const preview = draft.kind === "local" ? await readPreview(draft) : undefined;
    if (!wanted.current) return;
    if (preview) {
      const changed = !shown || !sameReach(shown, preview);
      if (changed) void queryClient.invalidateQueries({ queryKey: ["minions", "preview"] });
      if (!reachesAny(preview)) throw new Error("Nothing was sent: the target no longer matches any minion.");
      if (changed || (needsConfirmation(preview) && !confirmed)) {
        return setQuestion({ draft, dry, preview, before: changed ? shown : undefined });
      }
    }
    const target = preview && (await targetFor(draft, preview));
    if (!wanted.current) return;
    const text = bodyOf(draft, args, target);
    const id = await sendOnce(subjectOf(draft, dry), (header) => post(draft, text, header));
    setQuestion(undefined);
    if (dry) setDryRun({ jid: id, draft });
    else if (wanted.current) go(draft.waves ? rolloutPath(id) : jobPath(id));
    else toast(`It had been sent already, as ${id}.`);
  }

  const mutation = useMutation({
    mutationFn: attempt,
    onError: () => setQuestion(undefined),
    onSettled: () => {
      busy.current = false;
    },
  });
  const start = (next: Press) => {
    if (busy.current) return;
    busy.current = true;
    wanted.current = true;
    mutation.mutate(next);
  };
  return {
    start,
    question,
    dryRun,
    confirm: ({ draft, dry, preview }: Question) => start({ draft, dry, shown: preview, confirmed: true }),
    cancel() {
      wanted.current = false;
      setQuestion(undefined);
    },
    /** The attempt that is under way. */
    pending: mutation.isPending ? mutation.variables : undefined,
    error: mutation.error,
  };
}

export type Launch = ReturnType<typeof useLaunch>;

/** The second half of a double click neither sends again nor confirms what the first half opened. */
export const isFirstClick = (event: MouseEvent) => event.detail < 2;
