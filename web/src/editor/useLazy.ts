import { useQuery } from "@tanstack/preact-query";

/** Fetches a module when a component first needs it. The editor is larger than all the rest of the UI. */
export const useLazy = <Module>(name: string, load: () => Promise<Module>) =>
  useQuery({
    queryKey: ["module", name],
    queryFn: () => load().catch(() => Promise.reject(new Error("The editor could not be loaded. Reload the page."))),
    staleTime: "static",
  });
