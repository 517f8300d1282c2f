import { api, body, type Schemas } from "../api/client";
import { Numeral } from "../lib/exact";

export interface Target {
  tgt: string;
  tgt_type: string;
}

export type Preview = Schemas["Preview"];

/** The types that can be chosen, each with its name, its option of the salt command and an example. */
export const targetTypes: Record<string, { title: string; option: string; example: string }> = {
  compound: { title: "Compound", option: "-C", example: "web* and G@os:Debian" },
  glob: { title: "Glob", option: "", example: "web*" },
  list: { title: "List", option: "-L", example: "web1,db1" },
  nodegroup: { title: "Nodegroup", option: "-N", example: "webs" },
  grain: { title: "Grain", option: "-G", example: "os:Debian" },
  pillar: { title: "Pillar", option: "-I", example: "role:db" },
  ipcidr: { title: "Subnet", option: "-S", example: "10.0.0.0/24" },
  pcre: { title: "Regex", option: "-E", example: "web[0-9]+" },
  grain_pcre: { title: "Grain regex", option: "-P", example: "os:(Debian|Ubuntu)" },
  pillar_pcre: { title: "Pillar regex", option: "-J", example: "role:(db|cache)" },
};

export const readPreview = ({ tgt, tgt_type }: Target, signal?: AbortSignal) =>
  body(api.POST("/targets/preview", { body: { tgt, tgt_type }, signal }));

/** The longest target that a job's metadata repeats. Each minion sends that back. */
const longestTyped = 2000;

/** The metadata that keeps what was typed, for a job that is sent to the minions' ids. */
export const typedMetadata = ({ tgt, tgt_type }: Target) =>
  tgt.length <= longestTyped ? { typed_target: tgt, typed_tgt_type: tgt_type } : undefined;

/** The target in that metadata. In a wave it is the whole rollout's, and so not the job's. */
export function typedTarget({ metadata }: Schemas["Job"]): Target | undefined {
  const { typed_target: tgt, typed_tgt_type: tgt_type, saltgate_rollout } = (metadata ?? {}) as Record<string, unknown>;
  return typeof tgt === "string" && typeof tgt_type === "string" && !saltgate_rollout ? { tgt, tgt_type } : undefined;
}

/** A glob that fits the text. A compound has no way to write a space, so there it becomes any one character. */
export function literalGlob(text: string, inCompound: boolean): string {
  const escaped = text.replace(/[*?[]/g, "[$&]");
  return inCompound ? escaped.replace(/[\s\p{Cc}]/gu, "?") : escaped;
}

/** A grain's value as a target writes it, or nothing for a map or a list. */
export function grainText(value: unknown): string | undefined {
  if (value instanceof Numeral) return value.text;
  if (typeof value === "string" || typeof value === "number") return String(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : undefined;
}
