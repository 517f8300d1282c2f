import { api, body, type Schemas } from "../../api/client";
import { parseExact, stringifyExact } from "../../lib/exact";
import { type Preview, type Target, typedMetadata } from "../../targets/target";
import type { Draft } from "./draft";

export type Argument = Schemas["Argument"];
export type Warning = Schemas["ArgumentWarning"];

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
export async function readArguments(request: Schemas["ArgumentsRequest"], signal?: AbortSignal) {
  const read = await body(api.POST("/arguments/preview", { body: request, signal }));
  for (const [i, item] of read.items.entries()) refuseInexact(request.words[i] as string, item);
  return read;
}

/** Asks for a draft's words to be checked against its function, as one of its minions has that. */
export const checkOf = ({ kind, fun, words }: Draft, preview: Preview | undefined): Schemas["ArgumentsRequest"] => ({
  kind,
  fun,
  words,
  minion: kind === "local" && preview?.resources.length === 0 ? preview.matched[0] : undefined,
});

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
  const metadata = target.tgt !== draft.tgt && typedMetadata(draft);
  return stringifyExact({
    ...(kind === "local" ? { tgt: target.tgt, tgt_type: target.tgt_type } : { kind }),
    ...(metadata && { metadata }),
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
