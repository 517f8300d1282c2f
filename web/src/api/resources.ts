import { useQuery } from "@tanstack/preact-query";
import { api, body } from "./client";

/** The resources that have one of these ids and that the user may see. Without `grains` only that of their id is read. */
export const useResourcesWithIds = (ids: string[], { enabled = true, grains = false } = {}) =>
  useQuery({
    queryKey: ["minions", "resources", "with-ids", ids, grains],
    queryFn: async ({ signal }) => {
      const query = { id: ids, grains: grains ? undefined : ["resource_id"], limit: 1000 };
      return (await body(api.GET("/resources", { params: { query }, signal }))).items;
    },
    enabled: enabled && ids.length > 0,
  });
