import { useQueries } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";

/** One page of a directory's entries. */
export interface Part {
  path: string;
  cursor?: string;
}

export type Row = { depth: number; key: string } & (
  | { file: Schemas["File"]; open: boolean }
  /** What stands in for a page that has not been read. */
  | { part: Part; asked: boolean; error: Error | null }
);

const keyOf = ({ path, cursor = "" }: Part) => JSON.stringify([path, cursor]);

/** The root, and each directory that leads to a path. */
const above = (path: string): Part[] => path.split("/").map((_, i, names) => ({ path: names.slice(0, i).join("/") }));

const joined = (parts: Part[], more: Part[]) => [
  ...new Map([...parts, ...more].map((part) => [keyOf(part), part])).values(),
];

const directoriesFirst = (a: Schemas["File"], b: Schemas["File"]) => a.type.localeCompare(b.type);

/** An environment's tree as rows. Only the directories that are open are read, a page at a time. */
export function useTree(saltenv: string, selected: string) {
  const [parts, setParts] = useState(() => above(selected));
  const open = (more: Part[]) => setParts((before) => joined(before, more));
  useEffect(() => open(above(selected)), [selected]);
  const queries = useQueries({
    queries: parts.map((part) => ({
      queryKey: ["files", "list", saltenv, keyOf(part)],
      queryFn: () => body(api.GET("/files", { params: { query: { saltenv, ...part, limit: 1000 } } })),
    })),
  });
  const asked = new Map(parts.map((part, i) => [keyOf(part), queries[i]]));

  function rowsOf(part: Part, depth: number): Row[] {
    const query = asked.get(keyOf(part));
    if (!query?.data) return [{ depth, key: keyOf(part), part, asked: !!query, error: query?.error ?? null }];
    const { items, next_cursor } = query.data;
    // A link may name a file as if it were a directory, whose listing is then the file itself.
    const entries = items.filter(({ path }) => path !== part.path).sort(directoriesFirst);
    const rows = entries.flatMap((file): Row[] => {
      const open = file.type === "directory" && asked.has(keyOf({ path: file.path }));
      return [
        { depth, key: `${file.type} ${file.path}`, file, open },
        ...(open ? rowsOf({ path: file.path }, depth + 1) : []),
      ];
    });
    return next_cursor ? rows.concat(rowsOf({ path: part.path, cursor: next_cursor }, depth)) : rows;
  }

  return {
    root: queries[0] as (typeof queries)[number],
    rows: rowsOf({ path: "" }, 0),
    open: (part: Part) => open([part]),
    close: (path: string) => setParts(parts.filter((part) => !`${part.path}/`.startsWith(`${path}/`))),
  };
}

export type TreeState = ReturnType<typeof useTree>;
