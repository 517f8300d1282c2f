import { useQuery } from "@tanstack/preact-query";
import { Columns3, Plus } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Checkbox, FilterInput } from "../../components/Fields";
import { Async } from "../../components/States";
import { useUrlParams } from "../../lib/location";
import { readGrainNames } from "../../targets/suggest";

const storageKey = "saltgate.minionColumns";
const usual = "osfinger,saltversion,fqdn_ip4";

/** The grains that have a column. They are in the URL, for a link, and this browser remembers the last choice. */
export function useGrainColumns() {
  const [params, setParams] = useUrlParams();
  const text = params.get("grains") ?? localStorage.getItem(storageKey) ?? usual;
  const choose = (grains: string[]) => {
    localStorage.setItem(storageKey, grains.join(","));
    setParams({ grains: grains.join(",") || "," });
  };
  return [useMemo(() => [...new Set(text.split(",").filter(Boolean))], [text]), choose] as const;
}

export const useGrainNames = () =>
  useQuery({
    queryKey: ["grain-names"],
    queryFn: () => readGrainNames(),
    select: ({ items }) => items.map(({ name }) => name),
  });

interface Props {
  chosen: string[];
  onChange: (grains: string[]) => void;
}

export function ColumnChooser(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={Columns3} onClick={() => setOpen(true)}>
        Columns
      </Button>
      {open && (
        <Dialog title="Grain columns" onClose={() => setOpen(false)}>
          <Choices {...props} />
        </Dialog>
      )}
    </>
  );
}

function Choices({ chosen, onChange }: Props) {
  const names = useGrainNames();
  const [search, setSearch] = useState("");
  const [first] = useState(chosen);
  const toggle = (name: string, on: boolean) => onChange(on ? [...chosen, name] : chosen.filter((one) => one !== name));
  const isNewPath = /^[^,]+:[^,]+$/.test(search) && !chosen.includes(search);
  return (
    <div class="stack">
      <div class="row">
        <FilterInput
          label="Find a grain"
          placeholder="Name, or a path such as dns:search"
          value={search}
          onChange={setSearch}
        />
        {isNewPath && (
          <Button icon={Plus} onClick={() => toggle(search, true)}>
            Add this path
          </Button>
        )}
      </div>
      <Async query={names}>
        {(all) => (
          <div class="minions-choices">
            {[...new Set([...first, ...all, ...chosen])]
              .filter((name) => name.toLowerCase().includes(search.toLowerCase()))
              .map((name) => (
                <Checkbox key={name} label={name} value={chosen.includes(name)} onChange={(on) => toggle(name, on)} />
              ))}
          </div>
        )}
      </Async>
    </div>
  );
}
