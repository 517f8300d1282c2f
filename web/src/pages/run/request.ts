import { api, body, type Schemas } from "../../api/client";
import type { Target } from "../../targets/target";
import type { Draft } from "./draft";

export type Argument = Schemas["Argument"];

/** Has the server read the words by Salt's rules, which is why a salt command with the same words is the same job. */
export const readArguments = async (words: string[], signal?: AbortSignal): Promise<Argument[]> =>
  words.length ? (await body(api.POST("/arguments/preview", { body: { words }, signal }))).items : [];

export const routeOf = (draft: Draft) => (draft.waves ? "/rollouts" : "/jobs");

/** The body of the request. The values are put in as text, since JSON.parse would round them and reorder their keys. */
export function bodyOf(draft: Draft, args: Argument[], target: Target = draft): string {
  const { kind, fun, waves } = draft;
  const fields = JSON.stringify({
    ...(kind === "local" ? { tgt: target.tgt, tgt_type: target.tgt_type } : { kind }),
    ...(waves && {
      batch_size: waves.batchSize,
      pause: Number(waves.pause),
      failure_limit: Number(waves.failureLimit),
    }),
    fun,
  });
  const positional = args.filter(({ keyword }) => keyword === null).map(({ json }) => json);
  const keywords = new Map(args.flatMap(({ keyword, json }) => (keyword === null ? [] : [[keyword, json] as const])));
  const named = [...keywords].map(([name, json]) => `${JSON.stringify(name)}:${json}`);
  const arg = positional.length ? `,"arg":[${positional.join(",")}]` : "";
  const kwarg = named.length ? `,"kwarg":{${named.join(",")}}` : "";
  return `${fields.slice(0, -1)}${arg}${kwarg}}`;
}
