import { useMutation } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { queryClient } from "../../api/queries";
import { toast } from "../../components/Toasts";
import { go, jobPath } from "../../lib/location";
import { type Preview, readPreview } from "../../targets/target";
import { rolloutPath } from "../rollout/path";
import type { Draft } from "./draft";
import { needsConfirmation, reachesAny, sameReach } from "./reach";
import { readArguments } from "./request";
import { type Plan, send } from "./send";

export interface Question {
  plan: Plan & { preview: Preview };
  /** What the user had been shown, if the minions are no longer those. */
  before?: Preview;
}

interface Attempt {
  draft: Draft;
  dry: boolean;
  /** The minions that were on the screen when the user pressed the button. */
  shown?: Preview;
  confirmed?: boolean;
}

/** Takes a draft to a job. The target is matched again at each press, and the job goes only if that gives what was shown. */
export function useLaunch() {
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

  async function attempt({ draft, dry, shown, confirmed }: Attempt) {
    const args = await readArguments(draft.words);
    const preview = draft.kind === "local" ? await readPreview(draft) : undefined;
    if (!wanted.current) return;
    if (preview) {
      const changed = !shown || !sameReach(shown, preview);
      if (changed) void queryClient.invalidateQueries({ queryKey: ["minions", "preview"] });
      if (!reachesAny(preview)) throw new Error("Nothing was sent: the target no longer matches any minion.");
      if (changed || (needsConfirmation(preview) && !confirmed)) {
        return setQuestion({ plan: { draft, args, preview, dry }, before: changed ? shown : undefined });
      }
    }
    const id = await send({ draft, args, preview, dry });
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
  const start = (next: Attempt) => {
    if (busy.current) return;
    busy.current = true;
    wanted.current = true;
    mutation.mutate(next);
  };
  return {
    start,
    question,
    dryRun,
    confirm: ({ plan }: Question) => start({ draft: plan.draft, dry: plan.dry, shown: plan.preview, confirmed: true }),
    cancel() {
      wanted.current = false;
      setQuestion(undefined);
    },
    /** The attempt that is under way. */
    pending: mutation.isPending ? mutation.variables : undefined,
    failure: mutation.isError ? { error: mutation.error, draft: mutation.variables.draft } : undefined,
    dismiss: mutation.reset,
  };
}

export type Launch = ReturnType<typeof useLaunch>;

/** The second half of a double click neither sends again nor confirms what the first half opened. */
export const isFirstClick = (event: MouseEvent) => event.detail < 2;
