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

/** A key of digits, or a number that is long, has an exponent or ends in a needless 0. It may also fit inside a string. */
const atRisk = /"\d+":|(?:^|[:,[])-?(?:\d{16,}|[\d.]+e[-+]?\d+|\d+\.\d*0)(?:[,\]}]|$)/;

/** A string, a bracket or a bare word. Commas and colons say nothing more in JSON that is known to be well formed. */
const token = /".*?(?<!\\)(?:\\\\)*"|[[\]{}]|[^\s,:\]}]+/gs;

/** Parses JSON without spaces between its tokens, as the API writes it. */
export function parseExact(text: string): unknown {
  const plain = JSON.parse(text);
  if (!atRisk.test(text)) return plain;
  const tokens = text.matchAll(token);
  const next = () => tokens.next().value?.[0] as string;
  const until = <T>(end: string, readItem: (first: string) => T) => {
    const items: T[] = [];
    for (let first = next(); first !== end; first = next()) items.push(readItem(first));
    return items;
  };
  const read = (first: string): unknown => {
    if (first === "[") return until("]", read);
    if (first === "{") return mapOf(until("}", (key) => [JSON.parse(key), read(next())]));
    const value = JSON.parse(first);
    return typeof value === "number" && String(value) !== first ? new Numeral(first) : value;
  };
  return read(next());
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
