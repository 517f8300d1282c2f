import "./keys.css";
import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, body, type Schemas } from "../../api/client";
import { usePages, useShownData } from "../../api/queries";
import { useMe } from "../../api/session";
import { Button } from "../../components/Button";
import { FilterInput, Segmented } from "../../components/Fields";
import { Card, Page } from "../../components/Page";
import { Async, Empty, Notice } from "../../components/States";
import { Table } from "../../components/Table";
import { count, label, plural } from "../../lib/format";
import { useUrlParams } from "../../lib/location";
import { actionsOn, type Decision, nameOf } from "./actions";
import { columnsFor } from "./columns";
import { DecisionDialog } from "./DecisionDialog";

const statuses = ["pending", "accepted", "rejected", "denied"] as const;

function tabsOf(counts: Schemas["KeyCounts"] | undefined) {
  const tabs = statuses.map((status) => {
    const text = (
      <>
        {label(status)} {counts && <span class="muted">{count(counts[status])}</span>}
      </>
    );
    return [status, text] as const;
  });
  return [["", "All"] as const, ...tabs];
}

export default function Keys() {
  const { can } = useMe();
  const [params, setParams] = useUrlParams();
  const [decision, setDecision] = useState<Decision>();
  const status = statuses.find((one) => one === params.get("status"));
  const search = params.get("search") ?? "";
  const { query, items, more } = usePages(["keys", "list", status, search], (cursor, signal) =>
    body(api.GET("/keys", { params: { query: { status, search, cursor } }, signal })),
  );
  const counts = useShownData(query)?.pages[0]?.counts;
  const waiting =
    status === "pending" ? items.filter((key) => key.status === status && actionsOn(key, can).includes("accept")) : [];
  const acceptAll = waiting.length > 1 && (
    <Button onClick={() => setDecision({ action: "accept", keys: waiting })}>
      Accept these {count(waiting.length)}…
    </Button>
  );
  const empty = <Empty icon={KeyRound} title={search ? "No key fits this search" : `No ${status ?? ""} keys`} />;
  return (
    <Page title="Keys" actions={acceptAll} fill>
      <div class="row">
        <Segmented
          label="Status"
          options={tabsOf(counts)}
          value={status ?? ""}
          onChange={(status) => setParams({ status })}
        />
        <FilterInput label="Search by id" value={search} onChange={(search) => setParams({ search })} />
      </div>
      {!status && !!counts?.pending && (
        <Notice tone="info">
          {plural(counts.pending, "key waits", "keys wait")} for a decision.{" "}
          <Button small onClick={() => setParams({ status: "pending" })}>
            Review
          </Button>
        </Notice>
      )}
      <Card class="fill" flush>
        <Async query={query}>
          {() => (
            <Table
              key={params.toString()}
              label="Keys"
              columns={columnsFor(can, setDecision)}
              rows={items}
              rowKey={nameOf}
              more={more}
              empty={empty}
            />
          )}
        </Async>
      </Card>
      {decision && <DecisionDialog decision={decision} onClose={() => setDecision(undefined)} />}
    </Page>
  );
}
