import { api, body, type Schemas } from "../../api/client";
import { entriesOf, stringifyExact } from "../../lib/exact";
import { isCollection } from "../../lib/json";
import { typedTarget } from "../../targets/target";
import { type Draft, kindsOf, usualWaves } from "./draft";
import { callOf, readArguments, standInKeys } from "./request";

export interface Prefill {
  draft: Draft;
  /** What could not be taken over. */
  caveat?: string;
}

const plainText = /^[A-Za-z/]([\w./ -]*[\w./-])?$/;
const readsAsOther = /^(y|yes|n|no|on|off|true|false|null|none)$/i;

const unicodeEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * A word that Salt reads as this value. JSON is nearly YAML, but Salt leaves a word with a # in it unread,
 * YAML refuses or folds some bare characters, and it takes 1e+16 for text where 1.0e+16 is a number.
 */
function wordOf(value: unknown): string {
  if (typeof value === "string" && plainText.test(value) && !readsAsOther.test(value)) return value;
  if (typeof value === "boolean") return value ? "True" : "False";
  return stringifyExact(value)
    .replace(/"(?:[^"\\]|\\.)*"|(?<![\d.])(\d+)(?=e)/g, (found, digits) => (digits ? `${digits}.0` : found))
    .replace(/[#\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu, unicodeEscape);
}

const lostMarks = /\*{8}|VALUE_TRIMMED|"\$(bytes|float|map)"/;

/** The words for a job's arguments, if Salt reads them back as exactly those. */
async function wordsOf({ fun, arg, kwarg }: Schemas["Job"]): Promise<string[] | undefined> {
  const call = { arg, kwarg: isCollection(kwarg) ? kwarg : {} };
  if (!Array.isArray(arg) || fun?.includes(",") || lostMarks.test(stringifyExact(call))) return undefined;
  const words = [...arg.map(wordOf), ...entriesOf(call.kwarg).map(([name, value]) => `${name}=${wordOf(value)}`)];
  return stringifyExact(callOf((await readArguments({ words })).items)) === stringifyExact(call) ? words : undefined;
}

async function fromJob(job: Schemas["Job"], blank: Draft): Promise<Prefill> {
  const target = job.tgt !== null && job.tgt_type !== null && { tgt: job.tgt, tgt_type: job.tgt_type };
  const draft = { ...blank, ...target, ...typedTarget(job), kind: job.kind };
  const words = await wordsOf(job);
  if (!words) {
    // Without its arguments the function would be another job, such as a whole highstate.
    const caveat = `The arguments of that job are masked, or cannot be taken over exactly. Type its function, ${job.fun}, and its arguments again.`;
    return { draft, caveat };
  }
  const [key] = standInKeys(stringifyExact([job.arg, job.kwarg]));
  const caveat = key && `The key "${key}" is text here. The history does not show whether it was in that job.`;
  return { draft: { ...draft, fun: job.fun ?? "", words }, caveat };
}

function fromLink(params: URLSearchParams, blank: Draft): Prefill {
  const { kind, tgt, tgt_type, fun } = { ...blank, ...Object.fromEntries(params) };
  return {
    draft: {
      kind,
      tgt,
      tgt_type,
      fun,
      words: params.getAll("arg"),
      waves: params.has("waves") ? usualWaves : undefined,
    },
  };
}

/** Fills the form from a link: with the job that `from` names, or with kind, tgt, tgt_type, fun, arg and waves. It sends nothing. */
export async function prefill(params: URLSearchParams, blank: Draft, can: Schemas["Permissions"]): Promise<Prefill> {
  const jid = params.get("from");
  const filled = jid
    ? await fromJob(await body(api.GET("/jobs/{jid}", { params: { path: { jid } } })), blank)
    : fromLink(params, blank);
  if (kindsOf(can).includes(filled.draft.kind)) return filled;
  return { draft: blank, caveat: "Your account may not run that kind of job." };
}
