import { type ComponentChildren, createContext } from "preact";
import { useLasting } from "../lib/hooks";

/** The part of a query that tells how its last read went. */
export interface Read {
  error: Error | null;
  isFetching?: boolean;
}

/** True where the data could not be read again. What was running then may have ended since. */
export const OutOfDate = createContext(false);

/** Why a query's data may be out of date, if it may be. */
export function useDoubt({ error, isFetching }: Read): string | undefined {
  const slow = useLasting(!!isFetching, 10_000);
  return error?.message ?? (slow ? "saltgate is slow to answer." : undefined);
}

/** Provides OutOfDate for a part of a query's data that is shown outside its Async. */
export function Freshness({ query, children }: { query: Read; children: ComponentChildren }) {
  return <OutOfDate.Provider value={!!useDoubt(query)}>{children}</OutOfDate.Provider>;
}
