/** The parts of JSON that keep a number's digits, which TypeScript does not describe yet. */
const exactJSON = JSON as { rawJSON?: (text: string) => object; isRawJSON?: (value: unknown) => boolean };

/** Parses JSON, and keeps the digits of an integer that is too long for a float, such as a jid or an inode. */
export function parseExact(text: string): unknown {
  const { rawJSON } = exactJSON;
  if (!rawJSON || !/[:,[]-?\d{16,}[,\]}]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, context?: { source: string }) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? rawJSON(context.source) : value,
  );
}

/** Whether a parsed value is a list or a map. */
export const isCollection = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !exactJSON.isRawJSON?.(value);

const knownKeys = new WeakMap<object, string[]>();

/** A parsed map's keys. They are remembered, because listing those of a large one takes as long as parsing it. */
export function keysOf(map: object): string[] {
  const keys = knownKeys.get(map) ?? Object.keys(map);
  knownKeys.set(map, keys);
  return keys;
}

/** The number of entries in a list or map. */
export const lengthOf = (collection: object) => (Array.isArray(collection) ? collection : keysOf(collection)).length;

export const isEmpty = (value: unknown) => value == null || (isCollection(value) && lengthOf(value) === 0);

/** A value on one line: a string as it is, and anything else as JSON. */
export const inline = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
