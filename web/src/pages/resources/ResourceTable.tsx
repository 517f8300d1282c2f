import type { ComponentChildren } from "preact";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Card } from "../../components/Page";
import { Async } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time, Unknown } from "../../components/Time";
import { minionPath, resourcePath } from "../../lib/location";

type Resource = Schemas["Resource"];

export const ManagingMinion = ({ minion }: Pick<Resource, "minion">) =>
  minion === null ? <Unknown /> : <Link href={minionPath(minion)}>{minion}</Link>;

const columns: Column<Resource>[] = [
  {
    title: "Resource",
    link: true,
    cell: ({ id }) => (
      <span class="fun" title={id}>
        {id}
      </span>
    ),
  },
  { title: "Type", cell: ({ type }) => type ?? <Unknown /> },
  { title: "Managed by", cell: ({ minion }) => <ManagingMinion minion={minion} /> },
  { title: "Last seen", width: 156, phoneWidth: 0, right: true, cell: ({ last_seen }) => <Time at={last_seen} /> },
];

interface Props {
  filter: { search?: string; minion?: string };
  empty: ComponentChildren;
}

export function ResourceTable({ filter, empty }: Props) {
  const { query, items, more } = usePages(["minions", "resources", "list", filter], (cursor, signal) => {
    // With no grain named, every grain would be sent.
    const query = { ...filter, grains: ["resource_id"], cursor };
    return body(api.GET("/resources", { params: { query }, signal }));
  });
  return (
    <Card class="fill" flush>
      <Async query={query}>
        {() => (
          <Table
            key={JSON.stringify(filter)}
            label="Resources"
            columns={columns}
            rows={items}
            rowKey={({ type, id }) => `${type}:${id}`}
            href={({ id }) => resourcePath(id)}
            more={more}
            empty={empty}
          />
        )}
      </Async>
    </Card>
  );
}
