import { expect, test } from "@playwright/test";
import { parseExact, stringifyExact } from "../src/lib/exact";

const numbers = ["3.0", "-0.0", "1e+16", "1e-05", "1.5e+300", "9007199254740993", "-9223372036854775808", "0.1", "7"];
const texts = ["", '"', "\\", '\\"', "a\\\\", '{"1":[3.0]}', "\n\u2028😀", "80", "10", "__proto__", "toJSON"];
texts.push("x,", ":5.0,", '",1e5]', "$&");

test("any JSON that the API may write is read and written back unchanged", () => {
  let seed = 1;
  const below = (n: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % n;
  };
  const some = <T>(of: T[]) => of.filter(() => below(4) === 0);
  const leaves = [...numbers, ...texts.map((text) => JSON.stringify(text)), "true", "false", "null"];
  const json = (depth: number): string => {
    const kind = depth ? below(3) : 0;
    if (kind === 0) return leaves[below(leaves.length)] as string;
    if (kind === 1) return `[${some(texts).map(() => json(depth - 1))}]`;
    return `{${some(texts).map((key) => `${JSON.stringify(key)}:${json(depth - 1)}`)}}`;
  };
  const samples = [...leaves, ...Array.from({ length: 2000 }, () => json(3))];
  expect(samples.map((text) => stringifyExact(parseExact(text)))).toEqual(samples);
});

test("a number that JavaScript writes as the API did stays a number", () => {
  expect(parseExact("[1e-7,1234567890123456,0.5]")).toEqual([1e-7, 1234567890123456, 0.5]);
});

test("it lays out JSON as JavaScript does", () => {
  const value = { a: [1, { b: null }, []], c: {}, d: "x" };
  expect(stringifyExact(value, "  ")).toBe(JSON.stringify(value, null, 2));
});

test("a text of millions of escapes is read", () => {
  const log = '"\n'.repeat(4_000_000);
  expect((parseExact(`[${JSON.stringify(log)},3.0]`) as string[])[0] === log).toBe(true);
});
