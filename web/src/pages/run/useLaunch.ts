import { useMutation } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { useSendOnce } from "../../api/once";
import { queryClient } from "../../api/queries";
import { accountOf, useMe } from "../../api/session";
import { toast } from "../../components/Toasts";
import { go, jobPath, rolloutPath } from "../../lib/location";
import { type Preview, readPreview, type Target } from "../../targets/target";
import { applies, asDryRun, type Draft, savedDryRun } from "./draft";
import { type Press, type Question, questionFor, untriedAmong } from "./question";
import { fenced, reachesAny, sameReach } from "./reach";
import { bodyOf, checkOf, post, readArguments } from "./request";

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
  const user = accountOf(useMe());
  const saved = savedDryRun.useValue();
  const dryRun = saved?.user === user ? saved : undefined;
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

  /** Has the server read the arguments and match the target once more. */
  async function examine(press: Press) {
    const { draft, dry, shown } = press;
    const [read, preview] = await Promise.all([
      readArguments(checkOf(draft, shown)),
      draft.kind === "local" ? readPreview(draft) : undefined,
    ]);
    if (preview && !(shown && sameReach(shown, preview))) {
      void queryClient.invalidateQueries({ queryKey: ["minions", "preview"] });
    }
    if (preview && !reachesAny(preview)) throw new Error("Nothing was sent: the target no longer matches any minion.");
    const followsDryRun = preview && !dry && dryRun && applies(draft, dryRun.draft);
    const untried = followsDryRun ? await untriedAmong(preview, dryRun.jid) : [];
    return { args: read.items, preview, question: questionFor(press, { read, preview, untried }) };
  }

  async function attempt(press: Press) {
    const { args: typedArgs, preview, question } = await examine(press);
    if (!wanted.current) return;
    if (question) return setQuestion(question);
    const { dry } = press;
    const draft = dry ? asDryRun(press.draft) : press.draft;
    const args = dry ? (await readArguments({ words: draft.words })).items : typedArgs;
    const target = preview && (await targetFor(draft, preview));
    if (!wanted.current) return;
    const text = bodyOf(draft, args, target);
    const id = await sendOnce(subjectOf(draft, dry), (header) => post(draft, text, header));
    setQuestion(undefined);
    savedDryRun.set(dry ? { user, jid: id, draft } : undefined);
    if (dry) return;
    if (wanted.current) go(draft.waves ? rolloutPath(id) : jobPath(id));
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
    confirm: (asked: Question) => start({ draft: asked.draft, dry: asked.dry, shown: asked.preview, confirmed: asked }),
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
