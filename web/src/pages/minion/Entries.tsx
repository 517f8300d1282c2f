import type { ComponentChildren } from "preact";
import { api, body } from "../../api/client";
import { Status } from "../../components/Badge";
import { Value } from "../../components/Value";
import { isEmpty } from "../../lib/json";
import { AskedList } from "./AskedList";
import { EntryAction } from "./EntryAction";
import { type MinionProps, useAsked } from "./queries";

interface EntryProps {
  name: string;
  enabled: boolean;
  in_pillar: boolean;
  fun?: string | null;
  settings: unknown;
  /** Its buttons. */
  children: ComponentChildren;
}

function Entry({ name, enabled, in_pillar, fun, settings, children }: EntryProps) {
  return (
    <>
      <div class="row">
        <strong>{name}</strong>
        {fun && <code>{fun}</code>}
        <Status status={enabled ? "ok" : "disabled"}>{enabled ? "Enabled" : "Disabled"}</Status>
        {in_pillar && <small>From pillar, so it can be switched only there</small>}
        <div class="row end">{children}</div>
      </div>
      {!isEmpty(settings) && <Value value={settings} />}
    </>
  );
}

export function Schedules({ minion: { id, can } }: MinionProps) {
  const query = useAsked(["schedules", id], (signal) =>
    body(api.GET("/minions/{id}/schedules", { params: { path: { id } }, signal })),
  );
  return (
    <AskedList label="Schedules" query={query} empty="This minion has no schedule of its own">
      {(entry) => {
        const path = { id, name: entry.name };
        const action = entry.enabled ? "schedules/{name}/disable" : "schedules/{name}/enable";
        return (
          <Entry {...entry}>
            {can?.run_schedules && <EntryAction action="schedules/{name}/run" path={path} />}
            {can?.switch_schedules && !entry.in_pillar && (
              <EntryAction action={action} path={path} onDone={query.refetch} />
            )}
          </Entry>
        );
      }}
    </AskedList>
  );
}

export function Beacons({ minion: { id, can } }: MinionProps) {
  const query = useAsked(["beacons", id], (signal) =>
    body(api.GET("/minions/{id}/beacons", { params: { path: { id } }, signal })),
  );
  return (
    <AskedList label="Beacons" query={query} empty="This minion has no beacons">
      {(entry) => {
        const action = entry.enabled ? "beacons/{name}/disable" : "beacons/{name}/enable";
        return (
          <Entry {...entry}>
            {can?.switch_beacons && !entry.in_pillar && (
              <EntryAction action={action} path={{ id, name: entry.name }} onDone={query.refetch} />
            )}
          </Entry>
        );
      }}
    </AskedList>
  );
}
