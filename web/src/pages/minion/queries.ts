import { useQuery } from "@tanstack/preact-query";
import type { Schemas } from "../../api/client";

export interface MinionProps {
  minion: Schemas["Minion"];
}

/** A read that sends a job, or is audited. So it is made when its tab opens and on request, and is not kept. */
export const useAsked = <T>(key: unknown[], read: (signal: AbortSignal) => Promise<T>) =>
  useQuery({
    queryKey: ["asked", ...key],
    queryFn: ({ signal }) => read(signal),
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
