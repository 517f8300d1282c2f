import type { UseQueryResult } from "@tanstack/preact-query";
import { RefreshCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Button } from "../../components/Button";
import { Card } from "../../components/Page";
import { Async, Empty, Notice } from "../../components/States";
import { Time } from "../../components/Time";

interface Props<T> {
  label: string;
  query: UseQueryResult<{ items: T[]; enabled?: boolean }>;
  empty: string;
  children: (item: T) => ComponentChildren;
}

/** A short list that the minion has just been asked for. */
export function AskedList<T>({ label, query, empty, children }: Props<T>) {
  const { isFetching, dataUpdatedAt, refetch } = query;
  return (
    <Card flush class="minion-panel">
      <div class="card-head">
        <span class="muted" role="status">
          {isFetching && "Asking the minion…"}
          {!isFetching && dataUpdatedAt > 0 && (
            <>
              The minion answered <Time at={new Date(dataUpdatedAt).toISOString()} />
            </>
          )}
        </span>
        <div class="end">
          <Button icon={RefreshCw} busy={isFetching} onClick={() => refetch()}>
            Ask again
          </Button>
        </div>
      </div>
      <Async query={query}>
        {({ items, enabled }) => (
          <>
            {enabled === false && (
              <Notice tone="warn">All of these are switched off on the minion, whatever each says.</Notice>
            )}
            {items.length === 0 && <Empty title={empty} />}
            <ul class="asked-list" aria-label={label}>
              {items.map((item, i) => (
                <li key={i}>{children(item)}</li>
              ))}
            </ul>
          </>
        )}
      </Async>
    </Card>
  );
}
