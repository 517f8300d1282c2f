import "./editor.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ErrorNotice } from "../components/States";
import type { createLine } from "./line";
import { useLazy } from "./useLazy";

/** An underlined part of the text, in UTF-16 units. */
export interface Mark {
  from: number;
  to: number;
  severity: "error" | "warning";
  message: string;
}

export interface Suggestions {
  /** The end of the text before the cursor that a suggestion takes the place of. */
  replaces: string;
  options: { label: string; detail?: string; boost?: number }[];
}

export interface LineProps {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
  /** Is given the text before the cursor. */
  suggest: (before: string) => Promise<Suggestions | undefined>;
  marks?: Mark[];
}

/** A one-line text field with completion and underlines. */
export function LineField(props: LineProps) {
  const host = useRef<HTMLDivElement>(null);
  const line = useRef<ReturnType<typeof createLine>>();
  const latest = useRef(props);
  latest.current = props;
  const { data: editor, error } = useLazy("line", () => import("./line"));
  const { value, marks = [] } = props;

  useLayoutEffect(() => {
    if (editor && host.current) line.current = editor.createLine(host.current, () => latest.current);
    return () => line.current?.destroy();
  }, [editor]);
  useLayoutEffect(() => line.current?.show(value, marks), [editor, value, props.placeholder, JSON.stringify(marks)]);

  if (error) return <ErrorNotice error={error} />;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only passes the focus on to the editor inside
    <div
      ref={host}
      class="line-field"
      data-filter
      data-invalid={marks.some(({ severity }) => severity === "error")}
      tabIndex={-1}
      onFocus={(event) => event.composedPath()[0] === host.current && line.current?.focus()}
    />
  );
}
