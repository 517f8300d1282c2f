import { SearchX } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { CopyButton } from "../../components/Button";
import { FilterInput } from "../../components/Fields";
import { Card } from "../../components/Page";
import { Empty } from "../../components/States";
import { Value } from "../../components/Value";
import { mapOf } from "../../lib/exact";
import { inline, isEmpty, pretty } from "../../lib/json";
import { holding } from "../../lib/wildcard";

/** The entries whose name or value holds the text, by name. */
function matching(data: unknown, search: string) {
  const has = holding(search);
  const found = Object.entries(data ?? {}).filter(([name, value]) => has(name) || has(inline(value)));
  return mapOf(found.sort(([a], [b]) => a.localeCompare(b)));
}

interface Props {
  /** What the data is, such as "grains". */
  name: string;
  data: unknown;
  /** What else goes in its head. */
  children?: ComponentChildren;
}

/** A map of a minion's data, with a filter. */
export function DataPanel({ name, data, children }: Props) {
  const [search, setSearch] = useState("");
  const shown = useMemo(() => matching(data, search), [data, search]);
  const empty = search ? <Empty icon={SearchX} title="Nothing fits" /> : <Empty title="It is empty" />;
  return (
    <Card flush class="minion-panel">
      <div class="card-head">
        <FilterInput label={`Filter ${name}`} value={search} onChange={setSearch} />
        <div class="row end">
          {children}
          <CopyButton text={() => pretty(shown)}>Copy as JSON</CopyButton>
        </div>
      </div>
      <div class="card-body">{isEmpty(shown) ? empty : <Value value={shown} />}</div>
    </Card>
  );
}
