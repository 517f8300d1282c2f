import "./targets.css";
import { problemOf } from "../api/client";
import { Button } from "../components/Button";
import { Notice } from "../components/States";
import { LineField, type Mark } from "../editor/LineField";
import { clip } from "../lib/format";
import { suggestTarget } from "./suggest";
import { type Target, targetTypes } from "./target";
import type { PreviewState } from "./usePreview";

interface Props {
  target: Target;
  state: PreviewState;
  onChange: (target: Target) => void;
}

/** A fault or a trap in a target, with the target that was probably meant. */
interface Remark extends Mark {
  fix?: Target;
}

function remarksOf({ tgt, tgt_type }: Target, { preview, error }: PreviewState): Remark[] {
  // The API counts characters, and a string counts UTF-16 units.
  const offset = (position: number) => [...tgt].slice(0, position).join("").length;
  if (error) {
    const { position, fix } = problemOf(error) ?? {};
    const from = Math.min(offset(position ?? 0), tgt.trimEnd().length - 1);
    const space = position == null ? -1 : tgt.indexOf(" ", from + 1);
    const to = space < 0 ? tgt.length : space;
    return [{ from, to, severity: "error", message: error.message, fix: fix ? { tgt: fix, tgt_type } : undefined }];
  }
  return (preview?.warnings ?? []).map(({ position, length, message, fix, fix_tgt_type }) => ({
    from: offset(position),
    to: offset(position + length),
    severity: "warning",
    message,
    fix: fix === null ? undefined : { tgt: fix, tgt_type: fix_tgt_type ?? tgt_type },
  }));
}

/** The text of a target, with completion, and with its faults underlined. */
export function TargetField({ target, state, onChange }: Props) {
  return (
    <LineField
      label="Target"
      placeholder={`Target, such as ${targetTypes[target.tgt_type]?.example ?? "web*"}`}
      value={target.tgt}
      onChange={(tgt) => onChange({ tgt, tgt_type: target.tgt_type })}
      suggest={(before) => suggestTarget(target.tgt_type, before)}
      marks={remarksOf(target, state)}
    />
  );
}

/** The API puts the parts of a target between backticks. */
const withCode = (message: string) =>
  message.split(/`([^`]+)`/).map((part, i) =>
    i % 2 ? (
      <code key={i} class="target-part">
        {part}
      </code>
    ) : (
      part
    ),
  );

/** Says what is underlined, and offers each fix. */
export function TargetRemarks({ target, state, onChange }: Props) {
  return remarksOf(target, state)
    .slice(0, 3)
    .map(({ from, severity, message, fix }) => (
      <Notice key={from + message} tone={severity === "error" ? "bad" : "warn"}>
        {withCode(message)}
        {fix && (
          <div class="notice-action">
            <Button small onClick={() => onChange(fix)}>
              Use {fix.tgt_type !== target.tgt_type && `the ${fix.tgt_type} target `}
              <code class="ellipsis">{clip(fix.tgt, 120)}</code>
            </Button>
          </div>
        )}
      </Notice>
    ));
}
