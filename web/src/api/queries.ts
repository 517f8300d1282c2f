import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type QueryKey,
  useInfiniteQuery,
} from "@tanstack/preact-query";
import { useMemo } from "preact/hooks";
import { useLasting } from "../lib/hooks";
import { problemOf } from "./client";

export const meKey = ["me"];

/** A request that is refused for want of a login has the login checked, which brings up the sign-in form. */
function checkLogin(error: Error) {
  if (problemOf(error)?.code === "unauthenticated" && queryClient.getQueryData(meKey)) {
    void queryClient.invalidateQueries({ queryKey: meKey });
  }
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkLogin }),
  mutationCache: new MutationCache({ onError: checkLogin }),
  defaultOptions: {
    queries: {
      // The gateway may be reachable on a machine that the browser thinks offline.
      networkMode: "always",
      staleTime: 2000,
      // Its copies would lose the order of keys, and comparing thousands of rows costs more than rendering a few.
      structuralSharing: false,
      retry: (failures, error) => failures < 1 && (problemOf(error)?.status ?? 500) >= 500,
    },
    // A write is sent at once or not at all: never queued, and never repeated.
    mutations: { networkMode: "always", retry: false },
  },
});

/** A query's data. That of an earlier filter stays only for a moment, so that a quick answer does not flicker. */
export function useShownData<T>(query: { data: T | undefined; isPlaceholderData?: boolean }): T | undefined {
  return useLasting(!!query.isPlaceholderData, 200) ? undefined : query.data;
}

interface ListPage {
  items: unknown[];
  next_cursor: string | null;
}

/**
 * Reads a list page by page. Give `items` and `more` to a Table.
 * `poll` says after how many milliseconds to read it again.
 */
export function usePages<P extends ListPage>(
  queryKey: QueryKey,
  read: (cursor: string | undefined, signal: AbortSignal) => Promise<P>,
  { enabled, poll }: { enabled?: boolean; poll?: (firstItems: P["items"]) => number | false } = {},
) {
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    enabled,
    refetchInterval: (query) => poll?.(query.state.data?.pages[0]?.items ?? []),
  });
  const data = useShownData(query);
  const items = useMemo(() => data?.pages.flatMap((page): P["items"] => page.items) ?? [], [data]);
  const canGoOn = query.hasNextPage && !query.isFetching && !query.isError && !query.isPlaceholderData;
  return { query, items: items as P["items"], more: canGoOn ? () => void query.fetchNextPage() : undefined };
}
