import { X } from "lucide-preact";
import { Button } from "../../components/Button";
import { Checkbox, FilterInput, Segmented, Select, TimeInput } from "../../components/Fields";
import { label } from "../../lib/format";
import { useUrlParams } from "../../lib/location";
import { useParamControl } from "../../lib/useParamControl";
import { periods } from "./filters";

const statuses = [
  ["", "All"],
  ["running", "Running"],
  ["succeeded", "Succeeded"],
  ["failed", "Failed"],
  ["killed", "Killed"],
  ["incomplete", "Incomplete"],
  ["unknown", "Unknown"],
] as const;

const kinds = [
  ["", "Any kind"],
  ["local", "On minions"],
  ["runner", "Runner"],
  ["wheel", "Wheel"],
] as const;

const times = [["", "Any time"] as const, ...Object.entries(periods)];

/** A parameter that is a date or a time. A link may also give an age, such as 24h. */
function timeIn(params: URLSearchParams, name: string): string {
  const text = params.get(name) ?? "";
  return /^\d{4}-\d\d-\d\d/.test(text) && !Number.isNaN(Date.parse(text)) ? text : "";
}

export function FilterBar() {
  const [params, setParams] = useUrlParams();
  const bind = useParamControl();
  return (
    <>
      <div class="row">
        <Segmented label="Status" options={statuses} {...bind("status")} />
        <Select label="Kind" options={kinds} {...bind("kind")} />
        <Checkbox
          label="Housekeeping"
          value={params.has("housekeeping")}
          onChange={(on) => setParams({ housekeeping: on })}
        />
      </div>
      <div class="row">
        <Select
          label="Period"
          options={times}
          {...bind("last")}
          onChange={(last) => setParams({ last, since: null, until: null })}
        />
        <TimeInput
          label="From"
          value={timeIn(params, "since")}
          onChange={(since) => setParams({ since, last: null })}
        />
        <TimeInput label="To" value={timeIn(params, "until")} onChange={(until) => setParams({ until })} />
      </div>
      <div class="row">
        <FilterInput label="Function" placeholder="Function, such as apply" {...bind("fun")} />
        <FilterInput label="Minion" placeholder="Minion, such as web*" {...bind("minion")} />
        <FilterInput label="User" placeholder="User, such as ops*" {...bind("user")} />
        <FilterInput label="Metadata" placeholder="Metadata, as key=value" {...bind("metadata")} />
        <LinkedFilters />
      </div>
    </>
  );
}

/** The filters that only a link sets, each with a way to take it off. */
function LinkedFilters() {
  const [params, setParams] = useUrlParams();
  const several = params.getAll("status").length > 1 ? ["status"] : [];
  return [...several, ...["since", "until"].filter((name) => !timeIn(params, name)), "parent_jid"]
    .filter((name) => params.has(name))
    .map((name) => (
      <Button key={name} icon={X} title="Remove this filter" onClick={() => setParams({ [name]: null })}>
        {label(name)}: {params.getAll(name).join(", ")}
      </Button>
    ));
}
