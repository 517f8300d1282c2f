import { api, body } from "../../api/client";
import { Async } from "../../components/States";
import { mapOf } from "../../lib/exact";
import { DataPanel } from "./DataPanel";
import { type MinionProps, useAsked } from "./queries";

const withheldText = "(Withheld, as the minion limits its readers with allow_tgt)";

export function Mine({ minion: { id } }: MinionProps) {
  const query = useAsked(["mine", id], async (signal) => {
    const { items } = await body(api.GET("/minions/{id}/mine", { params: { path: { id } }, signal }));
    return mapOf(items.map(({ name, value, withheld }) => [name, withheld ? withheldText : value]));
  });
  return (
    <>
      <small>What this minion last sent to the master's mine, for other minions to read.</small>
      <Async query={query}>{(data) => <DataPanel name="mine" data={data} />}</Async>
    </>
  );
}
