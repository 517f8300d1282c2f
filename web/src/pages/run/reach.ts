import type { Schemas } from "../../api/client";
import type { Preview, Target } from "../../targets/target";

/** A job for more minions than this asks first. */
const many = 10;

/** Every minion that may run the job. */
export const reachOf = (preview: Preview) => [...preview.matched, ...preview.undetermined];

/** Behind syndics, a target that fits no minion here can still reach some. */
export const reachesAny = (preview: Preview) => preview.syndics || reachOf(preview).length > 0;

export const needsConfirmation = (preview: Preview) =>
  preview.matched.length > many || preview.undetermined.length > 0 || preview.syndics;

const signature = ({ matched, undetermined, syndics }: Preview) => JSON.stringify([matched, undetermined, syndics]);

export const sameReach = (a: Preview, b: Preview) => signature(a) === signature(b);

const onIdsAlone = (node: Schemas["TargetNode"]): boolean =>
  node.children?.every(onIdsAlone) ?? ["glob", "list", "pcre"].includes(node.tgt_type ?? "");

/** Whether the target already demands a list that holds only these ids, as that of an earlier job does. */
const hasFence = ({ op, children = [] }: Schemas["TargetNode"], ids: Set<string>) =>
  op === "and" &&
  children.some(({ tgt = "", tgt_type }) => tgt_type === "list" && tgt.split(",").every((id) => ids.has(id)));

/**
 * Each minion decides for itself whether it matches, and its grains or pillar may be newer than the master's copy.
 * Such a target could reach a minion that the preview did not name.
 */
export function needsFence(preview: Preview): boolean {
  const { tree, syndics } = preview;
  return !syndics && !(tree && (onIdsAlone(tree) || hasFence(tree, new Set(reachOf(preview)))));
}

/** What ends an id in a list or a word in a compound. Python also splits at some control characters. */
const separator = /[\s\p{Cc},]/u;

/** The target to send: one that reaches no minion outside the preview. */
export function fenced(target: Target, preview: Preview): Target {
  if (!needsFence(preview)) return { tgt: target.tgt, tgt_type: target.tgt_type };
  const ids = reachOf(preview);
  const listable = !ids.some((id) => separator.test(id));
  if (preview.compound !== null && listable) {
    const expression = preview.tree?.op === "term" ? preview.compound : `( ${preview.compound} )`;
    return { tgt: `${expression} and L@${ids.join(",")}`, tgt_type: "compound" };
  }
  // A minion on a list does not check the target, so the list may hold only those that surely match.
  if (preview.undetermined.length > 0 || !listable) {
    throw new Error(
      "Nothing was sent: this target cannot be limited to the minions shown. Write it as a compound, or select them by id.",
    );
  }
  return { tgt: ids.join(","), tgt_type: "list" };
}
