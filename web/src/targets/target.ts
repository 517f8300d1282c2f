import { api, body, type Schemas } from "../api/client";

export interface Target {
  tgt: string;
  tgt_type: string;
}

export type Preview = Schemas["Preview"];

/** The types that can be chosen, each with its name and its option of the salt command. */
export const targetTypes: Record<string, { title: string; option: string }> = {
  compound: { title: "Compound", option: "-C" },
  glob: { title: "Glob", option: "" },
  list: { title: "List", option: "-L" },
  nodegroup: { title: "Nodegroup", option: "-N" },
  grain: { title: "Grain", option: "-G" },
  pillar: { title: "Pillar", option: "-I" },
  ipcidr: { title: "Subnet", option: "-S" },
  pcre: { title: "Regex", option: "-E" },
  grain_pcre: { title: "Grain regex", option: "-P" },
  pillar_pcre: { title: "Pillar regex", option: "-J" },
};

export const readPreview = ({ tgt, tgt_type }: Target, signal?: AbortSignal) =>
  body(api.POST("/targets/preview", { body: { tgt, tgt_type }, signal }));

/** A glob that fits the text. A compound has no way to write a space, so there it becomes any one character. */
export function literalGlob(text: string, inCompound: boolean): string {
  const escaped = text.replace(/[*?[]/g, "[$&]");
  return inCompound ? escaped.replace(/\s/g, "?") : escaped;
}

/** A grain's value as a target writes it, or nothing for a map or a list. */
export function grainText(value: unknown): string | undefined {
  if (typeof value === "string" || typeof value === "number") return String(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : undefined;
}
