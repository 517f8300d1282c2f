import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { useDebounced } from "../lib/hooks";
import { readPreview, type Target } from "./target";

/**
 * Follows whom a target matches as it is typed. `preview` and `error` are only ever those of the present text.
 * `last` may be of an earlier text, and is for keeping the page still meanwhile.
 */
export function usePreview({ tgt, tgt_type }: Target) {
  const settled = useDebounced(tgt);
  const blank = tgt.trim() === "";
  const query = useQuery({
    queryKey: ["minions", "preview", tgt_type, settled],
    queryFn: ({ signal }) => readPreview({ tgt: settled, tgt_type }, signal),
    enabled: !blank && settled === tgt,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const current = !blank && settled === tgt && !query.isPlaceholderData;
  const last = blank || query.error ? undefined : query.data;
  return { preview: current ? last : undefined, error: current ? query.error : null, last, blank };
}

export type PreviewState = ReturnType<typeof usePreview>;
