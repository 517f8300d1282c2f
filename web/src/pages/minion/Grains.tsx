import type { Schemas } from "../../api/client";
import { Card } from "../../components/Page";
import { Empty } from "../../components/States";
import { isCollection } from "../../lib/json";
import { DataPanel } from "./DataPanel";

export function Grains({ minion: { grains } }: { minion: Pick<Schemas["Minion"], "grains"> }) {
  if (isCollection(grains)) return <DataPanel name="grains" data={grains} />;
  return (
    <Card>
      <Empty title="No grains to show">The master has none cached, or you may not read them.</Empty>
    </Card>
  );
}
