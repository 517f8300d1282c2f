import { Checkbox, Field } from "../../components/Fields";
import { plural } from "../../lib/format";
import { usualWaves, validWaves, type Waves } from "./draft";

/** Says in words what a rollout will do. */
export function describeWaves({ batchSize, pause, failureLimit }: Waves): string {
  const size = batchSize.endsWith("%") ? `${batchSize} of the minions` : plural(Number(batchSize), "minion");
  const limit = Number(failureLimit);
  const stop = limit ? `more than ${plural(limit, "minion")} in all` : "any minion";
  return `${size} at a time${Number(pause) ? `, ${pause} s apart` : ""}. It stops once ${stop} ${limit ? "have" : "has"} failed or stayed silent.`;
}

interface Props {
  waves: Waves | undefined;
  onChange: (waves: Waves | undefined) => void;
}

export function WaveOptions({ waves, onChange }: Props) {
  const input = (of: Waves, name: keyof Waves) => (
    <input
      value={of[name]}
      aria-invalid={!validWaves({ ...usualWaves, [name]: of[name] })}
      onInput={(event) => onChange({ ...of, [name]: event.currentTarget.value.trim() })}
    />
  );
  return (
    <div class="field">
      <Checkbox label="Roll out in waves" value={!!waves} onChange={(on) => onChange(on ? usualWaves : undefined)} />
      {waves && (
        <>
          <div class="run-waves">
            <Field label="Wave size">{input(waves, "batchSize")}</Field>
            <Field label="Pause (s)">{input(waves, "pause")}</Field>
            <Field label="Failure limit">{input(waves, "failureLimit")}</Field>
          </div>
          <small>
            {validWaves(waves)
              ? describeWaves(waves)
              : "The size is a count or a percentage, and the others are numbers."}
          </small>
        </>
      )}
    </div>
  );
}
