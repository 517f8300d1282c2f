import "./events.css";
import { Activity, Eraser, Pause, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { useMe } from "../../api/session";
import type { StreamOptions, StreamState } from "../../api/stream";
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
import { type Heard, useTail } from "./useTail";

const keyOf = ({ key }: Heard) => key;

const states: Record<StreamState, [status: string, text: string]> = {
  live: ["ok", "Live"],
  connecting: ["running", "Connecting"],
  reconnecting: ["silent", "Reconnecting"],
};

export default function Events() {
  const [params] = useUrlParams();
  const [paused, setPaused] = useState(false);
  const [open, setOpen] = useState<string>();
  const filter = filterOf(params);
  const { state, events, total, held, clear } = useTail(filter, paused);
  const [status, text] = paused && state === "live" ? ["paused", "Paused"] : states[state];
  // New events would push the open one out of view.
  const toggle = (key: string) => {
    setOpen(open === key ? undefined : key);
    if (open !== key) setPaused(true);
  };
  const actions = (
    <>
      <span class="muted">
        {total > events.length ? `The last ${count(events.length)} of ${count(total)}` : plural(total, "event")}
      </span>
      <Button icon={Eraser} onClick={clear}>
        Clear
      </Button>
      <Button icon={paused ? Play : Pause} kind={paused ? "primary" : undefined} onClick={() => setPaused(!paused)}>
        {paused ? `Resume${held ? ` (${count(held)} new)` : ""}` : "Pause"}
      </Button>
    </>
  );
  return (
    <Page title="Events" beside={<Status status={status}>{text}</Status>} actions={actions} fill>
      <Filters filter={filter} />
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

function Filters({ filter }: { filter: StreamOptions["filter"] }) {
  const bind = useParamControl();
  return (
    <div class="row">
      <Segmented label="Kind" options={kindsFor(useMe().can)} {...bind("kind")} />
      {filter.type.includes("raw") && (
        <FilterInput label="Tag" placeholder="Tag, such as salt/job/*" {...bind("tag")} />
      )}
      <FilterInput label="Minion" placeholder="Minion id" {...bind("minion")} />
      <FilterInput label="Job id" {...bind("jid")} />
    </div>
  );
}
