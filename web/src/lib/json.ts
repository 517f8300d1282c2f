import { keysOf, Numeral, stringifyExact } from "./exact";

/** Whether a parsed value is a list or a map. */
export const isCollection = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof Numeral);

/** The number of entries in a list or map. */
export const lengthOf = (collection: object) => (Array.isArray(collection) ? collection : keysOf(collection)).length;

export const isEmpty = (value: unknown) => value == null || (isCollection(value) && lengthOf(value) === 0);

/** A value on one line: a string as it is, and anything else as JSON. */
export const inline = (value: unknown) => (typeof value === "string" ? value : stringifyExact(value));

/** A value as JSON with an entry on each line. */
export const pretty = (value: unknown) => stringifyExact(value, "  ");
