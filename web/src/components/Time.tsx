import { relative, timestamp } from "../lib/format";
import { useNow } from "../lib/hooks";

/** Stands for a value that is not known. */
export const Unknown = () => <span class="muted">–</span>;

/** A time as "5 min ago", or in full with `exact`. Pointing at it gives both local time and UTC. */
export function Time({ at, exact }: { at: string | null | undefined; exact?: boolean }) {
  const now = useNow(20_000);
  if (!at) return <Unknown />;
  return (
    <time dateTime={at} title={`${timestamp(at)} local\n${at}`}>
      {exact ? timestamp(at) : relative(at, now)}
    </time>
  );
}
