import { RefreshCw, SearchX } from "lucide-preact";
import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Status } from "../../components/Badge";
import { Button, LinkButton } from "../../components/Button";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time, Unknown } from "../../components/Time";
import { clip, label } from "../../lib/format";
import { usePhone } from "../../lib/hooks";
import { useUrlParams, withParams } from "../../lib/location";
import { Filters, filterNames, queryOf } from "./Filters";
import { RecordDialog } from "./RecordDialog";

type AuditRecord = Schemas["AuditRecord"];

const What = ({ action, subject }: AuditRecord) => (
  <>
    <span class="fun">{label(action)}</span> <span class="muted mono">{clip(subject ?? "", 160)}</span>
  </>
);

const When = ({ at }: { at: string }) => <Time at={at} exact={!usePhone()} />;

const columns: Column<AuditRecord>[] = [
  { title: "Time", width: 176, phoneWidth: 80, cell: ({ time }) => <When at={time} /> },
  { title: "Outcome", width: 108, phoneWidth: 96, cell: ({ outcome }) => <Status status={outcome} /> },
  { title: "User", width: 130, phoneWidth: 72, cell: ({ user }) => user ?? <Unknown /> },
  { title: "Action", phoneWidth: 96, link: true, cell: (record) => <What {...record} /> },
  { title: "Target", phoneWidth: 0, cell: ({ tgt }) => <span class="mono">{clip(tgt ?? "", 160)}</span> },
  { title: "Address", width: 140, phoneWidth: 0, cell: ({ address }) => address ?? <Unknown /> },
];

export default function Audit() {
  const [params, setParams] = useUrlParams();
  const filter = Object.fromEntries(filterNames.map((name) => [name, params.get(name)]));
  const { query, items, more } = usePages(["audit", filter], (cursor, signal) =>
    body(api.GET("/audit", { params: { query: { ...queryOf(params), cursor } }, signal })),
  );
  const open = params.get("record");
  const refresh = (
    <Button icon={RefreshCw} onClick={() => query.refetch()}>
      Refresh
    </Button>
  );
  const empty = (
    <Empty
      icon={SearchX}
      title="No record fits these filters"
      action={<LinkButton href="/audit">Clear filters</LinkButton>}
    />
  );
  return (
    <Page title="Audit" beside={<span class="muted">Logins, writes and refusals</span>} actions={refresh} fill>
      <Filters />
      <Card class="fill" flush>
        <Async query={query}>
          {() => (
            <Table
              key={JSON.stringify(filter)}
              label="Audit trail"
              columns={columns}
              rows={items}
              rowKey={({ id }) => id}
              href={({ id }) => withParams("/audit", { ...filter, record: id })}
              more={more}
              empty={empty}
            />
          )}
        </Async>
      </Card>
      {open && <RecordDialog id={open} onClose={() => setParams({ record: null })} />}
    </Page>
  );
}
