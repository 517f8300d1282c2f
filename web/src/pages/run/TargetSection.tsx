import { Select } from "../../components/Fields";
import { TargetField, TargetRemarks } from "../../targets/TargetField";
import { targetTypes } from "../../targets/target";

export function TargetSection(props: Parameters<typeof TargetField>[0]) {
  const { target, onChange } = props;
  // A link can name a type that is not on offer.
  const types = [...new Set([...Object.keys(targetTypes), target.tgt_type])];
  return (
    <div class="field">
      <span>Target</span>
      <div class="row run-target">
        <Select
          label="Target type"
          options={types.map((type) => [type, targetTypes[type]?.title ?? type] as const)}
          value={target.tgt_type}
          onChange={(tgt_type) => onChange({ tgt: target.tgt, tgt_type })}
        />
        <TargetField {...props} />
      </div>
      <TargetRemarks {...props} />
    </div>
  );
}
