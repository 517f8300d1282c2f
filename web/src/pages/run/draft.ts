import type { Schemas } from "../../api/client";
import { createStore } from "../../lib/store";
import type { Target } from "../../targets/target";

export interface Waves {
  batchSize: string;
  pause: string;
  failureLimit: string;
}

/** What the form holds. */
export interface Draft extends Target {
  kind: Schemas["JobKind"];
  fun: string;
  /** The arguments, each as it would be typed after the function in a salt command. */
  words: string[];
  /** It is set for a rollout. */
  waves?: Waves;
}

export const kindsOf = (can: Schemas["Permissions"]) =>
  (["local", "runner", "wheel"] as const).filter((kind) => can[`run_${kind}`]);

export const blankDraft = (can: Schemas["Permissions"]): Draft => ({
  kind: kindsOf(can)[0] ?? "local",
  tgt: "",
  tgt_type: "compound",
  fun: "",
  words: [],
});

/** The form outlasts a visit to another page, and a login that ends. It stays out of the URL, as arguments can be secret. */
export const savedDraft = createStore<{ user: string; draft: Draft } | undefined>(undefined);

/** One function's name. With a comma in it, the salt command would run several. */
export const isFunctionName = (fun: string) => /^\w[\w-]*(\.[\w-]+)+$/.test(fun);

/** Only these surely heed test=True. Any other function may ignore it, and act. */
const heedsTest: Record<Draft["kind"], RegExp | undefined> = {
  local: /^state\.(apply|highstate|sls|sls_id|single|top)$/,
  runner: /^state\.(orchestrate|orch|sls)$/,
  wheel: undefined,
};

export const hasDryRun = ({ kind, fun }: Draft) => heedsTest[kind]?.test(fun) ?? false;

/** The draft without what the form does not use at present. */
export function tidy({ kind, tgt, tgt_type, fun, words, waves }: Draft): Draft {
  const call = { kind, fun, words: words.filter((word) => word !== "") };
  return kind === "local" ? { ...call, tgt, tgt_type, waves } : { ...call, tgt: "", tgt_type: "" };
}

/** A dry run is one job. Of two values for a keyword the later holds, so a typed test=False cannot undo this one. */
export const asDryRun = (draft: Draft): Draft =>
  tidy({ ...draft, words: [...draft.words, "test=True"], waves: undefined });

export const sameDraft = (a: Draft, b: Draft) => JSON.stringify(a) === JSON.stringify(b);

/** Whether a job does for real what a dry run tried. */
export const applies = (job: Draft, dryRun: Draft) =>
  sameDraft(dryRun, asDryRun(job)) && !job.words.some((word) => word.startsWith("test="));

/** The last dry run, which outlasts a visit to another page as the form does. */
export const savedDryRun = createStore<{ user: string; jid: string; draft: Draft } | undefined>(undefined);

export const validWaves = ({ batchSize, pause, failureLimit }: Waves) =>
  /^[1-9]\d*%?$/.test(batchSize) && /^\d+(\.\d+)?$/.test(pause) && /^\d+$/.test(failureLimit);

export const usualWaves: Waves = { batchSize: "25%", pause: "0", failureLimit: "0" };
