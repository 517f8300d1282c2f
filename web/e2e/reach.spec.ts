import { expect, test } from "@playwright/test";
import { byKind, fenced, fenceOf, needsConfirmation, sameReach } from "../src/pages/run/reach";
import type { Preview } from "../src/targets/target";

const target = { tgt: "role:web", tgt_type: "grain" };

const preview = (fields: Partial<Preview>): Preview => ({
  ...target,
  delimiter: ":",
  compound: "G@role:web",
  tree: { op: "term", ...target, position: 0, length: 8 },
  matched: ["a", "b"],
  undetermined: [],
  expected_only: [],
  resources: [],
  unknown: [],
  warnings: [],
  syndics: false,
  ...fields,
});

test("a target on cached data goes only to the minions that were named, or not at all", () => {
  expect(fenced(target, preview({ undetermined: ["c"] })).tgt).toBe("G@role:web and L@a,b,c");
  expect(fenced(target, preview({ compound: null }))).toEqual({ tgt: "a,b", tgt_type: "list" });
  expect(() => fenced(target, preview({ compound: null, undetermined: ["c"] }))).toThrow("Nothing was sent");
  for (const id of ["x or *", "x\u001cor\u001c*", "x,db1"]) {
    expect(() => fenced(target, preview({ matched: [id] }))).toThrow("Nothing was sent");
  }
});

type Node = NonNullable<Preview["tree"]>;
const term = (tgt: string, tgt_type = "glob"): Node => ({ op: "term", tgt, tgt_type, position: 0, length: 0 });
const joined = (op: Node["op"], ...children: Node[]): Node => ({ op, children, position: 0, length: 0 });

test("only a target that cannot reach beyond its minions goes without a fence", () => {
  const grain = term("role:web", "grain");
  const cases: [Node, ReturnType<typeof fenceOf>][] = [
    [joined("and", grain, term("a,b", "list")), undefined],
    [joined("or", term("a"), term("b")), undefined],
    [joined("and", grain, term("a,b,c", "list")), "data"],
    [joined("or", grain, term("a,b", "list")), "data"],
    [joined("or", term("a"), term("b"), term("unaccepted")), "ids"],
    [joined("not", term("a")), "ids"],
    [term("a,b,unaccepted", "list"), "ids"],
    [term("a", "pcre"), "ids"],
  ];
  expect(cases.map(([tree]) => fenceOf(preview({ tree })))).toEqual(cases.map(([, fence]) => fence));
});

test("a pattern on ids is sent as their list, unless that is too long or cannot be written", () => {
  const all = { tgt: "*", tgt_type: "glob" };
  const sent = (matched: string[]) => fenced(all, preview({ tree: term("*"), matched }));
  expect(sent(["a", "b"])).toEqual({ tgt: "a,b", tgt_type: "list" });
  expect(sent(["*"])).toEqual({ tgt: "*", tgt_type: "list" });
  expect(sent(["a", "b,c"])).toEqual(all);
  expect(sent(Array.from({ length: 1001 }, (_, i) => `m${i}`))).toEqual(all);
});

test("a job asks first when its reach is not certain", () => {
  const doubts = [{}, { undetermined: ["c"] }, { syndics: true }];
  expect(doubts.map((fields) => needsConfirmation(preview(fields)))).toEqual([false, true, true]);
});

test("a resource is told from a minion of its id, and from a resource of another minion", () => {
  const managedBy = (minion: string) =>
    preview({ matched: ["a", "b", "a"], resources: [{ id: "a", type: "ssh", minion }] });
  expect(byKind(managedBy("b"), ["a", "b", "a"])).toEqual({ minions: ["a", "b"], resources: ["a"] });
  expect(sameReach(managedBy("b"), managedBy("b"))).toBe(true);
  expect(sameReach(managedBy("b"), managedBy("c"))).toBe(false);
});
