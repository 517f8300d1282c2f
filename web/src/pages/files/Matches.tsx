import { SearchX } from "lucide-preact";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Id } from "../../components/Id";
import { Card } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time } from "../../components/Time";
import { withParams } from "../../lib/location";
import { sizeOf } from "./Tree";

type File = Schemas["File"];

const columns: Column<File>[] = [
  { title: "Path", link: true, cell: ({ path }) => <Id id={path} /> },
  { title: "Size", width: 84, right: true, cell: sizeOf },
  { title: "Changed", width: 96, right: true, cell: ({ time }) => <Time at={time} /> },
];

/** The files of an environment whose paths hold a text. */
export function Matches({ saltenv, search }: { saltenv: string; search: string }) {
  const { query, items, more } = usePages(["files", "search", saltenv, search], (cursor, signal) => {
    const query = { saltenv, search, recursive: true, limit: 200, cursor };
    return body(api.GET("/files", { params: { query }, signal }));
  });
  return (
    <Card class="fill file-tree" flush>
      <Async query={query}>
        {() => (
          <Table
            key={search}
            label="Matching files"
            columns={columns}
            rows={items}
            rowKey={({ path }) => path}
            href={({ path }) => withParams("/files", { saltenv, search, path })}
            more={more}
            empty={<Empty icon={SearchX} title="No file fits this search" />}
          />
        )}
      </Async>
    </Card>
  );
}
