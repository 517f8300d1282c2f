import { X } from "lucide-preact";
import { Button } from "../../components/Button";
import { Checkbox, FilterInput, Segmented, Select } from "../../components/Fields";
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

const times = [
  ["", "Any time"] as const,
  ...Object.entries(periods).map(([name, { title }]) => [name, title] as const),
];

export function FilterBar() {
  const [params, setParams] = useUrlParams();
  const bind = useParamControl();
  return (
    <>
      <div class="row">
        <Segmented label="Status" options={statuses} {...bind("status")} />
        <Select label="Kind" options={kinds} {...bind("kind")} />
        <Select
          label="Period"
          options={times}
          {...bind("last")}
          onChange={(last) => setParams({ last, since: null, until: null })}
        />
        <Checkbox
          label="Housekeeping"
          value={params.has("housekeeping")}
          onChange={(on) => setParams({ housekeeping: on })}
        />
      </div>
      <div class="row">
        <FilterInput label="Function" placeholder="Function, such as state.*" {...bind("fun")} />
        <FilterInput label="Minion" placeholder="Minion id" {...bind("minion")} />
        <FilterInput label="User" {...bind("user")} />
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
  return [...several, "since", "until", "parent_jid"]
    .filter((name) => params.has(name))
    .map((name) => (
      <Button key={name} icon={X} title="Remove this filter" onClick={() => setParams({ [name]: null })}>
        {label(name)}: {params.getAll(name).join(", ")}
      </Button>
    ));
}
