import { Plus, Ticket } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { queryClient, usePages } from "../../api/queries";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Dialog";
import { Card, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { type Column, Table } from "../../components/Table";
import { Time } from "../../components/Time";
import { toast } from "../../components/Toasts";
import { NewToken } from "./NewToken";

type Token = Schemas["Token"];

/** When the token loses the rights that come from its owner's groups. */
function GroupRights({ groups_expire_at: at, user }: Token) {
  if (!at) return <span class="muted">None</span>;
  if (Date.parse(at) <= Date.now()) {
    return (
      <span title={`They come back when ${user} logs in.`}>
        <Badge tone="bad">lapsed</Badge>
      </span>
    );
  }
  return (
    <span title={`Each login of ${user} renews them for 30 days.`}>
      Lapse <Time at={at} />
    </span>
  );
}

const facts: Column<Token>[] = [
  { title: "Name", cell: ({ name }) => <span class="fun">{name}</span> },
  { title: "Owner", phoneWidth: 72, cell: ({ user }) => user },
  {
    title: "Access",
    width: 130,
    phoneWidth: 0,
    cell: ({ write }) => <Badge tone={write ? "warn" : "neutral"}>{write ? "runs jobs" : "reads only"}</Badge>,
  },
  { title: "Created", width: 120, phoneWidth: 0, cell: ({ created_at }) => <Time at={created_at} /> },
  {
    title: "Last used",
    width: 120,
    phoneWidth: 0,
    cell: ({ last_used_at }) => (last_used_at ? <Time at={last_used_at} /> : <span class="muted">Never</span>),
  },
  { title: "Group rights", width: 150, phoneWidth: 0, cell: (token) => <GroupRights {...token} /> },
  { title: "Expires", width: 120, phoneWidth: 76, cell: ({ expires_at }) => <Time at={expires_at} /> },
];

async function revoke({ id, name }: Token) {
  await api.DELETE("/tokens/{id}", { params: { path: { id } } });
  await queryClient.invalidateQueries({ queryKey: ["tokens"] });
  toast(`Revoked ${name}.`);
}

export default function Tokens() {
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  const { query, items, more } = usePages(["tokens"], (cursor, signal) =>
    body(api.GET("/tokens", { params: { query: { cursor } }, signal })),
  );
  const button = (token: Token) => (
    <Button small aria-label={`Revoke ${token.name}`} onClick={() => setRevoking(token)}>
      Revoke
    </Button>
  );
  const columns = [...facts, { title: "Actions", width: 96, phoneWidth: 88, right: true, cell: button }];
  const actions = (
    <Button kind="primary" icon={Plus} onClick={() => setCreating(true)}>
      New token
    </Button>
  );
  const empty = (
    <Empty icon={Ticket} title="No tokens yet">
      A token lets a dashboard or a script use the API with your rights, and without your password.
    </Empty>
  );
  return (
    <Page title="Tokens" actions={actions} fill>
      <Card class="fill" flush>
        <Async query={query}>
          {() => (
            <Table label="Tokens" columns={columns} rows={items} rowKey={({ id }) => id} more={more} empty={empty} />
          )}
        </Async>
      </Card>
      {creating && <NewToken onClose={() => setCreating(false)} />}
      {revoking && (
        <Confirm
          title={`Revoke ${revoking.name}?`}
          confirm="Revoke"
          danger
          action={() => revoke(revoking)}
          onClose={() => setRevoking(undefined)}
        >
          <p>Whatever uses this token of {revoking.user}'s stops working at once. That cannot be undone.</p>
        </Confirm>
      )}
    </Page>
  );
}
