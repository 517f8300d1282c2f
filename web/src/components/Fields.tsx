import { Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { timestamp } from "../lib/format";

/** Labels the input, select or textarea inside it. */
export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

interface Control<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function Checkbox({ label, value, onChange }: Control<boolean>) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** A filter's text, which is reported once typing pauses. The key "/" goes to a page's first one. */
export function FilterInput({ label, value, onChange, placeholder }: Control<string> & { placeholder?: string }) {
  const [draft, setDraft] = useState<string>();
  const report = useRef(onChange);
  report.current = onChange;
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      report.current(draft);
      setDraft(undefined);
    }, 250);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <span class="filter-input">
      <Search size={14} />
      <input
        type="search"
        aria-label={label}
        placeholder={placeholder ?? label}
        spellcheck={false}
        autocapitalize="none"
        value={draft ?? value}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
    </span>
  );
}

/** A moment, shown and typed in the browser's zone. Its value is an ISO time, or empty. */
export function TimeInput({ label, value, onChange }: Control<string>) {
  const local = Number.isNaN(Date.parse(value)) ? "" : timestamp(value).replace(" ", "T").slice(0, 16);
  const report = ({ value, validity }: HTMLInputElement) => {
    const time = new Date(value);
    // While a year is being typed, it passes through 0002 and 0020.
    if (time.getTime() >= 0) onChange(time.toISOString());
    else if (value === "" && !validity.badInput) onChange("");
  };
  const input = useRef<HTMLInputElement>(null);
  // A controlled input would lose what has been half typed.
  useEffect(() => {
    if (input.current && input.current.value !== local) input.current.value = local;
  }, [local]);
  return (
    <label class="row">
      <span class="muted">{label}</span>
      <input
        ref={input}
        type="datetime-local"
        max="9999-12-31T23:59"
        onChange={(event) => report(event.currentTarget)}
      />
    </label>
  );
}

type Choice<T> = Control<T> & { options: readonly (readonly [value: T, text: ComponentChildren])[] };

/** A select that needs no visible label, for a toolbar. */
export function Select<T extends string>({ label, value, onChange, options }: Choice<T>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** One of a few choices, all in view: as joined buttons, or as tabs above what they switch. */
export function Segmented<T extends string>({ label, value, onChange, options, tabs }: Choice<T> & { tabs?: boolean }) {
  return (
    <fieldset class={tabs ? "tabs" : "segmented"} aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
