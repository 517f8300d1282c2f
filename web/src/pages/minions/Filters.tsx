import { useEffect, useState } from "preact/hooks";
import { useShownData } from "../../api/queries";
import { Segmented } from "../../components/Fields";
import { count, label } from "../../lib/format";
import type { Params } from "../../lib/location";
import { TargetField, TargetRemarks } from "../../targets/TargetField";
import { usePreview } from "../../targets/usePreview";
import { type MinionFilter, useStats } from "./filter";

interface Props {
  filter: MinionFilter;
  onChange: (params: Params) => void;
}

export function Filters({ filter, onChange }: Props) {
  const applied = filter.tgt ?? "";
  const [typed, setTyped] = useState(applied);
  const target = { tgt: typed, tgt_type: "compound" };
  const state = usePreview(target);
  // The list keeps to the last good target while one is half typed.
  const good = state.blank || state.preview ? typed.trim() : undefined;
  useEffect(() => {
    if (good !== undefined && good !== applied) onChange({ tgt: good });
  }, [good]);
  useEffect(() => {
    if (applied !== typed.trim()) setTyped(applied);
  }, [applied]);

  const field = { target, state, onChange: ({ tgt }: { tgt: string }) => setTyped(tgt) };
  return (
    <>
      <div class="row minions-filters">
        <TargetField {...field} />
        <Conditions filter={filter} onChange={onChange} />
      </div>
      <TargetRemarks {...field} />
    </>
  );
}

const compliances = ["compliant", "drifted", "failed", "unknown"] as const;

function Conditions({ filter: { tgt, tgt_type, compliance, silent, highstate_overdue }, onChange }: Props) {
  const stats = useShownData(useStats({ tgt, tgt_type }));
  const counts = { all: stats?.total, ...stats?.compliance, overdue: stats?.highstate_overdue, silent: stats?.silent };
  const hidden = !!stats?.total && stats.highstates_hidden === stats.total;
  const offered = hidden ? (["all", "silent"] as const) : (["all", ...compliances, "overdue", "silent"] as const);
  const options = offered.map((name) => {
    const n = counts[name];
    const text = (
      <>
        {label(name)} {n !== undefined && <span class="muted">{count(n)}</span>}
      </>
    );
    return [name, text] as const;
  });
  const chosen = (silent && "silent") || (highstate_overdue && "overdue") || compliance || "all";
  const choose = (name: string) =>
    onChange({
      silent: name === "silent",
      overdue: name === "overdue",
      compliance: compliances.find((one) => one === name),
    });
  return <Segmented label="Condition" options={options} value={chosen} onChange={choose} />;
}
