import { SearchX } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { CopyButton } from "../../components/Button";
import { FilterInput } from "../../components/Fields";
import { Card } from "../../components/Page";
import { Empty } from "../../components/States";
import { Value } from "../../components/Value";
import { mapOf } from "../../lib/exact";
import { inline, isCollection, isEmpty, pretty } from "../../lib/json";

/** The grains whose name or value holds the text, by name. */
function matching(grains: unknown, search: string) {
  const has = (text: string) => text.toLowerCase().includes(search.toLowerCase());
  const found = Object.entries(grains ?? {}).filter(([name, value]) => has(name) || has(inline(value)));
  return mapOf(found.sort(([a], [b]) => a.localeCompare(b)));
}

export function Grains({ minion: { grains } }: { minion: Pick<Schemas["Minion"], "grains"> }) {
  const [search, setSearch] = useState("");
  const shown = useMemo(() => matching(grains, search), [grains, search]);
  if (!isCollection(grains)) {
    return (
      <Card>
        <Empty title="No grains to show">The master has none cached, or you may not read them.</Empty>
      </Card>
    );
  }
  return (
    <Card flush class="minion-panel">
      <div class="card-head">
        <FilterInput label="Filter grains" value={search} onChange={setSearch} />
        <div class="end">
          <CopyButton text={() => pretty(shown)}>Copy as JSON</CopyButton>
        </div>
      </div>
      <div class="card-body">
        {isEmpty(shown) ? <Empty icon={SearchX} title="No grain fits" /> : <Value value={shown} />}
      </div>
    </Card>
  );
}
