import type { Schemas } from "../../api/client";
import { Empty } from "../../components/States";
import { ResourceTable } from "../resources/ResourceTable";

export const Resources = ({ minion: { id } }: { minion: Schemas["Minion"] }) => (
  <ResourceTable filter={{ minion: id }} empty={<Empty title="This minion manages no resource" />} />
);
