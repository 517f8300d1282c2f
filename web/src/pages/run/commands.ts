import { apiBase } from "../../api/client";
import { type Preview, targetTypes } from "../../targets/target";
import type { Draft } from "./draft";
import { type Argument, bodyOf, routeOf } from "./request";

/** Characters that a terminal would act on when they are pasted, or that hide or reorder the text around them. */
const unprintable = /[\p{Cc}\p{Cf}]/gu;

const escapeBytes = (text: string) =>
  Array.from(new TextEncoder().encode(text), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/** One word for a POSIX shell. Only a word with unprintable characters needs $'', which bash and zsh have. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (word.replaceAll("\n", "").search(unprintable) < 0) return `'${word.replaceAll("'", `'\\''`)}'`;
  return `$'${word.replace(/[\\'!]/g, escapeBytes).replace(unprintable, escapeBytes)}'`;
}

export function curlCommand(draft: Draft, args: Argument[]): string {
  const url = new URL(apiBase + routeOf(draft), location.href).href;
  return [
    `curl --fail-with-body ${quote(url)}`,
    `-H "Authorization: Bearer $SALTGATE_TOKEN" -H 'Content-Type: application/json'`,
    `--data-raw ${quote(bodyOf(draft, args))}`,
  ].join(" \\\n  ");
}

function commandLine(start: string[], words: string[]): string {
  const endOfOptions = words.some((word) => word.startsWith("-")) ? ["--"] : [];
  return [...start, ...endOfOptions, ...words.map(quote)].filter(Boolean).join(" ");
}

/** The salt or salt-run command for the same job, or why there is none. */
export function saltCommand(draft: Draft, preview: Preview | undefined): { command: string } | { reason: string } {
  const call = [draft.fun, ...draft.words];
  if (draft.kind === "wheel") return { reason: "Salt has no command that runs a wheel function." };
  if (draft.waves)
    return { reason: "Salt has no command for a rollout: its batches have no waves and no failure limit." };
  if (call.some((word) => word.includes("\0"))) return { reason: "A command cannot hold a NUL character." };
  if (draft.kind === "runner") return { command: commandLine(["salt-run"], call) };
  // The salt command drops the spaces of a list, or splits at them.
  const isList = draft.tgt_type === "list";
  const tgt = isList ? (preview?.tgt ?? "") : draft.tgt;
  const option = targetTypes[draft.tgt_type]?.option;
  if (option === undefined || (isList && /\s/.test(tgt)))
    return { reason: "The salt command cannot write this target." };
  return { command: commandLine(["salt", option], [tgt, ...call]) };
}
