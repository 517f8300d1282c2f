import "./minion.css";
import { useQuery } from "@tanstack/preact-query";
import { Play } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { Link } from "wouter-preact";
import { api, body, problemOf, type Schemas } from "../../api/client";
import { useResourcesWithIds } from "../../api/resources";
import { useMe } from "../../api/session";
import type { PageProps } from "../../app/pages";
import { Badge, Status } from "../../components/Badge";
import { LinkButton } from "../../components/Button";
import { Segmented } from "../../components/Fields";
import { Card, Facts, Page } from "../../components/Page";
import { Async, Notice } from "../../components/States";
import { Time, Unknown } from "../../components/Time";
import { clip, count } from "../../lib/format";
import { inline } from "../../lib/json";
import { go, jobPath, resourcePath, useUrlParams, withParams } from "../../lib/location";
import { literalGlob } from "../../targets/target";
import { Beacons, Schedules } from "./Entries";
import { Grains } from "./Grains";
import { History } from "./History";
import { LastStateRun } from "./LastStateRun";
import { Mine } from "./Mine";
import { Pillar } from "./Pillar";
import { Resources } from "./Resources";
import { Running } from "./Running";
import { TopMatches } from "./TopMatches";

export default function Minion({ id }: PageProps) {
  const { can } = useMe();
  const query = useQuery({
    queryKey: ["minions", "one", id],
    queryFn: ({ signal }) => body(api.GET("/minions/{id}", { params: { path: { id } }, signal })),
    refetchInterval: 15_000,
  });
  // Returns and events name a resource where they name a minion, so links from them may lead here.
  const resources = useResourcesWithIds([id], { enabled: problemOf(query.error)?.code === "not_found" });
  const isResource = !!query.error && !!resources.data?.length;
  useEffect(() => {
    if (isResource) go(resourcePath(id), { replace: true });
  }, [id, isResource]);
  const actions = query.data && can.run_local && (
    <LinkButton href={withParams("/run", { tgt: literalGlob(id, false), tgt_type: "glob" })} kind="primary" icon={Play}>
      Run a job
    </LinkButton>
  );
  return (
    <Page title={id} parent={{ title: "Minions", href: "/minions" }} actions={actions} fill>
      <Async query={query}>
        {(minion) => (
          <>
            {minion.silent_since && (
              <Notice tone="warn">
                This minion is silent. Nothing has been heard from it since a job was sent at{" "}
                <Time at={minion.silent_since} exact />.
              </Notice>
            )}
            {minion.highstate_overdue && <Notice tone="warn">Its highstate is overdue.</Notice>}
            <Summary minion={minion} />
            <Details minion={minion} />
          </>
        )}
      </Async>
    </Page>
  );
}

function Highstate({ run }: { run: Schemas["Minion"]["last_apply"] }) {
  if (!run) return <Unknown />;
  return (
    <span class="row">
      <Status status={run.status} />
      <Link href={jobPath(run.jid)}>
        <Time at={run.time} />
      </Link>
    </span>
  );
}

function SaltVersion({ version, master_version, relation }: Schemas["MinionSalt"]) {
  if (relation === "same") return <>{version}, as the master</>;
  return (
    <span class="row">
      {version}
      <Badge tone={relation === "newer" ? "bad" : "warn"}>
        {relation} than the master's {master_version}
      </Badge>
    </span>
  );
}

function Summary({ minion }: { minion: Schemas["Minion"] }) {
  const { grains, last_apply, last_dry_run, last_seen, cached_at, resource_count } = minion;
  const grain = (name: string) => {
    const value = (grains as Record<string, unknown> | null)?.[name];
    return (value != null && clip([value].flat().map(inline).join(", "), 80)) || null;
  };
  const facts = {
    "Last highstate": minion.can?.read_highstates ? (
      <Highstate run={last_apply} />
    ) : (
      <span class="muted">Hidden from you</span>
    ),
    "Last dry run": last_dry_run && <Highstate run={last_dry_run} />,
    "Last seen": <Time at={last_seen} />,
    System: grain("osfinger") ?? grain("os"),
    Kernel: grain("kernelrelease"),
    Salt: minion.salt ? <SaltVersion {...minion.salt} /> : grain("saltversion"),
    Addresses: grain("ipv4"),
    Resources: resource_count && count(resource_count),
    "Grains cached": <Time at={cached_at} />,
  };
  return (
    <Card>
      <Facts facts={facts} />
    </Card>
  );
}

const views = {
  grains: { title: "Grains", View: Grains },
  pillar: { title: "Pillar", View: Pillar },
  mine: { title: "Mine", View: Mine },
  states: { title: "Last state run", View: LastStateRun },
  history: { title: "History", View: History },
  running: { title: "Running", View: Running },
  schedules: { title: "Schedules", View: Schedules },
  beacons: { title: "Beacons", View: Beacons },
  resources: { title: "Resources", View: Resources },
  top: { title: "Top matches", View: TopMatches },
};

function Details({ minion }: { minion: Schemas["Minion"] }) {
  const { can } = useMe();
  const [params, setParams] = useUrlParams();
  const hidden: Record<string, boolean> = {
    pillar: !minion.can?.read_pillar,
    mine: !minion.can?.read_mine,
    running: !minion.can?.list_running,
    schedules: !minion.can?.list_schedules,
    beacons: !minion.can?.list_beacons,
    resources: !minion.resource_count,
    top: !can.read_files,
  };
  const offered = (Object.keys(views) as (keyof typeof views)[]).filter((name) => !hidden[name]);
  const tab = offered.find((name) => name === params.get("tab")) ?? "grains";
  const { View } = views[tab];
  return (
    <>
      <Segmented
        tabs
        label="Details"
        options={offered.map((name) => [name, views[name].title] as const)}
        value={tab}
        onChange={(tab) => setParams({ tab })}
      />
      <View minion={minion} />
    </>
  );
}
