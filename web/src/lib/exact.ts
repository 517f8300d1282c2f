// JavaScript's own JSON changes Salt's data: it rounds long integers, writes 3.0 as 3, and moves keys such as "80" to
// the front of a map. These functions read and write JSON so that it stays as the server wrote it.

/** A number that JavaScript would write differently. */
export class Numeral {
  constructor(readonly text: string) {}
}

const keyOrders = new WeakMap<object, string[]>();

/** A map's keys in their order. They are remembered, because listing those of a large one takes as long as parsing it. */
export function keysOf(map: object): string[] {
  const keys = keyOrders.get(map) ?? Object.keys(map);
  keyOrders.set(map, keys);
  return keys;
}

/** Object.entries, in the map's own order. */
export const entriesOf = (map: object) =>
  keysOf(map).map((key): [string, unknown] => [key, (map as Record<string, unknown>)[key]]);

/** Object.fromEntries, keeping the order. */
export function mapOf(entries: [string, unknown][]): object {
  const map = Object.fromEntries(entries);
  keyOrders.set(map, [...new Set(entries.map(([key]) => key))]);
  return map;
}

/** A key of digits, or a number that is long, has an exponent or ends in a needless 0. A number may also fit inside a string. */
const atRisk = /[{,]"\d+"(?=:)|(?:^|[:,[])-?(?:\d{16,}|[\d.]+e[-+]?\d+|\d+\.\d*0)(?=[,\]}]|$)/g;

const string = /".*?(?<!\\)(?:\\\\)*"/gs;

/** Starts a key or a number that is disguised as other text. It is random, so that no data can pass for one. */
const mark = `#${Math.random()}#`;

/**
 * Parses JSON without spaces between its tokens, as the API writes it. One duration of 5.0 puts a whole page of returns
 * at risk, so JSON.parse still does the reading, and only what it would change is hidden from it.
 */
export function parseExact(text: string): unknown {
  const marked = withMarks(text);
  return marked.length === text.length ? JSON.parse(text) : withoutMarks(JSON.parse(marked));
}

function withMarks(text: string): string {
  const strings = text.matchAll(string);
  let [start, end] = [0, 0];
  return text.replace(atRisk, (found: string, at: number) => {
    if (found.endsWith('"')) return found.replace('"', `"${mark}`);
    // Go on to the first string that ends after the number: it either holds the number or follows it.
    while (end <= at) {
      const next = strings.next().value;
      [start, end] = next ? [next.index, next.index + next[0].length] : [Infinity, Infinity];
    }
    return start < at ? found : found.replace(/[-\d].*/, `"${mark}$&"`);
  });
}

function withoutMarks(value: unknown): unknown {
  if (typeof value === "string" && value.startsWith(mark)) {
    const text = value.slice(mark.length);
    return String(Number(text)) === text ? Number(text) : new Numeral(text);
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutMarks);
  const map = value as Record<string, unknown>;
  const keys = Object.keys(map);
  for (const key of keys) map[key] = withoutMarks(map[key]);
  return keys.some((key) => key.startsWith(mark)) ? mapOf(keys.map((key) => [key.replace(mark, ""), map[key]])) : map;
}

/** Writes what parseExact has read: on one line, or laid out with `indent` for each level. */
export function stringifyExact(value: unknown, indent = "", margin = indent && "\n"): string {
  if (value instanceof Numeral) return value.text;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const inner = margin + indent;
  const write = (item: unknown) => stringifyExact(item, indent, inner);
  const [open, items, close] = Array.isArray(value)
    ? ["[", value.map(write), "]"]
    : ["{", entriesOf(value).map(([key, item]) => `${JSON.stringify(key)}:${indent && " "}${write(item)}`), "}"];
  return items.length ? open + inner + items.join(`,${inner}`) + margin + close : open + close;
}
