import type { Schemas } from "../../api/client";
import type { Preview, Target } from "../../targets/target";

/** A job for more minions than this asks first. */
const many = 10;

/** Every minion and resource that may run the job. */
export const reachOf = (preview: Preview) => [...preview.matched, ...preview.undetermined];

/** Parts some of a preview's ids. An id that a minion and a resource share is listed for each. */
export function byKind(preview: Preview, ids: string[]) {
  const unclaimed = new Map<string, number>();
  for (const { id } of preview.resources) unclaimed.set(id, (unclaimed.get(id) ?? 0) + 1);
  const minions: string[] = [];
  const resources: string[] = [];
  // A preview lists its resources last.
  for (const id of [...ids].reverse()) {
    const left = unclaimed.get(id) ?? 0;
    unclaimed.set(id, Math.max(0, left - 1));
    (left > 0 ? resources : minions).push(id);
  }
  return { minions: minions.reverse(), resources: resources.reverse() };
}

/** Behind syndics, a target that fits no minion here can still reach some. */
export const reachesAny = (preview: Preview) => preview.syndics || reachOf(preview).length > 0;

export const needsConfirmation = (preview: Preview) =>
  preview.matched.length > many || preview.undetermined.length > 0 || preview.syndics;

function signature(preview: Preview): string {
  const reached = new Set(reachOf(preview));
  const resources = preview.resources.filter(({ id }) => reached.has(id));
  return JSON.stringify([preview.matched, preview.undetermined, resources, preview.syndics]);
}

export const sameReach = (a: Preview, b: Preview) => signature(a) === signature(b);

const onIdsAlone = (node: Schemas["TargetNode"]): boolean =>
  node.children?.every(onIdsAlone) ?? ["glob", "list", "pcre"].includes(node.tgt_type ?? "");

/** Whether a target can select no minion outside these ids, whichever keys are accepted and whatever their data says. */
function keepsTo({ op, tgt = "", tgt_type, children = [] }: Schemas["TargetNode"], ids: Set<string>): boolean {
  if (op === "and") return children.some((child) => keepsTo(child, ids));
  if (op === "or") return children.every((child) => keepsTo(child, ids));
  if (tgt_type === "list") return tgt.split(",").every((id) => ids.has(id));
  return tgt_type === "glob" && ids.has(tgt) && !/[*?[]/.test(tgt);
}

/** What ends an id in a list or a word in a compound. Python also splits at some control characters. */
const separator = /[\s\p{Cc},]/u;

const listable = (ids: string[]) => !ids.some((id) => separator.test(id));

/** Salt sends the whole target to every minion, so the traffic of a list grows with the square of its length. */
const longestList = 1000;

/**
 * How a job is kept from reaching a minion that the preview did not name:
 * - nothing, where the target names its minions itself, or syndics hide some;
 * - "ids": a pattern on ids could fit a key that is accepted after the preview, so the ids go in its place;
 * - "open": it is such a pattern, and its ids are too many or too odd for a list;
 * - "data": each minion matches its own grains or pillar, which may be newer than the master's copy, so the ids are added.
 */
export function fenceOf(preview: Preview): "ids" | "open" | "data" | undefined {
  const { tree, syndics } = preview;
  const ids = reachOf(preview);
  if (syndics || (tree && keepsTo(tree, new Set(ids)))) return undefined;
  if (!tree || !onIdsAlone(tree) || preview.undetermined.length > 0) return "data";
  return ids.length <= longestList && listable(ids) ? "ids" : "open";
}

/** The target to send. */
export function fenced({ tgt, tgt_type }: Target, preview: Preview): Target {
  const fence = fenceOf(preview);
  if (!fence || fence === "open") return { tgt, tgt_type };
  const ids = reachOf(preview);
  if (fence === "data" && preview.compound !== null && listable(ids)) {
    const expression = preview.tree?.op === "term" ? preview.compound : `( ${preview.compound} )`;
    return { tgt: `${expression} and L@${ids.join(",")}`, tgt_type: "compound" };
  }
  // A minion on a list does not check the target, so the list may hold only those that surely match.
  if (preview.undetermined.length > 0 || !listable(ids)) {
    throw new Error(
      "Nothing was sent: this target cannot be limited to the minions shown. Write it as a compound, or select them by id.",
    );
  }
  return { tgt: ids.join(","), tgt_type: "list" };
}
