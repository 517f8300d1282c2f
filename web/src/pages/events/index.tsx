import "./events.css";
import { Activity, Eraser, Pause, Play } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { useMe } from "../../api/session";
import type { StreamState } from "../../api/stream";
import { Status } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FilterInput, Segmented } from "../../components/Fields";
import { Card, Page } from "../../components/Page";
import { Empty } from "../../components/States";
import { VirtualList } from "../../components/VirtualList";
import { count, plural } from "../../lib/format";
import { useUrlParams } from "../../lib/location";
import { useParamControl } from "../../lib/useParamControl";
import { EventRow } from "./EventRow";
import { filterOf, kindsFor } from "./filter";
import { type Heard, useTail } from "./tail";

const keyOf = ({ key }: Heard) => key;

const states: Record<StreamState, [status: string, text: string]> = {
  live: ["ok", "Live"],
  connecting: ["running", "Connecting"],
  reconnecting: ["silent", "Reconnecting"],
};

export default function Events() {
  const [params] = useUrlParams();
  const [open, setOpen] = useState<string>();
  const filter = useMemo(() => filterOf(params), [params]);
  const { tail, state, events, total, paused, held } = useTail(filter);
  const [status, text] = paused && state === "live" ? ["paused", "Paused"] : states[state];
  // New events would push the open one out of view.
  const toggle = (key: string) => {
    setOpen(open === key ? undefined : key);
    if (open !== key && !paused) tail.setPaused(true);
  };
  const actions = (
    <>
      <span class="muted">
        {total > events.length ? `${count(events.length)} of ${plural(total, "event")}` : plural(total, "event")}
      </span>
      <Button icon={Eraser} onClick={() => tail.clear()}>
        Clear
      </Button>
      <Button
        icon={paused ? Play : Pause}
        kind={paused ? "primary" : undefined}
        onClick={() => tail.setPaused(!paused)}
      >
        {paused ? `Resume${held ? ` (${count(held)} new)` : ""}` : "Pause"}
      </Button>
    </>
  );
  return (
    <Page title="Events" beside={<Status status={status}>{text}</Status>} actions={actions} fill>
      <Filters raw={filter.raw} />
      <Card class="fill" flush>
        {events.length ? (
          <VirtualList label="Events" items={events} itemKey={keyOf} estimate={33}>
            {({ key, event }) => <EventRow event={event} open={open === key} onToggle={() => toggle(key)} />}
          </VirtualList>
        ) : (
          <Empty icon={Activity} title="Waiting for events">
            Those that fit the filters, and that you may hear, appear here as they happen.
          </Empty>
        )}
      </Card>
    </Page>
  );
}

function Filters({ raw }: { raw: boolean }) {
  const bind = useParamControl();
  return (
    <div class="row">
      <Segmented label="Kind" options={kindsFor(useMe().can)} {...bind("kind")} />
      {raw && <FilterInput label="Tag" placeholder="Tag, such as salt/job/*" {...bind("tag")} />}
      <FilterInput label="Minion" placeholder="Minion, such as web*" {...bind("minion")} />
      <FilterInput label="Job id" {...bind("jid")} />
    </div>
  );
}
