import { count } from "../lib/format";
import { toneOf } from "./Badge";

/** A bar divided among statuses, such as { succeeded: 48, failed: 2 }. Even one in thousands stays visible. */
export function Meter({ parts, large }: { parts: Record<string, number>; large?: boolean }) {
  const present = Object.entries(parts).filter(([, n]) => n > 0);
  const text = present.map(([status, n]) => `${count(n)} ${status.replaceAll("_", " ")}`).join(", ") || "none";
  return (
    <span class={large ? "meter large" : "meter"} role="img" aria-label={text} title={text}>
      {present.map(([status, n]) => (
        <i key={status} data-tone={toneOf(status)} data-status={status} style={{ flexGrow: n }} />
      ))}
    </span>
  );
}
