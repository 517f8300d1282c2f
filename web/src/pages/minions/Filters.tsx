import { useEffect, useState } from "preact/hooks";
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

function Conditions({ filter: { tgt, tgt_type, compliance, silent }, onChange }: Props) {
  const stats = useStats({ tgt, tgt_type }).data;
  const counts = { all: stats?.total, ...stats?.compliance, silent: stats?.silent };
  const options = (["all", "compliant", "drifted", "failed", "unknown", "silent"] as const).map((name) => {
    const n = counts[name];
    const text = (
      <>
        {label(name)} {n !== undefined && <span class="muted">{count(n)}</span>}
      </>
    );
    return [name, text] as const;
  });
  return (
    <Segmented
      label="Condition"
      options={options}
      value={silent ? "silent" : (compliance ?? "all")}
      onChange={(name) =>
        onChange({ silent: name === "silent", compliance: name !== "all" && name !== "silent" && name })
      }
    />
  );
}
