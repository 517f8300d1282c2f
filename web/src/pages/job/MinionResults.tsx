import { SearchX } from "lucide-preact";
import type { Schemas } from "../../api/client";
import { FilterInput, Segmented } from "../../components/Fields";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { VirtualList } from "../../components/VirtualList";
import { label, plural } from "../../lib/format";
import { useGroupRows } from "./GroupRow";
import { type Group, type GroupFilter, type Job, useGroups } from "./queries";

export const statuses = ["failed", "killed", "no_response", "unknown", "succeeded", "pending"] as const;
const groupKey = (group: Group) => group.id;

interface MinionResultsProps {
  job: Job;
  filter: GroupFilter;
  onFilter: (filter: GroupFilter) => void;
  /** It takes the rest of the page's height. */
  fill?: boolean;
}

/** A job's minions, one row for each different result, with failures and rare results first. */
export function MinionResults({ job, filter, onFilter, fill }: MinionResultsProps) {
  const { query, items, more } = useGroups(job, filter);
  const row = useGroupRows(job.jid, items, filter.minion);
  const total = query.data?.pages[0]?.total;
  const offered = statuses.filter((status) => job.counts[status] > 0 || status === filter.status);
  return (
    <Card class={fill ? "fill results" : undefined} flush>
      <div class="card-head">
        <Segmented<Schemas["ReturnStatus"] | "">
          label="Outcome"
          options={[["", "All"], ...offered.map((status) => [status, label(status)] as const)]}
          value={filter.status ?? ""}
          onChange={(status) => onFilter({ ...filter, status: status || undefined })}
        />
        <FilterInput
          label="Find a minion"
          value={filter.minion ?? ""}
          onChange={(minion) => onFilter({ ...filter, minion: minion || undefined })}
        />
        {!!total && <span class="end muted">{plural(total, "distinct result")}</span>}
      </div>
      <Async query={query}>
        {() =>
          items.length === 0 ? (
            <Empty icon={SearchX} title={filter.status || filter.minion ? "No minion fits" : "No return is recorded"} />
          ) : (
            <VirtualList
              key={JSON.stringify(filter)}
              label="Results"
              items={items}
              itemKey={groupKey}
              estimate={41}
              more={more}
            >
              {row}
            </VirtualList>
          )
        }
      </Async>
    </Card>
  );
}
