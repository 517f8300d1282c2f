import { useQuery } from "@tanstack/preact-query";
import { serverBase } from "../lib/location";

interface Check {
  name: string;
  ok: boolean;
  detail?: string;
}

/** An answer of 503 has the checks too. */
async function readChecks(signal: AbortSignal): Promise<Check[]> {
  const response = await fetch(`${serverBase}/readyz`, { signal });
  return (await response.json()).checks ?? [];
}

/** The checks that tell of the master, with the one whose failure explains the other's first. */
const masterChecks = ["master", "salt_release"];

const failureOf = (checks: Check[] = []) =>
  masterChecks.map((name) => checks.find((check) => check.name === name)).find((check) => check && !check.ok);

/** What /readyz says of the master: its release in words, or why saltgate cannot use it. */
export function useMaster() {
  const { data: checks } = useQuery({
    queryKey: ["health"],
    queryFn: ({ signal }) => readChecks(signal),
    refetchInterval: (query) => (failureOf(query.state.data) ? 3000 : 30_000),
  });
  const release = checks?.find(({ name, ok }) => name === "salt_release" && ok)?.detail;
  return { release, failure: failureOf(checks)?.detail };
}
