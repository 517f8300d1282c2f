import { Boxes, SearchX } from "lucide-preact";
import { FilterInput } from "../../components/Fields";
import { Page } from "../../components/Page";
import { Empty } from "../../components/States";
import { useUrlParams } from "../../lib/location";
import { ResourceTable } from "./ResourceTable";

export default function Resources() {
  const [params, setParams] = useUrlParams();
  const search = params.get("search") || undefined;
  const empty = search ? (
    <Empty icon={SearchX} title="No resource fits" />
  ) : (
    <Empty icon={Boxes} title="No resources">
      A resource is a thing that a minion manages, such as a switch. Salt has them from release 3008 on.
    </Empty>
  );
  return (
    <Page title="Resources" fill>
      <div class="row">
        <FilterInput label="Find a resource" value={search ?? ""} onChange={(search) => setParams({ search })} />
      </div>
      <ResourceTable filter={{ search }} empty={empty} />
    </Page>
  );
}
