import { useQuery } from "@tanstack/preact-query";
import { Link } from "wouter-preact";
import { api, body, type Schemas } from "../../api/client";
import { useMe } from "../../api/session";
import { Badge } from "../../components/Badge";
import { Card } from "../../components/Page";
import { Async, Empty, Notice } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { withParams } from "../../lib/location";

type Row = Schemas["TopMatch"] & { sure: boolean; index: number };

const columns: Column<Row>[] = [
  {
    title: "State",
    cell: ({ sls, sure }) => (
      <>
        <span class="fun">{sls}</span> {!sure && <Badge tone="warn">undetermined</Badge>}
      </>
    ),
  },
  { title: "Environment", width: 140, phoneWidth: 0, cell: ({ saltenv }) => saltenv },
  { title: "Given by the target", cell: ({ tgt }) => <code title={tgt}>{tgt}</code> },
  { title: "Type", width: 120, phoneWidth: 0, cell: ({ tgt_type }) => <Badge>{tgt_type}</Badge> },
];

const rowsOf = ({ items, undetermined }: Schemas["MinionTop"]) =>
  [...items, ...undetermined].map((match, index) => ({ ...match, index, sure: index < items.length }));

/** What a highstate would apply, and why. */
export function TopMatches({ minion: { id } }: { minion: Schemas["Minion"] }) {
  const query = useQuery({
    queryKey: ["files", "top", id],
    queryFn: ({ signal }) => body(api.GET("/minions/{id}/top", { params: { path: { id } }, signal })),
  });
  return (
    <>
      {query.data && <Sources top={query.data} />}
      <Card class="fill" flush>
        <Async query={query}>
          {(top) => (
            <Table
              label="Top matches"
              columns={columns}
              rows={rowsOf(top)}
              rowKey={({ index }) => String(index)}
              empty={<Empty title="No top file gives this minion a state" />}
            />
          )}
        </Async>
      </Card>
    </>
  );
}

function Sources({ top: { files, master_tops, error } }: { top: Schemas["MinionTop"] }) {
  const { can } = useMe();
  return (
    <>
      {error && (
        <Notice tone="bad">
          Salt refuses <code>{error.path}</code> in {error.saltenv}, so a highstate fails: {error.message}
        </Notice>
      )}
      {master_tops.length > 0 && (
        <Notice tone="info">{master_tops.join(", ")} in master_tops may add states that are not shown.</Notice>
      )}
      {files.length > 0 && can.list_files && (
        <small class="row">
          What a highstate applies, in order, going by
          {files.map(({ saltenv, path }) => (
            <Link key={`${saltenv}:${path}`} href={withParams("/files", { saltenv, path })}>
              {saltenv}: {path}
            </Link>
          ))}
        </small>
      )}
    </>
  );
}
