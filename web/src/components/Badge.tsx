import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { label } from "../lib/format";
import { OutOfDate } from "./Freshness";

export type Tone = "ok" | "bad" | "warn" | "info" | "change" | "neutral";

const statusesByTone: Record<Exclude<Tone, "neutral">, string[]> = {
  ok: ["succeeded", "ok", "compliant", "accepted"],
  bad: ["failed", "rejected", "denied", "refused"],
  warn: ["incomplete", "killed", "no_response", "silent", "overdue", "needs_login", "skipped"],
  info: ["running", "pending"],
  change: ["changed", "would_change", "drifted"],
};

const tones = new Map(
  Object.entries(statusesByTone).flatMap(([tone, statuses]) => statuses.map((status) => [status, tone as Tone])),
);

/** The colour of any status of the API: a job's, return's, state's, key's, rollout's or minion's. */
export const toneOf = (status: string): Tone => tones.get(status) ?? "neutral";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** A status as a word and a mark, whose shape tells as much as its colour. */
export function Status({ status, children }: { status: string; children?: ComponentChildren }) {
  const outOfDate = useContext(OutOfDate);
  if (outOfDate && status === "running" && !children) return <Status status="unknown">Was running</Status>;
  return (
    <span class="status" data-tone={toneOf(status)} data-status={status}>
      {children ?? label(status)}
    </span>
  );
}
