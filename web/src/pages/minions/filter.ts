import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { api, body } from "../../api/client";
import type { operations } from "../../api/schema.gen";

export type MinionFilter = Pick<
  NonNullable<operations["countMinions"]["parameters"]["query"]>,
  "tgt" | "tgt_type" | "compliance" | "silent" | "highstate_overdue"
>;

/** The filter in the page's URL. Its target is a compound. */
export function filterOf(params: URLSearchParams): MinionFilter {
  const tgt = params.get("tgt")?.trim();
  return {
    ...(tgt && { tgt, tgt_type: "compound" }),
    compliance: (params.get("compliance") ?? undefined) as MinionFilter["compliance"],
    silent: params.has("silent") || undefined,
    highstate_overdue: params.has("overdue") || undefined,
  };
}

export const useStats = (query: MinionFilter & { grain?: string; limit?: number }) =>
  useQuery({
    queryKey: ["minions", "stats", query],
    queryFn: ({ signal }) => body(api.GET("/stats/minions", { params: { query }, signal })),
    placeholderData: keepPreviousData,
    // No event tells that a minion has become silent.
    refetchInterval: 15_000,
  });
