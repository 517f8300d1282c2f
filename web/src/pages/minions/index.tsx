import "./minions.css";
import { Play, SearchX, Server } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { api, body } from "../../api/client";
import { usePages } from "../../api/queries";
import { useMe } from "../../api/session";
import { LinkButton } from "../../components/Button";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { Table } from "../../components/Table";
import { minionPath, useUrlParams, withParams } from "../../lib/location";
import { Breakdown } from "./Breakdown";
import { ColumnChooser, useGrainColumns } from "./ColumnChooser";
import { columnsFor } from "./columns";
import { Filters } from "./Filters";
import { filterOf } from "./filter";

export default function Minions() {
  const { can } = useMe();
  const [params, setParams] = useUrlParams();
  const filter = filterOf(params);
  const [grains, setGrains] = useGrainColumns();
  const { query, items, more } = usePages(["minions", "list", filter, grains], (cursor, signal) => {
    // With no grain named, every grain would be sent.
    const query = { ...filter, grains: grains.length ? grains : ["id"], cursor };
    return body(api.GET("/minions", { params: { query }, signal }));
  });
  const columns = useMemo(() => columnsFor(grains), [grains]);

  // A target cannot say "drifted" or "silent", so under those filters it would reach more minions than are listed.
  const run = can.run_local && filter.tgt && !filter.compliance && !filter.silent && !filter.highstate_overdue && (
    <LinkButton href={withParams("/run", { tgt: filter.tgt })} kind="primary" icon={Play}>
      Run on this target
    </LinkButton>
  );
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty
      icon={SearchX}
      title="No minion fits these filters"
      action={<LinkButton href="/minions">Clear filters</LinkButton>}
    />
  ) : (
    <Empty icon={Server} title="No minions yet">
      A minion appears here once its key is accepted.
    </Empty>
  );
  const actions = (
    <>
      <ColumnChooser chosen={grains} onChange={setGrains} />
      {run}
    </>
  );
  return (
    <Page title="Minions" actions={actions} fill>
      <Filters filter={filter} onChange={setParams} />
      <div class="minions">
        <Card class="fill" flush>
          <Async query={query}>
            {() => (
              <Table
                key={JSON.stringify(filter)}
                label="Minions"
                columns={columns}
                rows={items}
                rowKey={({ id }) => id}
                href={({ id }) => minionPath(id)}
                more={more}
                empty={empty}
              />
            )}
          </Async>
        </Card>
        <Breakdown filter={filter} grain={params.get("by") ?? "os"} onChange={setParams} />
      </div>
    </Page>
  );
}
