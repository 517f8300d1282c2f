import { api, exactBody, type Schemas } from "../../api/client";
import { isCollection } from "../../lib/json";
import { type Draft, kindsOf, usualWaves } from "./draft";

export interface Prefill {
  draft: Draft;
  /** What could not be taken over. */
  caveat?: string;
}

const plainText = /^[A-Za-z/]([\w./ -]*[\w./-])?$/;
const readsAsOther = /^(y|yes|n|no|on|off|true|false|null|none)$/i;

/** A word that Salt reads as this value. JSON is YAML, but Salt leaves a word with a # in it unread. */
export function wordOf(value: unknown): string {
  if (typeof value === "string" && plainText.test(value) && !readsAsOther.test(value)) return value;
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value).replaceAll("#", "\\u0023");
}

function wordsOf({ arg, kwarg }: Schemas["Job"]): string[] {
  const keywords = isCollection(kwarg) ? Object.entries(kwarg) : [];
  return [...(arg as unknown[]).map(wordOf), ...keywords.map(([name, value]) => `${name}=${wordOf(value)}`)];
}

const lostMarks = /\*{8}|VALUE_TRIMMED|"\$(bytes|float)"/;

function fromJob(job: Schemas["Job"], blank: Draft): Prefill {
  const target = job.tgt !== null && job.tgt_type !== null && { tgt: job.tgt, tgt_type: job.tgt_type };
  const draft = { ...blank, ...target, kind: job.kind, fun: job.fun ?? "" };
  if (!Array.isArray(job.arg) || draft.fun.includes(",") || lostMarks.test(JSON.stringify([job.arg, job.kwarg]))) {
    // Without its arguments the function would be another job, such as a whole highstate.
    const caveat = `The arguments of that job are masked, or were not kept whole. Type its function, ${draft.fun}, and its arguments again.`;
    return { draft: { ...draft, fun: "" }, caveat };
  }
  return { draft: { ...draft, words: wordsOf(job) } };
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
    ? fromJob(await exactBody(api.GET("/jobs/{jid}", { params: { path: { jid } }, parseAs: "text" })), blank)
    : fromLink(params, blank);
  if (kindsOf(can).includes(filled.draft.kind)) return filled;
  return { draft: blank, caveat: "Your account may not run that kind of job." };
}
