import { api, body, type Schemas } from "../../api/client";
import { parseExact, stringifyExact } from "../../lib/exact";
import type { Target } from "../../targets/target";
import type { Draft } from "./draft";

export type Argument = Schemas["Argument"];

/** The keys in a JSON text that the API may have written for something else: a key that is no text, or a value that JSON lacks. */
export const standInKeys = (json: string) =>
  Array.from(
    json.matchAll(/(?<=[{,]")(-?\d+(\.\d+)?(e[-+]\d+)?|true|false|null|\$(float|bytes|map))(?=":)/g),
    ([key]) => key,
  );

/** A job's arguments travel as JSON, so such a word would reach Salt as another value than from the salt command. */
function refuseInexact(word: string, { json }: Argument) {
  const quotedKeys = Array.from(word.matchAll(/(["'])([^"']*)\1\s*:/g), ([, , key]) => key);
  const key = standInKeys(json).find((key) => !quotedKeys.includes(key));
  if (key === undefined) return;
  const what = key.startsWith("$") ? "a value such as .inf or .nan" : `a key that is not text, here read as ${key}`;
  throw new Error(`An argument has ${what}, which only the salt command can send. Put it in quotes to send text.`);
}

/** Has the server read the words by Salt's rules, which is why a salt command with the same words is the same job. */
export async function readArguments(words: string[], signal?: AbortSignal): Promise<Argument[]> {
  if (words.length === 0) return [];
  const { items } = await body(api.POST("/arguments/preview", { body: { words }, signal }));
  for (const [i, item] of items.entries()) refuseInexact(words[i] as string, item);
  return items;
}

/** The fields `arg` and `kwarg` of a job. Of two values for a keyword the later holds. */
export const callOf = (args: Argument[]) => ({
  arg: args.flatMap(({ keyword, json }) => (keyword === null ? [parseExact(json)] : [])),
  kwarg: Object.fromEntries(
    args.flatMap(({ keyword, json }) => (keyword === null ? [] : [[keyword, parseExact(json)]])),
  ),
});

export const routeOf = (draft: Draft) => (draft.waves ? "/rollouts" : "/jobs");

/** The body of the request, as JSON text. `target` takes the place of the one that was typed. */
export function bodyOf(draft: Draft, args: Argument[], target: Target = draft): string {
  const { kind, fun, waves } = draft;
  const { arg, kwarg } = callOf(args);
  // A list of ids does not tell the history what the user had asked for.
  const listed = target.tgt_type === "list" && target.tgt !== draft.tgt;
  return stringifyExact({
    ...(kind === "local" ? { tgt: target.tgt, tgt_type: target.tgt_type } : { kind }),
    ...(listed && { metadata: { typed_target: draft.tgt.slice(0, 1000) } }),
    ...(waves && {
      batch_size: waves.batchSize,
      pause: Number(waves.pause),
      failure_limit: Number(waves.failureLimit),
    }),
    fun,
    ...(arg.length > 0 && { arg }),
    ...(Object.keys(kwarg).length > 0 && { kwarg }),
  });
}

/** Starts the job or rollout of a body from bodyOf, and gives its id. */
export async function post(draft: Draft, text: string, header: { "Idempotency-Key": string }): Promise<string> {
  const request = { params: { header }, body: JSON.parse(text), bodySerializer: () => text };
  if (draft.waves) return (await body(api.POST("/rollouts", request))).id;
  return (await body(api.POST("/jobs", request))).jid;
}
