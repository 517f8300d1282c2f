import type { Schemas } from "../../api/client";
import { FilterInput, Segmented, Select } from "../../components/Fields";
import { label } from "../../lib/format";
import { useParamControl } from "../../lib/useParamControl";

export const filterNames = ["outcome", "action", "user", "minion", "address", "jid", "day"];

const outcomes: Schemas["AuditOutcome"][] = ["accepted", "refused", "failed", "unknown"];

const actions: Schemas["AuditAction"][] = [
  "job",
  "login",
  "logout",
  "rollout_start",
  "rollout_cancel",
  "rollout_resume",
  "token_create",
  "token_revoke",
  "pillar_reveal",
  "retention_shorten",
  "webhook",
  "request",
];

const choices = (any: string, names: string[]) => [
  ["", any] as const,
  ...names.map((name) => [name, label(name)] as const),
];

/** The start and the end of a day in the browser's zone. */
function spanOf(day: string | undefined) {
  const start = new Date(`${day}T00:00`);
  if (Number.isNaN(start.getTime())) return {};
  return { since: start.toISOString(), until: new Date(start.setDate(start.getDate() + 1)).toISOString() };
}

/** Reads the API's filter from the page's URL. A wrong value is passed on, for the API to name. */
export function queryOf(params: URLSearchParams) {
  const { day, ...rest } = Object.fromEntries(filterNames.map((name) => [name, params.get(name)?.trim() || undefined]));
  return { ...rest, ...spanOf(day) };
}

export function Filters() {
  const bind = useParamControl();
  return (
    <>
      <div class="row">
        <Segmented label="Outcome" options={choices("All", outcomes)} {...bind("outcome")} />
        <Select label="Action" options={choices("Any action", actions)} {...bind("action")} />
        <label class="row">
          <span class="muted">On the day</span>
          <input
            type="date"
            value={bind("day").value}
            onChange={(event) => bind("day").onChange(event.currentTarget.value)}
          />
        </label>
      </div>
      <div class="row">
        <FilterInput label="User" placeholder="User, such as ops*" {...bind("user")} />
        <FilterInput label="Minion" placeholder="Minion, such as web*" {...bind("minion")} />
        <FilterInput label="Address" placeholder="Address, such as 10.1.*" {...bind("address")} />
        <FilterInput label="Job id" placeholder="Whole job id" {...bind("jid")} />
      </div>
    </>
  );
}
