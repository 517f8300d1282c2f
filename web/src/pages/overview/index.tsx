import "./overview.css";
import { useMe } from "../../api/session";
import { Segmented } from "../../components/Fields";
import { Page } from "../../components/Page";
import { useUrlParams } from "../../lib/location";
import { Activity } from "./Activity";
import { Compliance } from "./Compliance";
import { RecentFailures, RunningJobs } from "./JobLists";
import { KeysWaiting } from "./KeysWaiting";
import { Overdue } from "./Overdue";
import { periodOf, periods } from "./period";

export default function Overview() {
  const { can } = useMe();
  const [params, setParams] = useUrlParams();
  const period = periodOf(params.get("last"));
  const choice = (
    <Segmented
      label="Period"
      options={periods.map(({ name, title }) => [name, title])}
      value={period.name}
      onChange={(last) => setParams({ last })}
    />
  );
  return (
    <Page
      title="Overview"
      beside={!can.read_all_jobs && <span class="muted">Only your own jobs</span>}
      actions={choice}
    >
      <div class="overview-band">
        <Activity period={period} />
        {can.read_minions && <Compliance />}
      </div>
      <div class="overview-band">
        <RunningJobs />
        {can.read_keys && <KeysWaiting />}
      </div>
      {can.read_minions && <Overdue />}
      <RecentFailures />
    </Page>
  );
}
