import type { Schemas } from "../../api/client";
import { Select } from "../../components/Fields";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { stringifyExact } from "../../lib/exact";
import { clip, count, plural } from "../../lib/format";
import { inline } from "../../lib/json";
import type { Params } from "../../lib/location";
import { grainText, literalGlob } from "../../targets/target";
import { useGrainNames } from "./ColumnChooser";
import { type MinionFilter, useStats } from "./filter";

interface Props {
  filter: MinionFilter;
  grain: string;
  onChange: (params: Params, options?: { push: boolean }) => void;
}

/** The target, narrowed to the minions that have a grain's value. */
function narrowed(tgt: string | undefined, grain: string, text: string): string {
  const term = `G@${grain}:${literalGlob(text, true)}`;
  if (!tgt) return term;
  // Salt splices a nodegroup in without parentheses, and it may hold an `or` too.
  return /\sor\s|N@/.test(tgt) ? `( ${tgt} ) and ${term}` : `${tgt} and ${term}`;
}

/** Counts the listed minions by the values of one grain. */
export function Breakdown({ filter, grain, onChange }: Props) {
  const stats = useStats({ ...filter, grain, limit: 25 });
  const names = [...new Set([...(useGrainNames().data ?? []), grain])];
  const chooser = (
    <Select
      label="Grain to count by"
      options={names.map((name) => [name, clip(name, 24)] as const)}
      value={grain}
      onChange={(by) => onChange({ by })}
    />
  );
  return (
    <Card title="Breakdown" class="breakdown" actions={chooser}>
      <Async query={stats}>
        {({ total, grain: counts }) =>
          counts && (
            <Bars
              counts={counts}
              total={total}
              pick={(text) => onChange({ tgt: narrowed(filter.tgt, counts.name, text) }, { push: true })}
            />
          )
        }
      </Async>
    </Card>
  );
}

function Bars({
  counts,
  total,
  pick,
}: {
  counts: Schemas["GrainCounts"];
  total: number;
  pick: (text: string) => void;
}) {
  const { values, distinct, absent, unknown } = counts;
  return (
    <ul>
      {values.map(({ value, count: n }) => {
        const text = grainText(value);
        const shown = clip(inline(value), 200) || '""';
        return (
          <li key={stringifyExact(value)}>
            <button type="button" title={shown} disabled={!text} onClick={() => text && pick(text)}>
              <span class="ellipsis">{shown}</span>
              <span class="muted">{count(n)}</span>
              <i style={{ width: `${(100 * n) / total}%` }} />
            </button>
          </li>
        );
      })}
      {distinct > values.length && <li class="muted">{plural(distinct - values.length, "more value")}</li>}
      {absent > 0 && <li class="muted">{plural(absent, "minion")} without it</li>}
      {unknown > 0 && <li class="muted">{plural(unknown, "minion")} with no grains that you can read</li>}
      {total === 0 && <li class="muted">Nothing to count.</li>}
    </ul>
  );
}
