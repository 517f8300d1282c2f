import "../minion/minion.css";
import { Play, SearchX } from "lucide-preact";
import type { Schemas } from "../../api/client";
import { useResourcesWithIds } from "../../api/resources";
import { useMe } from "../../api/session";
import type { PageProps } from "../../app/pages";
import { LinkButton } from "../../components/Button";
import { Segmented } from "../../components/Fields";
import { Card, Facts, Page } from "../../components/Page";
import { Async, Empty } from "../../components/States";
import { Time, Unknown } from "../../components/Time";
import { useUrlParams, withParams } from "../../lib/location";
import { Grains } from "../minion/Grains";
import { History } from "../minion/History";
import { ManagingMinion } from "../resources/ResourceTable";

type Resource = Schemas["Resource"];

/** Only its type tells a resource from another of its id. A compound target cannot hold every id. */
function targetOf({ type, id }: Resource) {
  const inCompound = type !== null && !/[\s\p{Cc}*?[]/u.test(type + id);
  return inCompound ? { tgt: `T@${type}:${id}`, tgt_type: "compound" } : { tgt: id, tgt_type: "list" };
}

/** The page of an id, as a return names a resource by that alone. Several types may have it. */
export default function ResourcePage({ id }: PageProps) {
  const { can } = useMe();
  const [params, setParams] = useUrlParams();
  const query = useResourcesWithIds([id], { grains: true });
  const resource = query.data?.find(({ type }) => type === params.get("type")) ?? query.data?.[0];
  const actions = resource && can.run_local && (
    <LinkButton href={withParams("/run", targetOf(resource))} kind="primary" icon={Play}>
      Run a job
    </LinkButton>
  );
  return (
    <Page title={id} parent={{ title: "Resources", href: "/resources" }} actions={actions} fill>
      <Async query={query}>
        {(all) => (
          <>
            {all.length > 1 && (
              <Segmented
                label="Type"
                options={all.map(({ type }) => [type ?? "", type ?? ""] as const)}
                value={resource?.type ?? ""}
                onChange={(type) => setParams({ type })}
              />
            )}
            {resource ? (
              <Details resource={resource} />
            ) : (
              <Empty icon={SearchX} title="There is no such resource that you may see" />
            )}
          </>
        )}
      </Async>
    </Page>
  );
}

const tabs = [
  ["grains", "Grains"],
  ["history", "History"],
] as const;

function Details({ resource }: { resource: Resource }) {
  const [params, setParams] = useUrlParams();
  const tab = params.get("tab") === "history" ? "history" : "grains";
  const facts = {
    Type: resource.type ?? <Unknown />,
    "Managed by": <ManagingMinion minion={resource.minion} />,
    "Last seen": <Time at={resource.last_seen} />,
  };
  return (
    <>
      <Card>
        <Facts facts={facts} />
      </Card>
      <Segmented tabs label="Details" options={tabs} value={tab} onChange={(tab) => setParams({ tab })} />
      {tab === "grains" ? <Grains minion={resource} /> : <History minion={resource} noun="resource" />}
    </>
  );
}
