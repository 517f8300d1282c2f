/** What pages had in view when they were left, such as how far a list was scrolled. The newest is last. */
const memory = new Map<string, unknown>();
const mostKept = 200;

let cameBack = false;

// The router announces pushState and replaceState as events.
for (const type of ["popstate", "pushState", "replaceState"]) {
  addEventListener(type, () => {
    cameBack = type === "popstate";
  });
}

const keyOf = (name: string) => `${location.pathname}${location.search} ${name}`;

/** Notes something about the page at the present URL. */
export function remember(name: string, value: unknown) {
  memory.delete(keyOf(name));
  memory.set(keyOf(name), value);
  if (memory.size > mostKept) memory.delete(memory.keys().next().value as string);
}

/** What was noted, if Back or Forward led here. A link opens a page afresh. */
export const recall = <T>(name: string) => (cameBack ? (memory.get(keyOf(name)) as T | undefined) : undefined);
