import { expect, test } from "@playwright/test";
import { fenced, needsConfirmation, needsFence } from "../src/pages/run/reach";
import type { Preview } from "../src/targets/target";

const target = { tgt: "role:web", tgt_type: "grain" };

const preview = (fields: Partial<Preview>): Preview => ({
  ...target,
  delimiter: ":",
  compound: "G@role:web",
  tree: { op: "term", ...target, position: 0, length: 8 },
  matched: ["a", "b"],
  undetermined: [],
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

test("a target that has its fence gets no second, unless that lets others in", () => {
  const term = (tgt: string, tgt_type: string) => ({ op: "term" as const, tgt, tgt_type, position: 0, length: 0 });
  const joined = (op: "and" | "or", ids: string) =>
    preview({ tree: { op, children: [term("role:web", "grain"), term(ids, "list")], position: 0, length: 0 } });
  expect([joined("and", "a,b"), joined("and", "a,b,c"), joined("or", "a,b")].map(needsFence)).toEqual([
    false,
    true,
    true,
  ]);
});

test("a job asks first when its reach is not certain", () => {
  const doubts = [{}, { undetermined: ["c"] }, { syndics: true }];
  expect(doubts.map((fields) => needsConfirmation(preview(fields)))).toEqual([false, true, true]);
});
