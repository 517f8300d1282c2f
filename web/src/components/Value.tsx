import { ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { keysOf, stringifyExact } from "../lib/exact";
import { clip, count, plural } from "../lib/format";
import { inline, isCollection, isEmpty, lengthOf } from "../lib/json";
import { Button } from "./Button";
import { Text } from "./Text";

/** How many entries of a list or map are added at a time. */
const step = 100;
/** About how many entries are open at first. Each level divides its share among its entries. */
const firstBudget = 600;

/** Any JSON value as a tree that folds, much as Salt prints it. Whatever its size, only a bounded part is rendered. */
export const Value = ({ value, folded }: { value: unknown; folded?: boolean }) => (
  <div class="value">
    <Node value={value} budget={folded ? 0 : firstBudget} />
  </div>
);

function Node({ value, budget }: { value: unknown; budget: number }) {
  if (isShortList(value)) return <span>[{value.map((item) => stringifyExact(item)).join(", ")}]</span>;
  if (isCollection(value) && !isEmpty(value)) return <Entries of={value} budget={budget} />;
  if (typeof value !== "string" || value === "") return <span class="literal">{stringifyExact(value)}</span>;
  return isBlock(value) ? <Text text={value} /> : <span>{value}</span>;
}

const isBlock = (value: unknown) => typeof value === "string" && (value.length > 300 || value.includes("\n"));

const isPlain = (value: unknown) => !isCollection(value) && !isBlock(value);

const isShortList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && value.length <= 20 && value.every(isPlain) && inline(value).length <= 100;

function Entries({ of, budget }: { of: object; budget: number }) {
  const [limit, setLimit] = useState(step);
  const keys = Array.isArray(of) ? undefined : keysOf(of);
  const total = lengthOf(of);
  const shown = Math.min(total, limit);
  const entries = Array.from({ length: shown }, (_, i) => {
    const key = keys?.[i] ?? i;
    const value = (of as Record<string, unknown>)[key];
    return (
      <Entry key={key} name={keys ? `${clip(String(key), 300)}:` : "-"} value={value} budget={budget / shown - 1} />
    );
  });
  return (
    <>
      {entries}
      {shown < total && (
        <Button small onClick={() => setLimit(limit * 2)}>
          Show more of {count(total)}
        </Button>
      )}
    </>
  );
}

function Entry({ name, value, budget }: { name: string; value: unknown; budget: number }) {
  const [toggled, setToggled] = useState<boolean>();
  const size = sizeOf(value);
  if (!size) {
    return (
      <div class="entry">
        <span class="key">{name}</span> <Node value={value} budget={0} />
      </div>
    );
  }
  const open = toggled ?? Math.min(size, step) <= budget;
  return (
    <div class="entry">
      <button type="button" class="fold" aria-expanded={open} onClick={() => setToggled(!open)}>
        <ChevronRight size={12} class="chevron" />
        <span class="key">{name}</span>
        {!open && <span class="muted"> {gist(value, size)}</span>}
      </button>
      {open && (
        <div class="nested">
          <Node value={value} budget={toggled ? firstBudget : budget} />
        </div>
      )}
    </div>
  );
}

/** What a value costs to show, in entries. It is 0 for one that fits on its key's line. */
function sizeOf(value: unknown): number {
  if (isBlock(value)) return Math.ceil((value as string).length / 500);
  return isCollection(value) && !isShortList(value) ? lengthOf(value) : 0;
}

/** Stands for a folded value. A small, flat one is given on its line. */
function gist(value: unknown, size: number): string {
  const flat = isBlock(value) || (size <= 5 && Object.values(value as object).every(isPlain));
  return flat ? clip(inline(value), 80) : plural(size, "entry", "entries");
}
