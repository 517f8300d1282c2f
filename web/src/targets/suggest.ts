import { api, body } from "../api/client";
import { queryClient } from "../api/queries";
import type { Suggestions } from "../editor/LineField";
import { plural } from "../lib/format";
import { grainText, literalGlob } from "./target";

const cached = <T>(key: unknown[], read: () => Promise<T>) =>
  queryClient.fetchQuery({ queryKey: ["suggestions", ...key], queryFn: read, staleTime: 30_000 });

export const readGrainNames = (under = "") =>
  cached(["grains", under], () => body(api.GET("/grains", { params: { query: { under, limit: 1000 } } })));

async function grainValues(grain: string, inCompound: boolean) {
  const query = { grain, limit: 200 };
  const stats = await cached(["values", grain], () => body(api.GET("/stats/minions", { params: { query } })));
  return (stats.grain?.values ?? []).flatMap(({ value, count }, rank) => {
    const text = grainText(value);
    return text ? [{ label: literalGlob(text, inCompound), detail: plural(count, "minion"), boost: -rank / 4 }] : [];
  });
}

/** After a colon comes a value, or a key of a grain that is a map. */
async function grains(text: string, inCompound: boolean): Promise<Suggestions> {
  const colon = text.lastIndexOf(":");
  const path = text.slice(0, Math.max(colon, 0));
  const [names, values] = await Promise.all([readGrainNames(path), path ? grainValues(path, inCompound) : []]);
  return {
    replaces: text.slice(colon + 1),
    options: [...values, ...names.items.map(({ name }) => ({ label: `${name}:` }))],
  };
}

async function nodegroups(text: string): Promise<Suggestions> {
  const list = await cached(["nodegroups"], () => body(api.GET("/nodegroups", { params: { query: { limit: 1000 } } })));
  return { replaces: text, options: list.items.map(({ name, tgt }) => ({ label: name, detail: tgt ?? undefined })) };
}

async function ids(start: string): Promise<Suggestions> {
  if (/[*?[@()\s]/.test(start)) return { replaces: start, options: [] };
  const query = { tgt: `${start}*`, grains: ["id"], limit: 30 };
  const list = await cached(["ids", start], () => body(api.GET("/minions", { params: { query } })));
  return { replaces: start, options: list.items.map(({ id }) => ({ label: id })) };
}

const lastId = (list: string) => ids(list.slice(list.lastIndexOf(",") + 1).trimStart());

const matchers = Object.entries({
  "G@": "grain",
  "N@": "nodegroup",
  "L@": "list of ids",
  "I@": "pillar",
  "S@": "subnet",
  "E@": "regex on the id",
  "P@": "grain regex",
}).map(([label, detail], rank) => ({ label, detail, boost: 20 - rank }));

async function compound(before: string): Promise<Suggestions> {
  const words = before.trimStart().split(/\s+/);
  const word = words.at(-1) ?? "";
  if (word.startsWith("G@")) return grains(word.slice(2), true);
  if (word.startsWith("N@")) return nodegroups(word.slice(2));
  if (word.startsWith("L@")) return lastId(word.slice(2));
  if (!["and", "or", "not", "(", undefined].includes(words.at(-2))) {
    return { replaces: word, options: [{ label: "and" }, { label: "or" }] };
  }
  return { replaces: word, options: [...matchers, { label: "not" }, ...(word ? (await ids(word)).options : [])] };
}

const byType: Record<string, (before: string) => Promise<Suggestions>> = {
  compound,
  glob: ids,
  list: lastId,
  nodegroup: nodegroups,
  grain: (text) => grains(text, false),
};

/** What may follow the text before the cursor, in a target of that type. */
export const suggestTarget = async (type: string, before: string) => byType[type]?.(before);
